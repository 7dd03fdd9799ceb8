package core

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hemi/hemi/core/transcript"
)

// step takes one call through the gate and, if need be, the right.
func (l *loop) step(ctx context.Context, next *candidate) error {
	if err := l.openStep(next); err != nil {
		return err
	}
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

// openStep stores a call's proposal, and what the left made of it.
func (l *loop) openStep(next *candidate) error {
	decision := *next.decision
	if err := l.emit(next.proposal); err != nil {
		return err
	}
	if err := l.emit(decision); err != nil {
		return err
	}
	if len(decision.Shortened) > 0 {
		l.noticeOnce("Shortened to fit the left: " + strings.Join(decision.Shortened, ", ") + ".")
	}
	l.noteStaleCalibration(decision)
	return nil
}

// scene is what the left sees of the run so far, with no proposal yet.
func (l *loop) scene() Scene {
	scene := Scene{
		Request: l.record.Start.Message, Context: l.record.Start.Context, Policy: l.record.Start.Policy,
		Situation: l.record.Outlook.Situation, Actions: l.actionsSoFar(),
	}
	if n := len(l.history.recent); n > 0 {
		scene.Last = &l.history.recent[n-1]
	}
	return scene
}

// actionsSoFar is for when no step is under way. Wording a call takes time, so each is worded once.
func (l *loop) actionsSoFar() []Action {
	for ; l.doneSteps < len(l.record.Steps); l.doneSteps++ {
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
	evaluation, err := consult(ctx, l, task{phase: PhaseEvaluating, stream: l.quietStream()}, func(brief Brief) (Evaluation, error) {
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
	// The right knows a server's tool by another name than its option has.
	if len(proposal.Options) == 1 && e.Option == transcript.WireName(proposal.Options[0].Tool) {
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
