package core

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hemi/hemi/core/internal/clip"
)

const simulatedResult = "Simulated: nothing was really done."

// carryOut records the gate's last word on the current step and, if that is to
// proceed, acts. It is the only way to an action of the right's.
func (l *loop) carryOut(ctx context.Context, verdict Verdict) error {
	if verdict.Outcome == OutcomeNeedsHuman {
		verdict.Request, verdict.Folder = NewID(), l.Folder
	}
	if err := l.emit(verdict); err != nil || verdict.Outcome != OutcomeProceed {
		return err
	}
	// What a person has approved is not called off for its cost: acting costs nothing.
	if err := l.proceed(ctx); err != nil && (verdict.By != ActorHuman || ctx.Err() != nil) {
		return err
	}
	option, _ := l.current().Proposal.Option(verdict.Option)
	return l.act(ctx, option, func() (Result, error) { return l.invoke(ctx, option, verdict.Warrant) }, true)
}

// act stores the intent, does what the gate has let through, and records what came of it.
func (l *loop) act(ctx context.Context, option Option, do func() (Result, error), screened bool) error {
	simulated := option.Tool == "" && l.Act == nil
	if err := l.emit(Intent{option.ID, option.Tool, option.Arguments, simulated}); err != nil {
		return err
	}
	l.begin(PhaseActing, option.ID)
	began := time.Now()
	result, failure := do()
	act := Act{
		Option: option.ID, Tool: option.Tool, Arguments: option.Arguments, Simulated: simulated,
		Result: l.keep(result.Output), Blocked: result.Blocked, Millis: time.Since(began).Milliseconds(),
	}
	if failure != nil {
		act.Error, act.Interrupted = cmp.Or(l.keep(failure.Error()), "failed"), ctx.Err() != nil || errors.Is(failure, ErrUncertain)
	}
	act.Untrusted = !result.Trusted && strings.TrimSpace(act.text()) != ""
	if err := l.emit(act); err != nil || !act.Untrusted || !screened {
		return err
	}
	return l.screen(ctx, act.text())
}

// keep returns what is kept of an action's text.
func (l *loop) keep(text string) string {
	return clip.Middle(l.redact(strings.ToValidUTF8(text, "\uFFFD")), MaxResultBytes)
}

func (l *loop) invoke(ctx context.Context, option Option, warrant Warrant) (Result, error) {
	switch {
	case option.Tool == "" && l.Act == nil:
		return Result{Output: simulatedResult, Trusted: true}, nil
	case option.Tool == "":
		output, err := l.Act(ctx, option)
		return Result{Output: output, Trusted: true}, err
	}
	tool, now, err := l.assessCall(ctx, option)
	if err != nil {
		return Result{}, err
	}
	// A later process has not seen the search that vouched for an address, and the person has seen the address itself.
	if warrant == WarrantPerson && option.Assessment.Risk == RiskWebRead && now.Risk == RiskWrite {
		now.Risk = RiskWebRead
	}
	if !option.Assessment.stillHolds(now) {
		return Result{Trusted: true}, errors.New("not carried out: what this call touches has changed since it was proposed; look again, and propose anew")
	}
	return l.run(ctx, tool, option, warrant, &Driver{loop: l, permits: map[string]Decision{}})
}

func (l *loop) run(ctx context.Context, tool Tool, option Option, warrant Warrant, driver *Driver) (Result, error) {
	live := &liveOutput{loop: l}
	defer live.flush()
	return tool.Run(ctx, Invocation{
		Conversation: l.record.Conversation, Run: l.record.ID, Arguments: option.Arguments, Assessment: option.Assessment,
		Warrant: warrant, Live: live, Left: l.Left, Thresholds: l.Gate.thresholds(Case{}), Driver: driver,
		Restricted: func(subject Subject) bool {
			// A rule on the whole tool has had its say on this call already.
			return slices.ContainsFunc(slices.Concat(l.Gate.Rules.Deny, l.Gate.Rules.Confirm), func(r Rule) bool {
				return r.Pattern != "" && r.covers(cmp.Or(subject.Tool, option.Tool)) && r.restrictsSubject(subject) != matchNo
			})
		},
	})
}

// stillHolds reports whether a call is still the one that the gate judged.
func (a Assessment) stillHolds(now Assessment) bool {
	if a.Risk != now.Risk || a.Fingerprint != now.Fingerprint || a.Summary != now.Summary || len(a.Subjects) != len(now.Subjects) {
		return false
	}
	for i, subject := range a.Subjects {
		if subject.Text != now.Subjects[i].Text {
			return false
		}
	}
	return true
}
