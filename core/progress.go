package core

import (
	"slices"
	"sync"
	"time"
)

// progress is the part of a loop that hemispheres and tools may reach from other goroutines.
type progress struct {
	out *outbox

	mu      sync.Mutex
	latest  Event
	phase   Phase
	usage   Usage
	context Fill
	notices []string
}

func (p *progress) follow(event Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = event
}

func (p *progress) show(data Payload) {
	p.mu.Lock()
	event := p.latest
	p.mu.Unlock()
	event.Seq, event.Time, event.Data = 0, time.Now().UTC(), data
	p.out.show(event)
}

func (p *progress) begin(phase Phase, detail string) {
	p.mu.Lock()
	p.phase = phase
	activity := Activity{Phase: phase, Detail: detail, Usage: p.usage, Context: p.context}
	p.mu.Unlock()
	p.show(activity)
}

func (p *progress) setFill(fill Fill) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.context = fill
}

func (p *progress) retrying(cause string, wait time.Duration) {
	p.mu.Lock()
	activity := Activity{Phase: p.phase, Detail: cause, RetryAt: time.Now().Add(wait), Usage: p.usage, Context: p.context}
	p.mu.Unlock()
	p.show(activity)
}

// Spend implements part of [Stream].
func (p *progress) Spend(usage Usage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.usage = p.usage.Add(usage)
}

func (p *progress) spent() Usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.usage
}

// post queues a notice for the run's goroutine to journal with its next event.
func (p *progress) post(text string) {
	const most = 16
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.notices) < most && !slices.Contains(p.notices, text) {
		p.notices = append(p.notices, text)
	}
}

func (p *progress) takeNotices() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	notices := p.notices
	p.notices = nil
	return notices
}
