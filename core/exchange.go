package core

import (
	"slices"

	"github.com/hemi/hemi/core/internal/clip"
)

// actionResultLimit is how much of an earlier run's call and result the left is shown.
const actionResultLimit = 600

// Exchange is an earlier run of the conversation in brief, as the left sees it.
type Exchange struct {
	Message string
	Answer  string
	Actions []Action
}

// Action is something that was done in an [Exchange].
type Action struct {
	// Call is the [Option.Call] of what was done.
	Call string
	// Result is the output, or the error.
	Result string
	// Shortened says that Result is not all of it.
	Shortened bool
	Failed    bool
	Simulated bool
	// Flagged marks a result that tried to instruct the assistant.
	Flagged bool
	// Unknown marks an action that began and was never seen to end.
	Unknown bool
}

func (e Exchange) shortened() bool {
	return slices.ContainsFunc(e.Actions, func(a Action) bool { return a.Shortened })
}

func (r *Record) exchange() Exchange {
	exchange := Exchange{Message: r.Start.Message, Answer: r.Text()}
	for _, step := range r.Steps {
		if action, acted := step.action(); acted {
			action.Shortened = len(action.Result) > actionResultLimit
			action.Call, action.Result = clip.Middle(action.Call, actionResultLimit), clip.Middle(action.Result, actionResultLimit)
			exchange.Actions = append(exchange.Actions, action)
		}
	}
	return exchange
}
