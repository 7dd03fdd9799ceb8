package providertest

import (
	"cmp"
	"time"
)

// Reply is what the chat model says to one request.
type Reply struct {
	Text string
	// Reasoning is streamed before the text, in the protocol's own field.
	Reasoning string
	// ChunkSize is the characters in a chunk (16 if zero), and Pause the time between chunks.
	ChunkSize int
	Pause     time.Duration
	End       End
	// Tokens gives the probability of each first token, for a client that asks for logprobs.
	Tokens map[string]float64
	// Fault, if set, answers instead.
	Fault Fault

	hold      *Hold
	holdAfter string
}

// End is how a reply's stream ends.
type End int

// The ways to end.
const (
	Stop       End = iota // complete
	Length                // cut off at the output cap
	BreakOff              // the stream closes with no finish marker
	ErrorEvent            // an error arrives under HTTP 200
)

// HeldAfter makes the stream wait at hold once it has sent the first occurrence
// of text. With an empty text it waits before the first word.
func (r Reply) HeldAfter(text string, hold *Hold) Reply {
	r.hold, r.holdAfter = hold, text
	return r
}

// Ending returns the reply with another end.
func (r Reply) Ending(end End) Reply {
	r.End = end
	return r
}

// Text replies with exactly this text: use it for the tasks answer and correct.
func Text(text string) Reply { return Reply{Text: text} }

// Fail answers a chat request with a fault.
func Fail(fault Fault) Reply { return Reply{Fault: fault} }

// Option is one option of a proposal. With no tool it is simulated.
type Option struct {
	ID string `json:"id"`
	// Description is the id if empty.
	Description string `json:"description"`
	Tool        string `json:"tool,omitempty"`
	// Arguments is anything that encodes as a JSON object.
	Arguments any `json:"arguments,omitempty"`
}

// Turn is a reply to the task turn: a proposal if it has options, or else an answer.
type Turn struct {
	Situation             string
	Plan                  []string
	GoalMet               bool
	Rationale             string
	HighStakes, OpenEnded bool
	Options               []Option
	Answer                string
}

// Reply writes the turn as a model would.
func (t Turn) Reply() Reply {
	header := object{"situation": t.Situation, "plan": append([]string{}, t.Plan...), "goal_met": t.GoalMet, "proposal": nil}
	if len(t.Options) == 0 {
		return Text(encode(header) + "\n" + t.Answer)
	}
	var options []Option
	for _, option := range t.Options {
		option.Description = cmp.Or(option.Description, option.ID)
		options = append(options, option)
	}
	stakes := "low"
	if t.HighStakes {
		stakes = "high"
	}
	header["proposal"] = object{"rationale": t.Rationale, "stakes": stakes, "open_ended": t.OpenEnded, "options": options}
	return Text(encode(header))
}

// Answer is a turn that meets the goal and answers.
func Answer(markdown string) Reply {
	return Turn{Situation: "The request is answered.", GoalMet: true, Answer: markdown}.Reply()
}

// Propose is a turn that proposes a routine step with low stakes.
func Propose(options ...Option) Reply {
	return Turn{Situation: "A step is needed.", Rationale: "It is the next step.", Options: options}.Reply()
}

// Verdict replies to the task evaluate with "commit", "revise" or "ask_human".
func Verdict(verdict, option, reason string) Reply {
	return Text(encode(object{"verdict": verdict, "option": option, "reason": reason}))
}

// Commit is the verdict that commits to an option.
func Commit(option string) Reply { return Verdict("commit", option, "It serves the goal best.") }

// Claims replies to the task claims.
func Claims(texts ...string) Reply {
	claims := []object{}
	for _, text := range texts {
		claims = append(claims, object{"text": text})
	}
	return Text(encode(object{"claims": claims}))
}
