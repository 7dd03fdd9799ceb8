package core

import "slices"

// Exchange is an earlier run of the conversation, in brief.
type Exchange struct {
	Message   string   `json:"message"`
	Answer    string   `json:"answer,omitempty"`
	Situation string   `json:"situation,omitempty"`
	Actions   []Action `json:"actions,omitempty"`
	// Status is empty for a run that was interrupted.
	Status Status `json:"status,omitempty"`
}

// Action is something that was done in an [Exchange].
type Action struct {
	// Call is the [Option.Call] of what was done.
	Call string `json:"call"`
	// Result is the output, or the error.
	Result string `json:"result,omitempty"`
	// Shortened says that Result is not all of it.
	Shortened bool `json:"shortened,omitempty"`
	Failed    bool `json:"failed,omitempty"`
	Simulated bool `json:"simulated,omitempty"`
	// Flagged marks a result that tried to instruct the assistant.
	Flagged bool `json:"flagged,omitempty"`
	// Unknown marks an action that began and was never seen to end.
	Unknown bool `json:"unknown,omitempty"`
}

func (e Exchange) shortened() bool {
	return slices.ContainsFunc(e.Actions, func(a Action) bool { return a.Shortened })
}
