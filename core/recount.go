package core

import (
	"github.com/hemi/hemi/core/transcript"
)

// recount adds the messages for a run that stored none: an errand, or a run from
// format 1. It depends only on events that cannot change, so every request gets the same.
func (h *history) recount(run account) {
	request := transcript.Message{Role: transcript.User, Text: run.Start.Message}
	h.transcript = append(h.transcript, h.opening(request)...)

	steps := run.stepsBeforeMessages()
	answered := !run.spoke && run.End != nil && run.End.Status == StatusDone && run.Text() != ""
	for i, step := range steps {
		reply := run.replyFor(step)
		h.transcript = append(h.transcript, reply)
		// What came of the last step is owed until a later message says it.
		if i < len(steps)-1 || answered {
			h.transcript = append(h.transcript, run.report(reply, steps[i:i+1]))
		}
	}
	if answered {
		h.transcript = append(h.transcript, transcript.Message{Role: transcript.Assistant, Text: run.Text()})
	}
}

// replyFor returns a reply of the right's that would have led to the step.
func (a account) replyFor(step Step) transcript.Message {
	if step.Verification != nil {
		return transcript.Message{Role: transcript.Assistant, Text: step.Verification.Answer}
	}
	call := step.Proposal.asCall()
	if only := step.Proposal.Options; len(only) == 1 && only[0].Tool != "" {
		call = transcript.Call{Tool: transcript.WireName(only[0].Tool), Arguments: string(only[0].Arguments)}
	}
	call.ID = a.callID(step)
	return transcript.Message{Role: transcript.Assistant, Calls: []transcript.Call{call}}
}

// callID returns the id of the call that a step answers, or one that stands in for it.
func (a account) callID(step Step) string {
	if step.Proposal.Call != "" {
		return step.Proposal.Call
	}
	return "call_" + a.source(step.Number)
}
