package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// sameResultLimit is how often a call may give the same result, with nothing
// changed in between, before it is refused. It is then refused as often before the run stops.
const sameResultLimit = 3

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
		Situation: l.record.Outlook.Situation, Proposal: l.current().Proposal, Actions: l.actions(),
	}
	if n := len(l.past.History); n > 0 {
		scene.Last = &l.past.History[n-1]
	}
	return scene
}

func (l *loop) actions() (actions []Action) {
	for _, step := range l.record.Steps {
		if action, acted := step.action(); acted {
			actions = append(actions, action)
		}
	}
	return actions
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

// gateCase gathers what the gate must know of the current step.
func (l *loop) gateCase() Case {
	return l.caseOf(l.current(), l.record.Steps[:len(l.record.Steps)-1])
}

func (l *loop) caseOf(current Step, earlier []Step) Case {
	c := Case{Proposal: current.Proposal, Decision: current.Decision, Circumstances: Circumstances{
		Policy:     l.record.Start.Policy != "",
		Flagged:    l.past.Flagged || l.record.Flagged(),
		Unscreened: l.past.Unscreened || l.record.Unscreened(),
	}}
	earlier = flatten(earlier)
	for _, option := range current.Proposal.Options {
		if slices.ContainsFunc(earlier, func(s Step) bool { return s.rejected(option) }) {
			c.Rejected = append(c.Rejected, option.ID)
		}
		if slices.ContainsFunc(earlier, func(s Step) bool { return s.Act != nil && s.Act.Blocked && s.began(option) }) {
			c.Blocked = append(c.Blocked, option.ID)
		}
		if l.uncertain(option, earlier) {
			c.Uncertain = append(c.Uncertain, option.ID)
		}
	}
	return c
}

// uncertain reports whether the option would repeat a change whose outcome is unknown.
func (l *loop) uncertain(option Option, earlier []Step) bool {
	if option.reads() || option.Tool == "" && l.Act == nil {
		return false
	}
	for _, step := range slices.Backward(earlier) {
		if step.began(option) {
			return step.Unknown()
		}
	}
	return slices.ContainsFunc(l.past.History, func(e Exchange) bool {
		return slices.ContainsFunc(e.Actions, func(a Action) bool { return a.Unknown && a.Call == option.Call() })
	})
}

// rejected reports whether a person turned the option's call down at this step.
// A rejection that names no option covers them all.
func (s Step) rejected(option Option) bool {
	return s.Signoff != nil && !s.Signoff.Approved && slices.ContainsFunc(s.Proposal.Options, func(o Option) bool {
		return (s.Signoff.Option == "" || s.Signoff.Option == o.ID) && o.sameCall(option)
	})
}

// began reports whether this step started the option's call.
func (s Step) began(option Option) bool {
	if s.Intent == nil {
		return false
	}
	done, _ := s.Proposal.Option(s.Intent.Option)
	return done.sameCall(option)
}

// carryOutUnlessRepeated keeps a right that is stuck from making one call for ever.
func (l *loop) carryOutUnlessRepeated(ctx context.Context, c Case, verdict Verdict) error {
	option, _ := c.Proposal.Option(verdict.Option)
	same, refused := l.repeats(option)
	if verdict.Outcome != OutcomeProceed || option.Tool == "" || same < sameResultLimit {
		return l.carryOut(ctx, verdict)
	}
	reason := fmt.Sprintf("this call gave the same result %d times, and nothing has changed since", same)
	if err := l.emit(l.Gate.verdict(c, OutcomeRevise, option.ID, verdict.By, reason)); err != nil || refused+1 < sameResultLimit {
		return err
	}
	return stopError{StopRepeatedAction, "the right kept proposing a call that changes nothing"}
}

// repeats counts how often the call has given its latest result, and how often
// it was refused, since the last change by another call.
func (l *loop) repeats(option Option) (same, refused int) {
	var latest *Act
	for _, step := range slices.Backward(l.record.Steps[l.record.stepsBefore:]) {
		judged, _ := step.Proposal.Option(step.Verdict().Option)
		switch {
		case step.Act == nil:
			if step.Verdict().Outcome == OutcomeRevise && judged.sameCall(option) {
				refused++
			}
		case !step.began(option):
			if !judged.reads() || slices.ContainsFunc(step.Inner, Step.changed) {
				return same, refused
			}
		case latest != nil && (latest.Result != step.Act.Result || latest.Error != step.Act.Error):
			return same, refused
		default:
			latest, same = step.Act, same+1
		}
	}
	return same, refused
}
