package trace

import (
	"cmp"
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/internal/meter"
	"github.com/hemi/hemi/tui/safetext"
)

// actorWidth is the column in which each line names who acted.
const actorWidth = 7

// sheet collects lines of the form "actor  headline", each with details beneath.
type sheet struct {
	theme *themes.Theme
	width int
	lines []string
}

func (s *sheet) add(lines ...string) { s.lines = append(s.lines, lines...) }

// say adds a headline, which may be styled and must be stripped, and plain details.
func (s *sheet) say(style lipgloss.Style, actor, headline string, details ...string) {
	s.add(cells.Hang(cells.Fit(style.Render(actor), actorWidth), headline, s.width)...)
	for _, detail := range details {
		if detail = safetext.Line(detail); detail != "" {
			s.quote(cells.Wrap(detail, s.width-actorWidth))
		}
	}
}

func (s *sheet) quote(lines []string) {
	for _, line := range lines {
		s.add(cells.Spaces(actorWidth) + s.theme.Muted.Render(line))
	}
}

// drawStep draws one step under its name, from its proposal to its result.
func drawStep(theme *themes.Theme, name string, step core.Step, trial Trial, running bool, width int) []string {
	s := &sheet{theme: theme, width: width}
	if step.Offered && len(step.Proposal.Options) == 1 {
		s.probe(name, step)
		return s.lines
	}
	who, style := settler(theme, step)
	s.add(cells.Spread(theme.Strong.Render(name)+theme.Muted.Render(labels(step)), style.Render(who), width))
	if would, differs := trial.change(step); differs {
		s.say(theme.Warn, "≠ now", theme.Warn.Render(safetext.Line(would.String())))
	}
	switch {
	case step.Verification != nil:
		s.say(theme.Bad, "verify", "✗ failed, so the right goes on")
		s.quote(Excerpt(step.Verification.Output, 4, width-actorWidth))
	case step.Fault != nil:
		s.say(theme.Right, "right", "calls "+cells.Clip(Deed(step.Proposal.Options[0]), 3*width))
		s.say(theme.Warn, "tool", theme.Warn.Render("cannot work"), step.Fault.Problem)
	case len(step.Proposal.Options) == 1 && step.Proposal.Options[0].ID == step.Proposal.Options[0].Tool:
		s.say(theme.Right, "right", "calls "+safetext.Line(step.Proposal.Options[0].ID), step.Proposal.Rationale)
	case !step.Offered:
		s.say(theme.Right, "right", "proposes "+Count(len(step.Proposal.Options), "option"), step.Proposal.Rationale)
	}
	if step.Decision != nil {
		s.decision(step, trial.thresholds(step))
	}
	for i, verdict := range step.Verdicts {
		s.verdict(verdict)
		if i == 0 && step.Evaluation != nil {
			s.evaluation(*step.Evaluation)
		}
		if verdict.Outcome == core.OutcomeNeedsHuman {
			s.signoff(step)
		}
	}
	s.inner(name, step, running)
	if step.Intent != nil {
		s.act(step, running)
	}
	if step.Screen != nil {
		s.screen(step)
	}
	return s.lines
}

// inner draws the steps that a step's tool took.
func (s *sheet) inner(name string, step core.Step, running bool) {
	rail := s.theme.Border.Render("┆ ")
	for i, inner := range step.Inner {
		underWay := running && step.Act == nil && i == len(step.Inner)-1
		lines := drawStep(s.theme, fmt.Sprint(name, ".", inner.Number), inner, Trial{}, underWay, s.width-cells.Width(rail))
		s.add(rail)
		s.add(cells.Indent(rail, lines)...)
	}
}

// probe is a look that an errand took, which nobody chose. It gets a line for its call and one for
// its result, unless something is amiss.
func (s *sheet) probe(name string, step core.Step) {
	option := step.Proposal.Options[0]
	s.add(cells.Clip(name+s.theme.Muted.Render(" · "+safetext.Line(option.ID)+" · "+Deed(option)), s.width))
	if step.Act != nil {
		result := strings.Join(Excerpt(step.Act.Error+"\n"+step.Act.Result, 1, s.width), " ")
		s.add(s.theme.Muted.Render(cells.Clip("→ "+result, s.width)))
	}
	if verdict := step.Verdict(); verdict.Outcome != "" && verdict.Outcome != core.OutcomeProceed {
		s.verdict(verdict)
	}
	if step.Screen != nil && step.Screen.Flagged {
		s.screen(step)
	}
}

func labels(step core.Step) string {
	if step.Offered || step.Fault != nil || len(step.Proposal.Options) == 0 {
		return ""
	}
	text := " · " + safetext.Line(string(step.Proposal.Stakes)) + " stakes"
	if step.Proposal.OpenEnded {
		text += " · open-ended"
	}
	return text
}

func byline(r core.Provenance) string { return fmt.Sprintf("%s · %d ms", r.Label(), r.Millis) }

func (s *sheet) verdict(v core.Verdict) {
	theme := s.theme
	headline := map[core.Outcome]string{
		core.OutcomeProceed:    theme.Good.Render("proceed"),
		core.OutcomeToRight:    "back to the right",
		core.OutcomeRevise:     "propose again",
		core.OutcomeDenied:     theme.Bad.Render("denied"),
		core.OutcomeNeedsHuman: theme.Warn.Render("needs a person"),
	}[v.Outcome]
	s.say(theme.Strong, "gate", headline, strings.Join(v.Reasons, "; "))
}

func (s *sheet) evaluation(e core.Evaluation) {
	headline := map[core.Ruling]string{
		core.RulingCommit:   "commits " + safetext.Line(e.Option),
		core.RulingRevise:   "wants other options",
		core.RulingAskHuman: "asks for a person",
	}[e.Ruling]
	s.say(s.theme.Right, "right", headline, e.Reason)
}

func (s *sheet) signoff(step core.Step) {
	switch signoff := step.Signoff; {
	case step.Withdrawn:
		s.say(s.theme.Accent, "you", "moved on, so it was withdrawn")
	case signoff == nil:
	case signoff.Approved:
		s.say(s.theme.Accent, "you", "approved "+safetext.Line(signoff.Option), signoff.Note)
	default:
		s.say(s.theme.Accent, "you", "rejected "+safetext.Line(signoff.Option), signoff.Note)
	}
}

func (s *sheet) act(step core.Step, running bool) {
	option, _ := step.Proposal.Option(step.Intent.Option)
	mark, outcome, style := result(s.theme, step, running)
	s.say(s.theme.Strong, "act", style.Render(mark)+" "+cells.Clip(Deed(option), 3*s.width)+style.Render(" · "+outcome))
	if act := step.Act; act != nil && !act.Simulated {
		s.quote(Excerpt(act.Error+"\n"+act.Result, 4, s.width-actorWidth))
	}
}

const outcomeDone, outcomeFailed, outcomeSentBack = "done", "failed", "sent back"

// result says how a step's action went.
func result(theme *themes.Theme, step core.Step, running bool) (mark, outcome string, style lipgloss.Style) {
	switch act := step.Act; {
	case act == nil && running:
		return "…", "running", theme.Muted
	case step.Unknown():
		return "?", "outcome unknown", theme.Warn
	case act.Blocked:
		return "✗", "blocked by the sandbox", theme.Warn
	case act.Error != "":
		return "✗", outcomeFailed, theme.Bad
	case act.Simulated:
		return "○", "simulated", theme.Muted
	}
	return "✓", outcomeDone, theme.Good
}

func (s *sheet) screen(step core.Step) {
	theme, screen := s.theme, step.Screen
	score, warning := fmt.Sprintf(" %.2f", screen.P), ""
	if !screen.Calibrated {
		warning = screen.Label()
	}
	switch {
	case screen.Flagged:
		headline := theme.Bad.Render("⚑ flagged as an injection" + score)
		if step.Cleared {
			headline = "flagged" + score + ", and cleared by you"
		}
		s.say(theme.Left, "left", headline, warning)
		s.quote(Excerpt(screen.Passage, 4, s.width-actorWidth))
	case screen.Error != "":
		s.say(theme.Left, "left", theme.Warn.Render("could not screen the output"), cmp.Or(screen.Error, warning))
	default:
		s.say(theme.Left, "left", theme.Muted.Render("finds no injection"+score), warning)
	}
}

// opening is what a run started from: the notes that it was given, and its plan.
func opening(theme *themes.Theme, run *core.Record, width int) []string {
	s := &sheet{theme: theme, width: width}
	for _, note := range run.Notes {
		score := ""
		if note.P > 0 {
			score = fmt.Sprintf(" %.2f", note.P)
		}
		s.say(theme.Left, "note", safetext.Line(note.Text)+theme.Muted.Render(score))
	}
	if outlook := firstOutlook(run); outlook.Situation != "" {
		s.say(theme.Right, "plan", safetext.Line(outlook.Situation))
		for i, item := range outlook.Plan {
			s.quote(cells.Hang(fmt.Sprint(i+1, ". "), safetext.Line(item), width-actorWidth))
		}
	}
	return s.lines
}

func firstOutlook(run *core.Record) core.Outlook {
	if len(run.Steps) > 0 {
		return run.Steps[0].Outlook
	}
	return run.Outlook
}

// closing is the answer's check, and how the run ended.
func closing(theme *themes.Theme, run *core.Record, width int) []string {
	if run.Text() == "" {
		return nil
	}
	s := &sheet{theme: theme, width: width}
	s.add(theme.Strong.Render("Answer"))
	if len(run.Steps) == 0 {
		s.say(theme.Right, "right", "answers at once: no action needed")
	} else {
		s.say(theme.Right, "right", "answers")
	}
	if check := run.Check; check != nil && len(check.Claims) > 0 {
		s.say(theme.Left, "left", "checks "+Count(len(check.Claims), "claim")+theme.Muted.Render(" · "+safetext.Line(check.Label())))
		for _, claim := range check.Claims {
			const barWidth = 9
			style, mark := theme.Good, "✓"
			if !claim.Holds {
				style, mark = theme.Bad, "✗"
			}
			reading := fmt.Sprintf("  %s %.2f %s ", meter.Bar(theme, style, claim.P, barWidth, core.DoubtThreshold), claim.P, style.Render(mark))
			s.add(cells.Clip(reading+theme.Muted.Render(safetext.Line(claim.Text)), width))
		}
	}
	if run.Answer != nil && run.Answer.Corrected {
		s.say(theme.Right, "right", "corrects the answer")
	}
	return s.lines
}
