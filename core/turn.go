package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hemi/hemi/core/internal/clip"
)

// turns goes round the loop until the right answers or something stops it.
func (l *loop) turns(ctx context.Context) (End, error) {
	for {
		turn, err := l.turn(ctx)
		if err != nil {
			return End{}, err
		}
		if turn.Proposal == nil {
			if end, err := l.conclude(ctx, turn); err != nil || end.Status != "" {
				return end, err
			}
			continue
		}
		if l.outOfSteps() {
			return l.stopAtLimit(ctx)
		}
		if err := l.step(ctx, *turn.Proposal); err != nil {
			return End{}, err
		}
		if request, waiting := l.record.Waiting(); waiting {
			return End{Status: StatusNeedsHuman, Request: request.ID}, nil
		}
	}
}

func (l *loop) outOfSteps() bool {
	limit := l.MaxSteps
	if limit <= 0 {
		if limit = defaultSteps; l.Tools != nil && len(l.Tools.Specs()) > 0 {
			limit = defaultToolSteps
		}
	}
	return len(l.record.Steps)-l.record.stepsBefore >= limit
}

func (l *loop) turn(ctx context.Context) (Turn, error) {
	stream := l.stream()
	turn, err := consult(ctx, l, PhaseThinking, stream, func(brief Brief) (Turn, error) {
		turn, err := l.Right.Turn(ctx, brief)
		if err != nil || turn.Proposal == nil {
			return turn, err
		}
		stream.Restart()
		proposal, err := l.assess(ctx, *turn.Proposal)
		if err != nil {
			return turn, &MalformedError{Turn: &turn, Problem: err.Error()}
		}
		turn.Proposal = &proposal
		return turn, nil
	})
	if err != nil {
		l.partial = stream.answer.String()
		return turn, err
	}
	outlook := Outlook{
		Situation: cmp.Or(l.redact(turn.Situation), l.record.Outlook.Situation),
		Plan:      make([]string, len(turn.Plan)),
		GoalMet:   turn.Proposal == nil && !turn.GoalUnmet,
		Reasoning: l.redact(stream.reasoning.String()),
	}
	for i, item := range turn.Plan {
		outlook.Plan[i] = l.redact(item)
	}
	if l.record.Turns == 0 {
		return turn, l.emit(Plan(outlook))
	}
	return turn, l.emit(Reintegration(outlook))
}

// assess validates a proposal, and has each tool grade its call.
func (l *loop) assess(ctx context.Context, proposal Proposal) (Proposal, error) {
	proposal, err := proposal.normalized()
	if err != nil {
		return proposal, err
	}
	// A call is stored as it is, so one that holds a key cannot be made at all.
	if encoded, _ := marshalPlain(proposal); l.redact(string(encoded)) != string(encoded) {
		return proposal, errors.New("the proposal holds a provider's key; leave that out")
	}
	for i, option := range proposal.Options {
		if option.Tool == "" {
			continue
		}
		if _, proposal.Options[i].Assessment, err = l.assessCall(ctx, option); err != nil {
			return proposal, fmt.Errorf("option %q: %w", option.ID, err)
		}
		proposal.Options[i].Assessment.Preview = l.redact(proposal.Options[i].Assessment.Preview)
	}
	return proposal, nil
}

func (l *loop) assessCall(ctx context.Context, option Option) (Tool, Assessment, error) {
	if l.Tools == nil {
		return nil, Assessment{}, fmt.Errorf("there is no tool named %q, nor any other; leave the tool out", option.Tool)
	}
	tool, err := l.Tools.Find(ctx, option.Tool)
	if err != nil {
		return nil, Assessment{}, err
	}
	// Rules match the name, so a toolbox that forgives other spellings would open a way round them.
	if name := tool.Spec().Name; name != option.Tool {
		return nil, Assessment{}, fmt.Errorf("the tool is named %q, not %q", name, option.Tool)
	}
	assessment, err := tool.Assess(ctx, option.Arguments)
	return tool, assessment, err
}

// conclude delivers the answer of a turn with no proposal. It returns no status
// if verification sent the right back to work.
func (l *loop) conclude(ctx context.Context, turn Turn) (End, error) {
	draft := turn.Answer
	if strings.TrimSpace(draft) == "" {
		var err error
		if draft, err = l.askForAnswer(ctx, false); err != nil {
			return End{}, err
		}
	}
	if turn.GoalUnmet {
		return End{Status: StatusStopped, Reason: StopGoalNotMet}, l.deliver(ctx, draft)
	}
	if l.Verify != nil {
		last := l.outOfSteps()
		switch passed, err := l.verify(ctx, draft); {
		case err != nil:
			return End{}, err
		case !passed && last:
			return l.stopAtLimit(ctx)
		case !passed:
			return End{}, nil
		}
	}
	return End{Status: StatusDone}, l.deliver(ctx, draft)
}

func (l *loop) verify(ctx context.Context, draft string) (passed bool, err error) {
	l.begin(PhaseVerifying, "")
	failure := l.Verify(ctx)
	if failure == nil {
		return true, l.emit(Verification{Passed: true})
	}
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	l.show(Delta{Kind: DeltaAnswer, Restart: true})
	output := clip.Middle(l.redact(failure.Error()), MaxResultBytes)
	if err := l.emit(Verification{Output: output, Answer: draft}); err != nil {
		return false, err
	}
	return false, l.screen(ctx, output)
}

func (l *loop) stopAtLimit(ctx context.Context) (End, error) {
	l.notice(fmt.Sprintf("The step limit was reached at step %d.", len(l.record.Steps)))
	draft, err := l.askForAnswer(ctx, true)
	if err != nil {
		return End{}, err
	}
	return End{Status: StatusMaxSteps}, l.deliver(ctx, draft)
}

func (l *loop) askForAnswer(ctx context.Context, atLimit bool) (string, error) {
	answerer, ok := l.Right.(Answerer)
	if !ok {
		if l.record.Outlook.Situation == "" && !atLimit {
			return "", errors.New("the right gave neither a proposal nor an answer")
		}
		return l.record.Outlook.Situation, nil
	}
	stream := l.stream()
	text, err := consult(ctx, l, PhaseThinking, stream, func(brief Brief) (string, error) {
		brief.AtLimit = atLimit
		return nonEmpty(answerer.Answer(ctx, brief))
	})
	if err != nil {
		l.partial = stream.answer.String()
	}
	return text, err
}

func nonEmpty(text string, err error) (string, error) {
	if err == nil && strings.TrimSpace(text) == "" {
		err = &MalformedError{Problem: "the answer is empty"}
	}
	return text, err
}
