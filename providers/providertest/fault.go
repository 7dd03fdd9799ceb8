package providertest

import (
	"io"
	"net/http"
	"sync"
)

// Fault answers a request in the server's place. Any handler will do.
type Fault = http.HandlerFunc

// Status answers with a JSON body. The headers are pairs of name and value.
func Status(code int, body string, headers ...string) Fault {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for i := 0; i+1 < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(code)
		send(w, body)
	}
}

// Stream answers with exactly these bytes as an event stream, flushing after each piece.
func Stream(pieces ...string) Fault {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, piece := range pieces {
			send(w, piece)
		}
	}
}

// Forever sends start, and then piece again and again until the client leaves.
func Forever(start, piece string) Fault {
	return func(w http.ResponseWriter, r *http.Request) {
		Stream(start)(w, r)
		for r.Context().Err() == nil && send(w, piece) {
			continue
		}
	}
}

// Stall says nothing until the client leaves.
func Stall() Fault {
	return func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
}

// Reset drops the connection without an answer.
func Reset() Fault {
	return func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
}

// send reports whether the client is still there.
func send(w http.ResponseWriter, text string) bool {
	_, err := io.WriteString(w, text)
	return err == nil && http.NewResponseController(w).Flush() == nil
}

// Hold stops a reply until the test lets it go on.
type Hold struct {
	reached, released chan struct{}
	reach, release    sync.Once
}

// NewHold returns a hold for [Reply.HeldAfter] or [Judgement.Held].
func NewHold() *Hold {
	return &Hold{reached: make(chan struct{}), released: make(chan struct{})}
}

// Reached is closed once the server is waiting at the hold.
func (h *Hold) Reached() <-chan struct{} { return h.reached }

// Release lets the reply go on. It may be called early, and more than once.
func (h *Hold) Release() { h.release.Do(func() { close(h.released) }) }

func (h *Hold) wait(r *http.Request) {
	if h == nil {
		return
	}
	h.reach.Do(func() { close(h.reached) })
	select {
	case <-h.released:
	case <-r.Context().Done():
	}
}
