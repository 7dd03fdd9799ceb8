package core

import (
	"slices"

	"github.com/hemi/hemi/core/transcript"
)

// speech is the part of a [Record] that concerns the transcript.
type speech struct {
	// entries are the run's [Message], [Declaration] and [Compaction] events, in order.
	entries []Payload
	// spoke says that the run has stored a message, and opened that it stored its own request.
	spoke, opened bool
	// stepsAtFirst and stepsAtLast count the steps that there were at its first message, and at its latest.
	stepsAtFirst, stepsAtLast int
	// calls are those of the latest message.
	calls []transcript.Call
	// continued says that the user has asked to go on since the latest message.
	continued bool
	// plan is the latest call of plan, since the run was last continued.
	plan planCall
}

func (s *speech) hear(event Payload, steps int) {
	switch event := event.(type) {
	case Message:
		if !s.spoke {
			s.stepsAtFirst = steps
		}
		s.entries, s.stepsAtLast, s.calls = append(s.entries, event), steps, event.Calls
		s.spoke, s.opened, s.continued = true, s.opened || event.Opens, false
		// A right that goes on to make more calls has not given up after all.
		s.plan.unmet = s.plan.unmet && len(event.Calls) == 0
		for _, call := range event.Calls {
			if call.Tool != transcript.PlanTool {
				continue
			}
			if plan, err := readPlan(call); err == nil {
				s.plan = plan
			}
		}
	case Declaration, Compaction:
		s.entries = append(s.entries, event)
	case Continuation:
		s.continued, s.plan.unmet = true, false
	}
}

// begun reports whether the transcript holds the run's request, as stored or as recounted.
func (r *Record) begun() bool {
	return r.opened || len(r.Steps) > 0 || r.compacted()
}

func (s *speech) compacted() bool {
	for _, entry := range s.entries {
		if _, ok := entry.(Compaction); ok {
			return true
		}
	}
	return false
}

// stepsBeforeMessages returns the steps that no stored message led to.
func (r *Record) stepsBeforeMessages() []Step {
	if r.spoke {
		return r.Steps[:r.stepsAtFirst]
	}
	return r.Steps
}

// sinceLastMessage returns the steps that the right has not heard of.
func (r *Record) sinceLastMessage() []Step {
	if r.spoke {
		return r.Steps[r.stepsAtLast:]
	}
	// A recounted run owes only its last step, unless its answer follows that.
	if r.End != nil && r.End.Status == StatusDone && r.Text() != "" {
		return nil
	}
	return r.Steps[max(len(r.Steps)-1, 0):]
}

// openCalls returns the latest turn's calls that come after the last one to have become a step.
func (r *Record) openCalls() []transcript.Call {
	calls := r.calls
	if len(calls) > MaxCalls {
		return nil
	}
	if steps := r.sinceLastMessage(); len(steps) > 0 {
		id := steps[len(steps)-1].Proposal.Call
		calls = calls[slices.IndexFunc(calls, func(c transcript.Call) bool { return c.ID == id })+1:]
	}
	return slices.DeleteFunc(slices.Clone(calls), func(c transcript.Call) bool { return c.Tool == transcript.PlanTool })
}

// InLatestTurn reports whether a step is among those of the latest turn. While a run goes on, only these can be under way.
func (r *Record) InLatestTurn(step int) bool { return step > len(r.Steps)-len(r.sinceLastMessage()) }
