package core

import (
	"bytes"
	"sync"
)

// liveOutput shows a tool's output a line at a time, so that a secret is never
// split between two deltas and missed.
type liveOutput struct {
	loop *loop

	mu      sync.Mutex
	pending []byte
	shown   int
}

func (o *liveOutput) Write(p []byte) (int, error) {
	const longestLine = 4 << 10
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.shown < MaxResultBytes {
		o.pending = append(o.pending, p...)
	}
	end := bytes.LastIndexAny(o.pending, "\r\n") + 1
	if len(o.pending)-end > longestLine {
		end = len(o.pending)
	}
	o.show(end)
	return len(p), nil
}

func (o *liveOutput) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.show(len(o.pending))
}

func (o *liveOutput) show(n int) {
	if n > 0 {
		o.loop.show(Delta{Kind: DeltaOutput, Text: o.loop.redact(string(o.pending[:n]))})
		o.pending, o.shown = o.pending[n:], o.shown+n
	}
}
