package tui

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/tools"
	"github.com/hemi/hemi/tui/internal/attach"
	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/internal/panel"
	"github.com/hemi/hemi/tui/safetext"
)

// This file has the commands that set what the agent works under.

// none, as an argument, removes a policy or a context.
const none = "none"

func (s *session) setPolicy(arg string) (reply, error) {
	for _, starter := range tools.StarterPolicies() {
		if strings.EqualFold(arg, starter.Name) {
			arg = starter.Text
		}
	}
	r, err := s.changeSetup("policy", arg, func(setup *conversation.Setup) *string { return &setup.Policy })
	if err == nil && arg != "" && s.demo == nil {
		s.setup.Policy = s.conversation.Setup().Policy
	}
	return r, err
}

func (s *session) setContext(arg string) (reply, error) {
	return s.changeSetup("context", arg, func(setup *conversation.Setup) *string { return &setup.Context })
}

// changeSetup shows a field of the setup or, given text, @FILE or none, changes it.
func (s *session) changeSetup(name, arg string, field func(*conversation.Setup) *string) (r reply, err error) {
	setup := s.conversation.Setup()
	value := field(&setup)
	switch path, isFile := strings.CutPrefix(arg, "@"); {
	case arg == "" && *value == "":
		return reply{text: "There is no " + name + ". /" + name + " TEXT or /" + name + " @FILE sets one."}, nil
	case arg == "":
		return reply{text: "The " + name + ": " + *value + "\n/" + name + " none removes it."}, nil
	case strings.EqualFold(arg, none), strings.EqualFold(arg, "clear"):
		*value, r.text = "", "The "+name+" is removed."
	default:
		*value, r.text = arg, "The "+name+" is set, from the next message on."
		if isFile {
			doc, err := s.place().Text(path, core.MaxMessageBytes)
			if err != nil {
				return reply{}, err
			}
			*value = doc.Text
			if doc.Doubt != "" {
				r.text += "\n" + attach.DoubtNotice(path, doc.Doubt)
			}
		}
	}
	return r, s.conversation.SetSetup(s.ctx, setup)
}

func (a *app) openPolicy(string) tea.Cmd {
	const write = "write"
	current := a.conversation.Setup().Policy
	rows := []panel.Row{{ID: write, Label: "Write my own", Detail: "or change the present one"}}
	for _, starter := range tools.StarterPolicies() {
		rows = append(rows, panel.Row{ID: starter.Name, Label: starter.Name, Detail: starter.Summary, Help: starter.Text})
	}
	rows = append(rows, panel.Row{ID: none, Label: "No policy", Detail: "the left is asked for no permits"})
	const mostShown = 400
	a.panels.Open(&panel.Menu{
		Title: "Policy", Intro: "Now: " + cmp.Or(cells.Clip(safetext.Line(current), mostShown), "there is no policy."), Rows: panel.Static(rows...), Fixed: true, Verb: "use",
		Pick: func(row panel.Row) tea.Cmd {
			if row.ID != write {
				return a.apply(a.setPolicy(row.ID))
			}
			a.giveBack(plainInput("/policy " + current))
			return nil
		},
	})
	return nil
}

func (s *session) autonomyRows() []panel.Row {
	return []panel.Row{
		{ID: string(core.AutonomyAsk), Label: "ask", Detail: "every change needs you, or a rule"},
		{
			ID: string(core.AutonomyPolicy), Label: "policy", Detail: "the left signs for routine changes that the policy allows",
			Help: "It takes a policy and a real decision model. Commands run in the sandbox, and what is destructive still needs you.",
		},
	}
}

func (s *session) setAutonomy(level string) (reply, error) {
	if level != "" {
		if err := s.override("HARNESS_AUTONOMY", level); err != nil {
			return reply{}, err
		}
	}
	text := "Autonomy is " + s.settings.Harness.Autonomy + "."
	if s.settings.Harness.Autonomy == string(core.AutonomyPolicy) && s.conversation.Setup().Policy == "" {
		text += " It takes effect once there is a policy: /policy offers some."
	}
	return reply{text: text}, nil
}

func (a *app) openAutonomy(string) tea.Cmd {
	menu := &panel.Menu{
		Title: "Autonomy", Rows: panel.Static(a.autonomyRows()...), Fixed: true, Verb: "use until hemi quits",
		Pick: func(row panel.Row) tea.Cmd { return a.apply(a.setAutonomy(row.ID)) },
	}
	menu.Select(a.settings.Harness.Autonomy)
	a.panels.Open(menu)
	return nil
}
