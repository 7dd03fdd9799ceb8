package core

import "strings"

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
