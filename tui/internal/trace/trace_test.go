package trace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/themes"
)

var theme = themes.New(themes.Default(true), colorprofile.NoTTY)

func expect(t *testing.T, lines []string, wants ...string) {
	t.Helper()
	text := ansi.Strip(strings.Join(lines, "\n"))
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func TestClaimsNameTheirSources(t *testing.T) {
	source := &core.Source{URL: "https://a.test/basil"}
	expect(t, Claims(theme, &core.Check{Claims: []core.Claim{
		{Text: "It is a herb.", P: 0.9, Holds: true, Finding: core.FindingSupported, Source: source},
		{Text: "It likes frost.", P: 0.1, Finding: core.FindingContradicted, Source: source},
		{Text: "It is old.", P: 0.6, Holds: true, Finding: core.FindingNotFound},
	}}, 60), "✓ 0.90 It is a herb.", "supported by https://a.test/basil", "✗ 0.10 doubted", "contradicted by https://a.test/basil", "not found")
}

func TestALeftThatIsDownIsNamed(t *testing.T) {
	run := &core.Record{Steps: []core.Step{{
		Number: 1, Proposal: core.Proposal{Options: []core.Option{{ID: "send"}}},
		Decision: &core.Decision{Error: "the server is down"},
		Verdicts: []core.Verdict{{Outcome: core.OutcomeNeedsHuman, Option: "send", Reasons: []string{"there is no reading"}}},
	}}}
	expect(t, Whole(theme, run, 60), "gave no reading", "the server is down", "needs a person", "there is no reading")
	expect(t, Map(theme, run, false, 60), "no reading", "waiting for you")
}

func TestACrowdedMapKeepsTheChosenOption(t *testing.T) {
	step := core.Step{Number: 1, Decision: &core.Decision{Probabilities: map[string]float64{"option_3": 0.8}}, Verdicts: []core.Verdict{{Option: "option_0"}}}
	for i := range 16 {
		step.Proposal.Options = append(step.Proposal.Options, core.Option{ID: fmt.Sprint("option_", i)})
	}
	expect(t, Map(theme, &core.Record{Steps: []core.Step{step}}, false, 74), "option_0", "option_3", "and 12 less likely options")
}
