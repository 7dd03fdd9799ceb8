package core

import (
	"context"
	"slices"

	"github.com/hemi/hemi/core/transcript"
)

// screenAgain has the left read the output that it missed, when that could decide the next call.
// Otherwise one failed request would end policy autonomy for the whole conversation.
func (l *loop) screenAgain(ctx context.Context, next *candidate) error {
	matters := l.Gate.Autonomy == AutonomyPolicy && l.record.Start.Policy != "" && next.err == nil && !next.reads()
	if !matters || next.decision.Error != "" || !next.decision.Calibrated || !l.hasModel() {
		return nil
	}
	for _, position := range slices.Clone(l.history.unscreened) {
		if err := l.screenEarlierRun(ctx, position); err != nil {
			return err
		}
	}
	for _, event := range l.lateScreens(ctx, &l.record) {
		if err := l.emitFor(event.step, event.screen); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (l *loop) screenEarlierRun(ctx context.Context, position int) error {
	run, err := l.past.run(ctx, position)
	if err != nil {
		return err
	}
	run = run.Clone()
	for _, event := range l.lateScreens(ctx, &run) {
		if l.past.AddScreen != nil {
			if err := l.past.AddScreen(ctx, position, event.step, event.screen); err != nil {
				return err
			}
		}
		run.Steps[event.step-1].applyScreen(event.screen)
	}
	if run.Flagged() && !l.history.flagged {
		l.history.flagged = true
		l.notice("Output from an earlier message was screened only now, and is flagged as an injection.")
	}
	if !run.Unscreened() {
		l.history.unscreened = slices.DeleteFunc(l.history.unscreened, func(p int) bool { return p == position })
	}
	return nil
}

// lateScreen is a reading of a step that has long been over.
type lateScreen struct {
	step   int
	screen Screen
}

func (l *loop) lateScreens(ctx context.Context, run *Record) []lateScreen {
	var texts []outsideText
	for i := range run.Steps {
		if step := &run.Steps[i]; step.holdsUnreadText() {
			texts = append(texts, outsideText{step: step.Number, text: step.broughtIn()})
		}
	}
	if len(texts) == 0 {
		return nil
	}
	late := make([]lateScreen, len(texts))
	for i, screen := range l.readOutside(ctx, texts) {
		screen.Again = true
		late[i] = lateScreen{step: texts[i].step, screen: screen}
	}
	return late
}

// broughtIn returns all the outside text of the step and its inner steps.
func (s *Step) broughtIn() string {
	var parts []string
	switch {
	case s.Verification != nil:
		parts = append(parts, s.Verification.Output)
	case s.Fault != nil:
		parts = append(parts, s.Fault.Excerpt)
	case s.Act != nil && s.Act.Untrusted:
		parts = append(parts, s.Act.text())
	}
	for i := range s.Inner {
		parts = append(parts, s.Inner[i].broughtIn())
	}
	return transcript.Paragraphs(parts...)
}
