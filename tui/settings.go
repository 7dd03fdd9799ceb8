package tui

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/tui/internal/panel"
)

// set lists the settings or, given NAME=VALUE, saves one.
func (s *session) set(arg string) (reply, error) {
	if arg == "" {
		var rows []panel.Row
		for _, v := range settings.Variables() {
			row := s.settingRow(v.Label, v.Name)
			row.Label = v.Name
			rows = append(rows, row)
		}
		return reply{text: listRows(rows) + "\n/settings NAME=VALUE saves one."}, nil
	}
	name, value, found := strings.Cut(arg, "=")
	if !found {
		return reply{}, errors.New("write it as /settings NAME=VALUE; an empty value removes it")
	}
	name = strings.ToUpper(strings.TrimSpace(name))
	warning, err := s.save(map[string]string{name: strings.TrimSpace(value)})
	return reply{text: cmp.Or(warning, name+" is saved.")}, err
}

// mayHoldKey reports whether a line sets a setting, and so must not be stored or shown again.
func mayHoldKey(line string) bool {
	name, arg, isCommand := parseCommand(line)
	return isCommand && name == "settings" && arg != ""
}

// beforeKey is text up to the first line that may hold a key.
func beforeKey(text string) string {
	start := 0
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "/") && mayHoldKey(text[start:]) {
			return strings.TrimSuffix(text[:start], "\n")
		}
		start += len(line)
	}
	return text
}

func (s *session) settingRow(label, name string) panel.Row {
	variable, _ := settings.Find(name)
	value := s.settings.Value(name)
	row := panel.Row{
		ID: name, Label: label, Detail: cmp.Or(value.Text, variable.Default, "–"),
		Help: name + ". " + strings.ReplaceAll(variable.Help, "`", ""),
	}
	if variable.Kind == settings.KindKey && value.Text != "" {
		row.Detail = "••••••••"
	}
	switch value.Source.Origin {
	case settings.FromEnvironment:
		row.Badge = "set by the shell"
	case settings.FromProjectFile:
		row.Badge = "set by " + filepath.Base(value.Source.Name)
	case settings.FromFlag:
		row.Badge = "set by " + value.Source.Name
	case settings.FromSession:
		row.Badge = "until hemi quits"
	}
	return row
}

// settingsScreen lists the two hemispheres and the gate first, and then every other setting.
type settingsScreen struct {
	*app
	menu *panel.Menu
	// tests holds the outcome of each hemisphere's test call, by its name.
	tests map[string]panel.Row
}

func (a *app) openSettings(string) tea.Cmd {
	screen := &settingsScreen{app: a, tests: map[string]panel.Row{}}
	screen.menu = &panel.Menu{Title: "Settings", Rows: panel.Filter(screen.rows), Pick: screen.pick, Verb: "change", Stays: true}
	a.panels.Open(screen.menu)
	return nil
}

func (s *settingsScreen) rows() (rows []panel.Row) {
	for _, h := range hemispheres() {
		test := cmp.Or(s.tests[h.name], panel.Row{Detail: "makes one small real call"})
		test.ID, test.Label = h.name, h.name+" test"
		rows = append(rows,
			s.settingRow(h.name+" provider", h.variable("PROVIDER")), s.settingRow(h.name+" model", h.variable("MODEL")),
			s.settingRow(h.name+" endpoint", h.variable("BASE_URL")), s.settingRow(h.name+" key", h.keyVariable(s.settings)), test)
	}
	variables := settings.Variables()
	slices.SortStableFunc(variables, func(a, b settings.Variable) int { return cmp.Compare(rank(a), rank(b)) })
	for _, v := range variables {
		if slices.ContainsFunc(rows, func(row panel.Row) bool { return row.ID == v.Name }) {
			continue
		}
		for _, h := range hemispheres() {
			if strings.HasPrefix(v.Name, h.variable("")) {
				v.Label = h.name + " " + strings.ToLower(v.Label)
			}
		}
		rows = append(rows, s.settingRow(v.Label, v.Name))
	}
	return rows
}

// rank puts the harness's settings before the finer points of each provider.
func rank(v settings.Variable) int {
	if strings.HasPrefix(v.Name, "HARNESS_") {
		return 0
	}
	return 1
}

func (s *settingsScreen) pick(row panel.Row) tea.Cmd {
	for _, h := range hemispheres() {
		wizard := &wizard{app: s.app, hemisphere: h, changes: map[string]string{}, saved: s.changed}
		switch row.ID {
		case h.name:
			return s.test(h)
		case h.variable("PROVIDER"):
			return wizard.askProvider()
		case h.variable("MODEL"):
			return wizard.askModel()
		}
	}
	variable, _ := settings.Find(row.ID)
	if variable.Name == "HEMI_THEME" {
		s.panels.Close(s.menu)
		return s.openThemes("")
	}
	choices := variable.Choices
	if variable.Kind == settings.KindToggle {
		choices = []string{"true", "false"}
	}
	if len(choices) == 0 || variable.Kind == settings.KindList {
		s.askValue(row, variable)
		return nil
	}
	var rows []panel.Row
	for _, choice := range choices {
		rows = append(rows, panel.Row{ID: choice, Label: choice})
	}
	menu := &panel.Menu{Title: row.Label, Intro: row.Help, Rows: panel.Static(rows...), Fixed: true, Verb: "save", Pick: func(choice panel.Row) tea.Cmd {
		s.report(s.store(row.ID, choice.ID))
		return nil
	}}
	menu.Select(row.Detail)
	s.panels.Open(menu)
	return nil
}

func (s *settingsScreen) askValue(row panel.Row, variable settings.Variable) {
	prompt := &panel.Prompt{Title: row.Label, Intro: row.Help}
	// What is shown of a value may be masked, and must not be saved in its place.
	shown := s.settings.Value(row.ID).Text
	if variable.Kind == settings.KindKey {
		shown, prompt.Field.Masked, prompt.Field.Placeholder = "", true, "Paste it here; a single - removes it"
	}
	prompt.Field.SetText(shown)
	shown = prompt.Field.Text()
	prompt.Submit = func(value string) (tea.Cmd, error) {
		if value == shown {
			return nil, nil
		}
		if variable.Kind == settings.KindKey && value == "-" {
			value = ""
		}
		return nil, s.store(row.ID, value)
	}
	s.panels.Open(prompt)
}

func (s *settingsScreen) store(name, value string) error {
	warning, err := s.save(map[string]string{name: value})
	if err == nil {
		s.say(cmp.Or(warning, "Saved in "+s.settings.Paths.UserFile))
		s.changed()
	}
	return err
}

func (s *settingsScreen) changed() {
	clear(s.tests)
	s.menu.Reload()
}

func (s *settingsScreen) test(h hemisphere) tea.Cmd {
	show := func(row panel.Row) {
		s.tests[h.name] = row
		s.menu.Reload()
	}
	show(panel.Row{Detail: "calling…"})
	return s.probe(h, func(outcome string, err error) {
		if err != nil {
			show(panel.Row{Detail: "✗ " + err.Error(), Badge: "failed", Help: err.Error()})
		} else {
			show(panel.Row{Detail: "✓ " + outcome})
		}
	})
}
