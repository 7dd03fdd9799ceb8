package core

import (
	"context"
	"errors"
)

// Settlement is how the gate disposed of a step, before any person answered.
type Settlement struct {
	// Outcome is OutcomeToRight where the right would have to be asked, and never was.
	Outcome Outcome `json:"outcome"`
	Option  string  `json:"option"`
	By      Actor   `json:"by"`
}

func (s Settlement) String() string {
	switch s.Outcome {
	case OutcomeProceed:
		return "the " + string(s.By) + " commits " + s.Option
	case OutcomeToRight:
		return "the right is asked"
	case OutcomeRevise:
		return "the right proposes again"
	case OutcomeDenied:
		return s.Option + " is denied"
	}
	return "a person is asked"
}

// Regate judges a recorded step again under the given thresholds, with no model
// and no action. The rules and circumstances are the recorded ones, as is the
// right's evaluation, if it gave one. A step that never reached the gate gives
// the zero settlement.
func (s Step) Regate(thresholds Thresholds) Settlement {
	if len(s.Verdicts) == 0 {
		return Settlement{}
	}
	first := s.Verdicts[0]
	gate := Gate{Thresholds: thresholds, Autonomy: first.Autonomy, Rules: first.Rules}
	c := Case{Proposal: s.Proposal, Decision: s.Decision, Circumstances: first.Circumstances}
	verdict := gate.Judge(c)
	if verdict.Outcome == OutcomeToRight && s.Evaluation != nil {
		verdict = gate.Settle(c, *s.Evaluation)
	}
	// Who would have chosen makes no difference to a step that does not run.
	if verdict.Outcome != OutcomeProceed {
		verdict.By = ""
	}
	if verdict.Outcome == OutcomeToRight {
		verdict.Option = ""
	}
	return Settlement{verdict.Outcome, verdict.Option, verdict.By}
}

// Redecide puts the step's recorded questions, word for word, to another left.
// It returns the step with that left's decision in place of its own.
func (s Step) Redecide(ctx context.Context, left Left) (Step, error) {
	if s.Decision == nil {
		return s, errors.New("the step was never put to a left")
	}
	decision, _, err := decide(ctx, left, s.Proposal, s.Decision.Asked, s.Decision.Edition.Wording)
	s.Decision = &decision
	return s, err
}
