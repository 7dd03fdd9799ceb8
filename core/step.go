package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// step takes one proposal through the left, the gate and, if need be, the right.
func (l *loop) step(ctx context.Context, proposal Proposal) error {
	if err := cmp.Or(l.emit(proposal), l.proceed(ctx)); err != nil {
		return err
	}
	l.begin(PhaseDeciding, "")
	decision, usage := Decide(ctx, l.Left, l.scene())
	l.Spend(usage)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	decision.Error = l.redact(decision.Error)
	if err := l.emit(decision); err != nil {
		return err
	}
	if len(decision.Shortened) > 0 {
		l.notice("Shortened to fit the left: " + strings.Join(decision.Shortened, ", ") + ".")
	}
	l.noteStaleCalibration(decision)
	c := l.gateCase()
	verdict := l.Gate.Judge(c)
	if verdict.Outcome == OutcomeToRight {
		if err := l.emit(verdict); err != nil {
			return err
		}
		evaluation, err := l.evaluate(ctx, verdict.Option)
		if err != nil {
			return err
		}
		verdict = l.Gate.Settle(c, evaluation)
	}
	return l.carryOutUnlessRepeated(ctx, c, verdict)
}

func (l *loop) current() Step { return l.record.Steps[len(l.record.Steps)-1] }

func (l *loop) scene() Scene {
	scene := Scene{
		Request: l.record.Start.Message, Context: l.record.Start.Context, Policy: l.record.Start.Policy,
		Situation: l.record.Outlook.Situation, Proposal: l.current().Proposal, Actions: l.earlierActions(),
	}
	if n := len(l.past.History); n > 0 {
		scene.Last = &l.past.History[n-1]
	}
	return scene
}

// earlierActions returns those of the steps before the current one. Wording a
// call takes time, so each is worded once.
func (l *loop) earlierActions() []Action {
	for ; l.doneSteps < len(l.record.Steps)-1; l.doneSteps++ {
		if action, acted := l.record.Steps[l.doneSteps].action(); acted {
			l.done = append(l.done, action)
		}
	}
	return l.done
}

func (l *loop) evaluate(ctx context.Context, advised string) (Evaluation, error) {
	evaluator, ok := l.Right.(Evaluator)
	if !ok {
		return Evaluation{Ruling: RulingAskHuman, Option: advised}, nil
	}
	proposal := l.current().Proposal
	evaluation, err := consult(ctx, l, PhaseEvaluating, l.quietStream(), func(brief Brief) (Evaluation, error) {
		evaluation, err := evaluator.Evaluate(ctx, brief)
		if err != nil {
			return evaluation, err
		}
		return evaluation.checkedAgainst(proposal)
	})
	if err != nil {
		return evaluation, err
	}
	evaluation.Reason = l.redact(evaluation.Reason)
	return evaluation, l.emit(evaluation)
}

func (e Evaluation) checkedAgainst(proposal Proposal) (Evaluation, error) {
	if e.Option = optionID(e.Option); e.Option == "" && len(proposal.Options) == 1 {
		e.Option = proposal.Options[0].ID
	}
	_, offered := proposal.Option(e.Option)
	var problem string
	switch {
	case !slices.Contains([]Ruling{RulingCommit, RulingRevise, RulingAskHuman}, e.Ruling):
		problem = fmt.Sprintf("the verdict must be commit, revise or ask_human, not %q", e.Ruling)
	case e.Ruling == RulingCommit && !offered:
		problem = fmt.Sprintf("the option %q was not offered; commit one of %s", e.Option, strings.Join(proposal.IDs(), ", "))
	case !offered:
		e.Option = ""
	}
	if problem != "" {
		reply, _ := marshalPlain(e)
		return e, &MalformedError{Reply: string(reply), Problem: problem}
	}
	return e, nil
}
