package process

import (
	"fmt"
	"strings"
	"sync"

	"github.com/hemi/hemi/core"
)

// noteRoom is how far over its limit the text of an [Output] may be.
const noteRoom = 1 << 10

// MaxKept is the limit for an [Output] that the right may page through.
const MaxKept = core.MaxOutputBytes - noteRoom

// Output keeps the start and the end of a stream, where the cause and the
// verdict usually are. It is safe for concurrent use.
type Output struct {
	mu         sync.Mutex
	half       int
	head, tail []byte
	total      int64
}

// NewOutput returns an Output that keeps about limit bytes.
func NewOutput(limit int) *Output { return &Output{half: limit / 2} }

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.total += int64(len(p))
	room := min(o.half-len(o.head), len(p))
	o.head = append(o.head, p[:room]...)
	o.tail = append(o.tail, p[room:]...)
	if len(o.tail) > 2*o.half {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-o.half:]...)
	}
	return len(p), nil
}

// String returns what was kept as valid UTF-8, with a note where something was left out.
func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	tail := o.tail[max(0, len(o.tail)-o.half):]
	gap := ""
	if cut := o.total - int64(len(o.head)+len(tail)); cut > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", cut)
	}
	text := string(o.head) + gap + string(tail)
	if valid := strings.ToValidUTF8(text, "\uFFFD"); len(valid) <= 2*o.half+noteRoom {
		return valid
	}
	return strings.ToValidUTF8(text, "?") // which cannot make binary data longer
}
