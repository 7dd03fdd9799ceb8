package trace

import (
	"fmt"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/safetext"
)

// Inspect shows exactly what the left was shown at a step and what it answered, and the action's
// whole result. The number after the last step stands for the check of the answer.
func Inspect(theme *themes.Theme, run *core.Record, number, width int) []string {
	s := &sheet{theme: theme, width: width}
	if number > len(run.Steps) {
		s.inspectCheck(run)
	} else {
		s.inspectStep(run.Steps[number-1])
	}
	return s.lines
}

func (s *sheet) section(title string) {
	if len(s.lines) > 0 {
		s.add("")
	}
	s.add(s.theme.Accent.Bold(true).Render(title))
}

func (s *sheet) verbatim(text string) {
	s.add(cells.Indent(s.theme.Border.Render("│ "), cells.Wrap(safetext.Reveal(strings.TrimRight(text, "\n")), s.width-2))...)
}

func (s *sheet) inspectStep(step core.Step) {
	if d := step.Decision; d != nil {
		s.query(d.Asked, d.Provenance, func(q core.Question) string { return decided(d, q) })
		for _, p := range d.Parameters {
			s.add(cells.Paint(s.theme.Left, safetext.Line(fmt.Sprintf("→ %s=%s %.2f", p.Name, p.Pick, p.P)), s.width)...)
		}
		if len(d.Shortened) > 0 {
			s.add(cells.Paint(s.theme.Warn, "Shortened to fit: "+safetext.Line(strings.Join(d.Shortened, ", ")), s.width)...)
		}
		if d.Error != "" {
			s.add(cells.Paint(s.theme.Bad, "✗ "+safetext.Line(d.Error), s.width)...)
		}
	}
	if step.Verification != nil {
		s.section("Verifying failed")
		s.verbatim(safetext.Strip(step.Verification.Output))
	}
	if fault := step.Fault; fault != nil {
		s.section("The call")
		s.verbatim(fault.Tool + " " + string(fault.Arguments))
		s.section("Why it was sent back")
		s.verbatim(safetext.Strip(fault.Problem + "\n" + fault.Excerpt))
	}
	if act := step.Act; act != nil {
		s.section("The action's result")
		s.verbatim(safetext.Strip(strings.TrimSpace(act.Error + "\n" + act.Result)))
	}
	if step.Screen != nil && step.Screen.Flagged {
		s.section("The flagged passage")
		s.verbatim(step.Screen.Passage)
	}
	for _, inner := range step.Inner {
		s.section(fmt.Sprintf("Step %d.%d", step.Number, inner.Number))
		nested := &sheet{theme: s.theme, width: s.width - 2}
		nested.inspectStep(inner)
		s.add(cells.Indent(s.theme.Border.Render("┆ "), nested.lines)...)
	}
	if len(s.lines) == 0 {
		s.add("The left has not read this step.")
	}
}

func decided(d *core.Decision, q core.Question) string {
	option, isPermit := strings.CutPrefix(q.ID, core.QuestionPermit)
	switch {
	case d.Error != "":
		return "no answer"
	case isPermit:
		return fmt.Sprintf("yes %.2f", d.Permits[option])
	case q.ID == core.QuestionFit:
		return fmt.Sprintf("yes %.2f", d.Fit)
	}
	shares := make([]string, len(q.Choices))
	for i, choice := range q.Choices {
		p, read := d.Probabilities[choice.Label]
		if !read { // an errand's parameter
			return ""
		}
		shares[i] = fmt.Sprintf("%s %.2f", choice.Label, p)
	}
	return strings.Join(shares, " · ")
}

func (s *sheet) inspectCheck(run *core.Record) {
	check := run.Check
	if check == nil || len(check.Claims) == 0 {
		s.add("The left was asked nothing about this answer.")
		return
	}
	answers := map[string]string{}
	for i, claim := range check.Claims {
		answers[fmt.Sprint(core.QuestionClaim, i+1)] = fmt.Sprintf("yes %.2f", claim.P)
	}
	s.query(check.Asked, check.Provenance, func(q core.Question) string { return answers[q.ID] })
	if run.Answer != nil && run.Answer.Corrected {
		s.section("The draft, before it was corrected")
		s.verbatim(run.Draft)
	}
}

func (s *sheet) query(asked core.Query, by core.Provenance, answer func(core.Question) string) {
	theme := s.theme
	s.section("What the left was shown")
	for _, field := range asked.State {
		s.add(theme.Strong.Render(safetext.Line(field.Name)))
		s.verbatim(field.Text)
	}
	s.section("What it was asked, and answered")
	s.add(cells.Paint(theme.Muted, safetext.Line(byline(by)), s.width)...)
	for _, q := range asked.Questions {
		s.add("", theme.Strong.Render(safetext.Line(q.ID)))
		s.verbatim(q.Instructions)
		for _, choice := range q.Choices {
			s.verbatim(choice.Label + ": " + choice.Description)
		}
		if q.Yes != "" {
			s.verbatim("yes: " + q.Yes + "\nno: " + q.No)
		}
		if text := safetext.Line(answer(q)); text != "" {
			s.add(cells.Hang(theme.Left.Render("→ "), theme.Left.Render(text), s.width)...)
		}
	}
}
