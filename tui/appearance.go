package tui

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/panel"
)

// terminal is what has been learnt about the terminal.
type terminal struct {
	profile colorprofile.Profile
	light   bool
	blurred bool
}

// wear draws everything in the named theme from now on.
func (a *app) wear(name string) error {
	palette, err := themes.Find(name, a.themeFolder())
	if err != nil {
		return err
	}
	a.automatic = name == "" || strings.EqualFold(name, themes.Auto)
	if a.automatic {
		palette = themes.Default(!a.terminal.light)
	}
	a.themeName, a.theme = name, themes.New(palette, a.terminal.profile)
	a.composer.SetTheme(a.theme)
	return nil
}

func (s *session) themeRows() (rows []panel.Row) {
	for _, name := range themes.Names(s.themeFolder()) {
		palette, err := themes.Find(name, s.themeFolder())
		row := panel.Row{ID: name, Label: name, Detail: palette.About}
		if err != nil {
			row.Badge, row.Help = "cannot be read", err.Error()
		} else if name == themes.Auto {
			row.Detail = "follows the terminal's background"
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *session) setTheme(name string) (reply, error) {
	if name == "" {
		return reply{text: listRows(s.themeRows())}, nil
	}
	if _, err := themes.Find(name, s.themeFolder()); err != nil {
		return reply{}, err
	}
	return s.prefer("HEMI_THEME", name, "The theme is "+name+".")
}

func (s *session) toggleMouse(string) (reply, error) {
	if s.settings.Screen.Mouse {
		return s.prefer("HEMI_MOUSE", "false", "The mouse is the terminal's: select text as usual.")
	}
	return s.prefer("HEMI_MOUSE", "true", "The wheel scrolls. Hold shift to select text.")
}

// prefer saves one setting, and says so.
func (s *session) prefer(name, value, done string) (reply, error) {
	warning, err := s.save(map[string]string{name: value})
	return reply{text: strings.TrimSpace(done + " " + warning)}, err
}

func (a *app) openThemes(string) tea.Cmd {
	menu := &panel.Menu{
		Title: "Theme", Rows: panel.Static(a.themeRows()...), Verb: "keep",
		Preview: func(row panel.Row) { _ = a.wear(row.ID) }, // its row says why a theme cannot be read
		Cancel:  func() { a.report(a.wear(a.settings.Screen.Theme)) },
		Pick:    func(row panel.Row) tea.Cmd { return a.apply(a.setTheme(row.ID)) },
	}
	menu.Select(cmp.Or(a.settings.Screen.Theme, themes.Auto))
	a.panels.Open(menu)
	return nil
}
