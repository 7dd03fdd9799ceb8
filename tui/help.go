package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/internal/panel"
)

func (s *session) help(string) (reply, error) { return reply{text: listRows(commandRows())}, nil }

func (a *app) openHelp(string) tea.Cmd {
	a.panels.Open(&panel.Pager{Title: "Help", Content: helpLines})
	return nil
}

func helpLines(theme *themes.Theme, width int) (lines []string) {
	const column = 26
	entry := func(name, does string) {
		if width < 2*column {
			lines = append(append(lines, name), cells.Indent("  ", cells.Paint(theme.Muted, does, width-2))...)
		} else {
			lines = append(lines, cells.Prefix(cells.Fit(name, column), cells.Spaces(column), cells.Paint(theme.Muted, does, width-column))...)
		}
	}
	lines = append(lines, theme.Accent.Bold(true).Render("Commands"))
	for _, c := range commands() {
		entry(c.usage(), c.does)
	}
	lines = append(lines, "", theme.Accent.Bold(true).Render("Keys"))
	for _, s := range shortcuts() {
		entry(strings.Join(s.keys[:min(len(s.keys), 2)], ", "), strings.ReplaceAll(s.does, "`", ""))
	}
	entry("@path", "Attach a text file or an image")
	return lines
}
