package catalog

import (
	"context"
	"sync"

	"github.com/hemi/hemi/providers/internal/price"
)

// Facts are what is known of a chat model. A zero field means "not known".
type Facts struct {
	// Window is the most tokens of input, and MaxOutput the most in one reply.
	Window    int       `json:"window,omitempty"`
	MaxOutput int       `json:"max_output,omitempty"`
	Reasoning Reasoning `json:"reasoning,omitempty"`
	NoTools   bool      `json:"no_tools,omitempty"`
	// Breakpoints says that OpenAI's cache matches this model's requests only at marks.
	Breakpoints bool `json:"breakpoints,omitempty"`
	// ResponsesOnly says that the model is not served over Chat Completions.
	ResponsesOnly bool         `json:"responses_only,omitempty"`
	Tariff        price.Tariff `json:"price,omitzero"`
	// Hosted says that Ollama passes requests on to a server that sets the window itself.
	Hosted bool `json:"-"`
}

// Reasoning says when a model reasons.
type Reasoning string

// The ways in which a model reasons.
const (
	Never Reasoning = "never"
	// OnBudget is for Claude's older models, which think only if they are given a number of tokens for it.
	OnBudget  Reasoning = "on-budget"
	OnRequest Reasoning = "on-request"
	ByDefault Reasoning = "by-default"
	Always    Reasoning = "always"
)

// Unasked reports whether the model reasons when a request says nothing of it.
func (r Reasoning) Unasked() bool { return r == ByDefault || r == Always }

// A Source finds the facts of one model, and never fails. It reports whether
// they are settled, or may be better the next time, as when a server is not up yet.
type Source func(ctx context.Context) (facts Facts, settled bool)

// Remembered returns a function that asks the source until its answer is settled, and then no more.
func (source Source) Remembered() func(context.Context) Facts {
	var known struct {
		sync.Mutex
		facts   Facts
		settled bool
	}
	return func(ctx context.Context) Facts {
		known.Lock()
		facts, settled := known.facts, known.settled
		known.Unlock()
		if settled {
			return facts
		}
		// The lock is not held meanwhile, so that no caller outwaits its own context.
		facts, settled = source(ctx)
		known.Lock()
		defer known.Unlock()
		if !known.settled {
			known.facts, known.settled = facts, settled && ctx.Err() == nil
		}
		return known.facts
	}
}
