package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hemi/hemi/core/internal/clip"
)

// shortestResult is the least that a step's result is cut to when the right's window overflows.
const shortestResult = 400

// consult puts one task to the right. It sends a malformed reply back once, and
// shortens the brief for as long as it overflows and there is anything left to cut.
func consult[T any](ctx context.Context, l *loop, phase Phase, stream *draftStream, task func(Brief) (T, error)) (T, error) {
	var retry, malformed *MalformedError
	var zero T
	for {
		if err := l.proceed(ctx); err != nil {
			return zero, err
		}
		l.shortlistTools(ctx)
		l.begin(phase, "")
		brief := l.brief()
		brief.Retry, brief.Stream = retry, stream
		reply, err := task(brief)
		switch {
		case err == nil:
			return reply, nil
		case errors.Is(err, ErrOverflow) && l.shorten():
			l.notice("The conversation is too long for the right's window, so its oldest part was shortened.")
		case errors.As(err, &malformed) && retry == nil:
			retry = malformed
			l.notice("The right's reply was sent back: " + malformed.Problem)
		case errors.As(err, &malformed):
			stream.Restart()
			return zero, fmt.Errorf("the right failed twice, so try again or use a stronger model: %w", err)
		default:
			return zero, err
		}
		stream.Restart()
	}
}

func (l *loop) brief() Brief {
	start := l.record.Start
	brief := Brief{
		Message: start.Message, Images: start.Images, Context: start.Context, Policy: start.Policy,
		Guidance: l.Guidance, Notes: l.record.Notes, CanAct: l.Act != nil,
		History: l.past.History, Steps: slices.Clone(l.record.Steps),
	}
	if l.Tools != nil {
		brief.Tools, brief.OtherTools = offered(l.Tools)
	}
	for range l.squeeze {
		brief.halve()
	}
	return brief
}

func (l *loop) shorten() bool {
	brief := l.brief()
	if !brief.halve() {
		return false
	}
	l.squeeze++
	return true
}

// halve drops the older half of the history or, once that is gone, halves the
// longest results. It reports whether there was anything to cut.
func (b *Brief) halve() bool {
	if n := len(b.History); n > 0 {
		b.History = b.History[n-n/2:]
		return true
	}
	longest := 0
	for _, step := range b.Steps {
		if step.Act != nil {
			longest = max(longest, len(step.Act.Result))
		}
	}
	for i, step := range b.Steps {
		if step.Act != nil {
			act := *step.Act
			act.Result = clip.Middle(act.Result, max(longest/2, shortestResult))
			b.Steps[i].Act = &act
		}
	}
	return longest > shortestResult
}

// draftStream is the [Stream] of one task.
type draftStream struct {
	*progress
	// quiet keeps text off the screen, for tasks that do not write the draft.
	quiet     bool
	answer    strings.Builder
	reasoning strings.Builder
}

func (l *loop) stream() *draftStream      { return &draftStream{progress: &l.progress} }
func (l *loop) quietStream() *draftStream { return &draftStream{progress: &l.progress, quiet: true} }

func (s *draftStream) Answer(text string)    { s.add(&s.answer, DeltaAnswer, text) }
func (s *draftStream) Reasoning(text string) { s.add(&s.reasoning, DeltaReasoning, text) }

func (s *draftStream) add(to *strings.Builder, kind DeltaKind, text string) {
	if !s.quiet && text != "" {
		to.WriteString(text)
		s.show(Delta{Kind: kind, Text: text})
	}
}

func (s *draftStream) Restart() {
	if s.answer.Len() > 0 {
		s.answer.Reset()
		s.show(Delta{Kind: DeltaAnswer, Restart: true})
	}
}
