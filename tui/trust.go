package tui

import (
	"context"
	"io"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/internal/panel"
	"github.com/hemi/hemi/tui/safetext"
)

// AskTrust shows what a project's .env would set, and asks whether to use it. It records nothing.
// If the user leaves with ctrl+c, the error is [context.Canceled].
func AskTrust(ctx context.Context, in io.Reader, out io.Writer, file *settings.ProjectFile) (trusted bool, err error) {
	q := &trustQuestion{file: file}
	q.theme = themes.New(themes.Default(true), q.terminal.profile)
	q.values = panel.Pager{Content: q.describe}
	q.choice = panel.Menu{
		Title: "Trust this file?", Fixed: true, Verb: "choose",
		Rows: panel.Static(
			panel.Row{Label: "Go on without it", Detail: "hemi asks again next time"},
			panel.Row{ID: "trust", Label: "Trust it", Detail: "until its settings change"},
		),
		Pick: func(row panel.Row) tea.Cmd {
			trusted = row.ID != ""
			return nil
		},
	}
	if err := show(ctx, q, in, out); err != nil {
		return false, err
	}
	if q.cancelled {
		return false, context.Canceled
	}
	return trusted, nil
}

// trustQuestion is a model of its own, because it is asked before there are settings to run the app with.
type trustQuestion struct {
	file          *settings.ProjectFile
	width, height int
	terminal      terminal
	theme         *themes.Theme
	values        panel.Pager
	choice        panel.Menu
	cancelled     bool
}

func (q *trustQuestion) describe(theme *themes.Theme, width int) []string {
	opening := " has settings for hemi."
	if q.file.Changed {
		opening = " has changed since you trusted it."
	}
	lines := cells.Wrap(theme.Strong.Render(safetext.Line(q.file.Path))+opening+
		" Such a file can send your keys and messages elsewhere, or start programs. It would set:", width)
	lines = append(lines, "")
	for _, value := range q.file.Values {
		lines = append(lines, cells.Indent("  ", cells.Break(theme.Accent.Render(safetext.Line(value.Name))+"="+safetext.Reveal(value.Text), width-2))...)
	}
	for _, path := range q.file.Files {
		lines = append(append(lines, ""), cells.Paint(theme.Warn, "It also brings in "+safetext.Reveal(path), width)...)
	}
	return lines
}

func (q *trustQuestion) Init() tea.Cmd { return tea.RequestBackgroundColor }

func (q *trustQuestion) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		q.width, q.height = msg.Width, msg.Height
	case tea.ColorProfileMsg:
		q.terminal.profile = msg.Profile
	case tea.BackgroundColorMsg:
		q.terminal.light = !msg.IsDark()
	case tea.KeyPressMsg:
		q.cancelled = msg.String() == "ctrl+c"
		if strings.HasPrefix(msg.String(), "pg") {
			q.values.Update(msg)
		} else if _, done := q.choice.Update(msg); done || q.cancelled {
			return q, tea.Quit
		}
	}
	q.theme = themes.New(themes.Default(!q.terminal.light), q.terminal.profile)
	return q, nil
}

func (q *trustQuestion) View() tea.View {
	const chrome = 9
	width := max(min(q.width-2, maxTextWidth), minWidth-2)
	values := q.values.View(q.theme, width, max(q.height-chrome, 1))
	if values.Note != "" {
		values.Note += " · pgdown shows more"
	}
	choice := q.choice.View(q.theme, width-4, 2)
	screen := stack(
		text(wordmark(q.theme), ""), text(values.Lines...), text(q.theme.Warn.Render(values.Note)),
		framed(q.theme, choice, width, 2), text(panel.Hints(q.theme, choice.Hints, width)),
	)
	return tea.View{Content: strings.Join(cells.Indent(" ", screen.lines), "\n"), AltScreen: true}
}
