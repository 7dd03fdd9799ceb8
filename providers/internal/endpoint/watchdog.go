package endpoint

import (
	"context"
	"time"
)

// These are multiples of an endpoint's Timeout.
const (
	// keepAliveTimeouts is how long a stream may add nothing to its reply. Services send keep-alives for minutes while a model thinks.
	keepAliveTimeouts = 5
	// streamTimeouts is how long a stream may last.
	streamTimeouts = 100
)

// A watchdog ends an attempt that takes too long. If it is told of nothing, Timeout limits the whole attempt.
type watchdog struct {
	timeout                   time.Duration
	silence, keepAlive, whole *time.Timer
}

func (e *Endpoint) watch(cancel context.CancelCauseFunc) *watchdog {
	giveUpAfter := func(timeouts time.Duration, did string) *time.Timer {
		return time.AfterFunc(timeouts*e.Timeout, func() {
			failure := e.Errorf(Silent, "%s %s, which is %d times the timeout", did, timeouts*e.Timeout, timeouts)
			failure.retry = false
			cancel(failure)
		})
	}
	return &watchdog{
		timeout:   e.Timeout,
		silence:   time.AfterFunc(e.Timeout, func() { cancel(e.NoAnswer()) }),
		keepAlive: giveUpAfter(keepAliveTimeouts, "kept the connection alive but sent no text or reasoning for"),
		whole:     giveUpAfter(streamTimeouts, "had not finished its reply after"),
	}
}

func (w *watchdog) heardBytes() { w.silence.Reset(w.timeout) }

func (w *watchdog) heardWords() { w.keepAlive.Reset(keepAliveTimeouts * w.timeout) }

func (w *watchdog) stop() {
	w.silence.Stop()
	w.keepAlive.Stop()
	w.whole.Stop()
}
