package providertest

import "time"

// Reply is what the chat model says to one request.
type Reply struct {
	Text string
	// Reasoning is streamed before the text, in the protocol's own field,
	// and signed or sealed where the service does that.
	Reasoning string
	// Calls come after the text.
	Calls []Call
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
	// turn is what Text was written from, if it takes another form where there are tools.
	turn *Turn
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
// of text, in its words or a call's arguments. With an empty text it waits before the first word.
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
