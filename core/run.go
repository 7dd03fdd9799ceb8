package core

import (
	"context"
	"time"
)

// Run is a run in progress: one goroutine, which stops when its context ends.
type Run struct {
	id        string
	out       *outbox
	skipCheck context.CancelFunc

	// record and err are set before the events channel closes.
	record Record
	err    error
}

// ID is the "run" of its events.
func (r *Run) ID() string { return r.id }

// Events returns the run's events. The last is an [End], and then the channel
// is closed. A reader that falls far behind holds the run up, and loses nothing.
// It may walk away once the run's context has ended.
func (r *Run) Events() <-chan Event { return r.out.events }

// SkipCheck lets the draft stand unchecked, whether the check is under way or
// yet to come, so that the run ends as soon as its answer is written.
func (r *Run) SkipCheck() { r.skipCheck() }

// Wait discards unread events until the run ends, and returns its record. The
// error is the cause of [StatusFailed] or [StatusCancelled], and otherwise nil.
func (r *Run) Wait() (Record, error) {
	for open := true; open; {
		_, open = <-r.out.events
	}
	return r.record, r.err
}

type loopKey struct{}

// Notify adds a [Notice] to the run that ctx belongs to, if any. It is for
// hemispheres and tools, while a call from the harness is under way.
func Notify(ctx context.Context, text string) {
	if l, ok := ctx.Value(loopKey{}).(*loop); ok {
		l.post(text)
	}
}

// Spend adds to the usage of the run that ctx belongs to, if any.
func Spend(ctx context.Context, usage Usage) {
	if l, ok := ctx.Value(loopKey{}).(*loop); ok {
		l.Spend(usage)
	}
}

// Retrying tells the run that ctx belongs to, if any, that a request failed for
// the given cause and will be tried again after wait, so that it can count down.
func Retrying(ctx context.Context, cause string, wait time.Duration) {
	if l, ok := ctx.Value(loopKey{}).(*loop); ok {
		l.retrying(cause, wait)
	}
}
