package tui

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/tools"
	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/internal/panel"
	"github.com/hemi/hemi/tui/internal/trace"
	"github.com/hemi/hemi/tui/safetext"
)

// This file has the commands about real actions: tools, rules, undoing, and flagged output.

const (
	noTools = "No tools are on. HARNESS_TOOLS in /settings turns them on."
	noRules = "There are no rules. “Always allow” in a sign-off adds one, as do --allow, --confirm and --deny."
	noFlags = "Nothing is flagged."
)

func (s *session) toolRows() (rows []panel.Row, err error) {
	box, err := s.opts.Toolbox(s.settings)
	if err != nil {
		return nil, err
	}
	for _, server := range box.Servers() {
		if server.State != tools.ServerReady {
			rows = append(rows, panel.Row{Label: server.Name + ".*", Detail: server.Problem, Badge: string(server.State), Help: server.Problem})
		}
	}
	for _, tool := range box.List() {
		row := panel.Row{Label: tool.Name, Detail: strings.ReplaceAll(string(tool.Risk), "_", " "), Help: tool.Description}
		if tool.Note != "" {
			row.Detail, row.Help = row.Detail+" (usually)", sentence(tool.Note)+".\n"+row.Help
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (s *session) listTools(string) (reply, error) {
	rows, err := s.toolRows()
	return listOr(noTools, rows), err
}

func (a *app) openTools(string) tea.Cmd {
	a.panels.Open(&panel.Menu{Title: "Tools", Empty: noTools, Rows: a.listing(a.toolRows)})
	return nil
}

func (s *session) undo(string) (reply, error) {
	box, err := s.opts.Toolbox(s.settings)
	if err != nil {
		return reply{}, err
	}
	undone, err := box.Undo(s.conversation.ID())
	return reply{text: undone.String()}, err
}

func (s *session) allowIn(folder string, rules []core.Rule) error {
	box, err := s.opts.Toolbox(s.settings)
	for i := 0; err == nil && i < len(rules); i++ {
		err = box.AddRule(tools.StoredRule{Effect: tools.Allow, Rule: rules[i], Folder: folder})
	}
	return err
}

// standingRule is a rule in force, wherever it came from.
type standingRule struct {
	text, scope string
	remove      func() error
}

func (s *session) rules() (rules []standingRule, err error) {
	add := func(effect tools.Effect, rule core.Rule, scope string, remove func() error) {
		rules = append(rules, standingRule{fmt.Sprint(effect, " ", safetext.Reveal(rule.String())), scope, remove})
	}
	for _, grant := range s.conversation.Grants() {
		add(tools.Allow, grant, "this conversation", func() error { return s.conversation.Revoke(s.ctx, grant) })
	}
	box, err := s.opts.Toolbox(s.settings)
	if err != nil {
		return rules, err
	}
	stored, err := box.StoredRules()
	for _, rule := range stored {
		scope := "this folder"
		if rule.Folder == "" {
			scope = "everywhere"
		}
		add(rule.Effect, rule.Rule, scope, func() error { return box.RemoveRule(rule) })
	}
	_ = s.settle() // without a model there are no terms, and the other rules are still listed
	flags := s.connection.Agent.Terms.Rules
	for i, effect := range []tools.Effect{tools.Allow, tools.Confirm, tools.Deny} {
		for _, rule := range [][]core.Rule{flags.Allow, flags.Confirm, flags.Deny}[i] {
			add(effect, rule, "--"+string(effect), func() error { return errors.New("a flag's rule holds until hemi is started without it") })
		}
	}
	return rules, err
}

func (s *session) ruleRows() ([]panel.Row, error) {
	rules, err := s.rules()
	rows := make([]panel.Row, len(rules))
	for i, rule := range rules {
		rows[i] = panel.Row{ID: strconv.Itoa(i + 1), Label: fmt.Sprint(i+1, ". ", rule.text), Detail: rule.scope}
	}
	return rows, err
}

func (s *session) listRules(arg string) (reply, error) {
	if number, ok := strings.CutPrefix(arg, "remove "); ok {
		return s.removeRule(strings.TrimSpace(number))
	}
	rows, err := s.ruleRows()
	return listOr(noRules, rows), err
}

func (s *session) removeRule(number string) (reply, error) {
	rules, err := s.rules()
	if err != nil {
		return reply{}, err
	}
	n, err := strconv.Atoi(number)
	if err != nil || n < 1 || n > len(rules) {
		return reply{}, fmt.Errorf("there is no rule %s; /rules numbers them", number)
	}
	return reply{text: "Removed: " + rules[n-1].text}, rules[n-1].remove()
}

func (a *app) openRules(string) tea.Cmd {
	menu := &panel.Menu{Title: "Rules", Empty: noRules, Rows: a.listing(a.ruleRows)}
	menu.Actions = []panel.Action{{Hint: panel.Hint{Key: "ctrl+x", Does: "remove"}, Do: func(row panel.Row) tea.Cmd {
		defer menu.Reload()
		return a.apply(a.removeRule(row.ID))
	}}}
	a.panels.Open(menu)
	return nil
}

// flaggedPassages draws each passage that was flagged as an injection, with nothing in it hidden.
func (s *session) flaggedPassages() (draw func(*themes.Theme, int) []string, err error) {
	steps, err := s.conversation.Flagged(s.ctx)
	if len(steps) == 0 {
		return nil, err
	}
	return func(theme *themes.Theme, width int) []string {
		lines := cells.Wrap("The left thinks that this output tries to give the assistant orders. "+
			"Until you clear the flag, changes and web requests need you.", width)
		for _, step := range steps {
			option, _ := step.Proposal.Option(step.Verdict().Option)
			heading := fmt.Sprintf("⚑ %.2f from %s", step.Screen.P, trace.Deed(option))
			lines = append(lines, "", theme.Bad.Render(cells.Clip(heading, width)))
			lines = append(lines, cells.Indent(theme.Border.Render("│ "), cells.Wrap(safetext.Reveal(strings.TrimSpace(step.Screen.Passage)), width-2))...)
		}
		return lines
	}, err
}

// flags shows the passages even as it clears them, so that none is cleared unseen.
func (s *session) flags(arg string) (reply, error) {
	draw, err := s.flaggedPassages()
	if draw == nil || err != nil {
		return reply{text: noFlags}, err
	}
	passages := plainText(draw)
	if arg != "clear" {
		return reply{text: passages + "\n\n/flags clear lifts the flag."}, nil
	}
	r, err := s.clearFlags()
	r.text = passages + "\n\n" + r.text
	return r, err
}

func (s *session) clearFlags() (reply, error) {
	if err := s.conversation.ClearFlags(s.ctx); err != nil {
		return reply{}, err
	}
	return reply{text: "The flag is cleared.", changed: true}, s.open(s.conversation, s.demo)
}

func (a *app) openFlags(string) tea.Cmd {
	draw, err := a.flaggedPassages()
	if draw == nil || err != nil {
		return a.apply(reply{text: noFlags}, err)
	}
	a.panels.Open(&panel.Pager{Title: "Flagged output", Content: draw, Keys: []panel.Key{{
		Hint: panel.Hint{Key: "ctrl+x", Does: "clear the flag"},
		Do:   func() (tea.Cmd, bool) { return a.apply(a.clearFlags()), true },
	}}})
	return nil
}
