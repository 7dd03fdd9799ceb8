package right

import (
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/internal/memo"
)

// wordedStep is the two messages that a step adds to every later request.
type wordedStep struct {
	said    string
	outcome userText
}

func (r *Right) wordSteps(steps []core.Step) []wordedStep {
	return r.steps.Map(len(steps),
		func(i int, key *memo.Key) { identifyTurn(&steps[i], key); identifyOutcome(&steps[i], key) },
		func(i int) wordedStep { return wordedStep{r.said(steps[i]), newUserText(describeOutcome(steps[i]))} })
}

// identifyTurn adds all that [Right.said] reads.
func identifyTurn(step *core.Step, key *memo.Key) {
	key.Add(step.Outlook.Situation, step.Proposal.Rationale, string(step.Proposal.Stakes))
	key.Flag(step.Outlook.GoalMet)
	key.Flag(step.Proposal.OpenEnded)
	key.Count(len(step.Outlook.Plan))
	key.Add(step.Outlook.Plan...)
	key.Count(len(step.Proposal.Options))
	for _, option := range step.Proposal.Options {
		key.Add(option.ID, option.Description, option.Tool, string(option.Arguments))
	}
	if key.Flag(step.Verification != nil) {
		key.Add(step.Verification.Answer)
	}
}

// identifyOutcome adds all that [describeOutcome] reads.
func identifyOutcome(step *core.Step, key *memo.Key) {
	key.Flag(step.Screen != nil && step.Screen.Flagged)
	if key.Flag(step.Verification != nil) {
		key.Add(step.Verification.Output)
	}
	if signoff := step.Signoff; key.Flag(signoff != nil) {
		key.Add(signoff.Option, signoff.Note)
		key.Flag(signoff.Approved)
	}
	if act := step.Act; key.Flag(act != nil) {
		key.Add(act.Result, act.Error)
		key.Flag(act.Blocked)
		key.Flag(act.Interrupted)
	}
	if key.Flag(step.Intent != nil) {
		key.Add(step.Intent.Option)
		key.Flag(step.Intent.Simulated)
		return
	}
	if key.Flag(step.Evaluation != nil) {
		key.Add(string(step.Evaluation.Ruling), step.Evaluation.Reason)
	}
	verdict := step.Verdict()
	key.Add(string(verdict.Outcome))
	key.Count(len(verdict.Reasons))
	key.Add(verdict.Reasons...)
}
