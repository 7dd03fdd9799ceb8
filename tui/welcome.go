package tui

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/internal/panel"
	"github.com/hemi/hemi/tui/safetext"
)

// welcome is what stands in an empty conversation. Without a model it is a list of ways to begin.
type welcome struct {
	offers   []providers.Offer
	selected int
}

// beginning is one of those ways.
type beginning struct {
	panel.Row
	take func() tea.Cmd
}

// discover looks for keys and local servers in the background, if there is no model yet.
func (a *app) discover() tea.Cmd {
	if a.offline == nil {
		return nil
	}
	ctx, s := a.ctx, a.settings
	return func() tea.Msg {
		offers := providers.Discover(ctx, s)
		return followUp(func() tea.Cmd {
			a.welcome.offers = offers
			a.welcome.selected %= len(a.beginnings())
			return nil
		})
	}
}

// beginnings puts what was found last, so that its arrival never moves the selection.
func (a *app) beginnings() (all []beginning) {
	const byHand = "Or set RIGHT_PROVIDER, RIGHT_MODEL and a key in the environment."
	connect := func() *wizard { return &wizard{app: a, hemisphere: rightHemisphere(), changes: map[string]string{}} }
	for _, demo := range a.opts.Demos {
		all = append(all, beginning{panel.Row{Label: "Play the " + demo.Name + " demo", Detail: "scripted, offline", Help: demo.Title + "."}, func() tea.Cmd { return a.apply(a.playDemo(demo.Name)) }})
	}
	all = append(all, beginning{panel.Row{Label: "Connect a model", Detail: "a key, or a local server", Help: byHand}, connect().askProvider})
	for _, offer := range a.welcome.offers {
		if offer.Right == nil {
			continue
		}
		row := panel.Row{Label: "Use " + offer.Provider, Detail: "found " + offer.Found, Help: strings.Join(offer.ChatModels, ", ")}
		all = append(all, beginning{row, func() tea.Cmd {
			w := connect()
			maps.Copy(w.changes, offer.Left)
			maps.Copy(w.changes, offer.Right)
			if len(offer.ChatModels) == 1 {
				return w.finish()
			}
			return w.askModel()
		}})
	}
	return all
}

func (a *app) choosingWelcome() bool {
	return a.offline != nil && a.transcript.Last() == nil && a.composer.Empty()
}

func (a *app) pressWelcome(key string) (cmd tea.Cmd, handled bool) {
	if !a.choosingWelcome() {
		return nil, false
	}
	all, selected := a.beginnings(), &a.welcome.selected
	switch key {
	case "up":
		*selected = (*selected + len(all) - 1) % len(all)
	case "down":
		*selected = (*selected + 1) % len(all)
	case "enter":
		a.notes = nil
		return all[*selected].take(), true
	default:
		return nil, false
	}
	return nil, true
}

// folderName is the working folder, with ~ for the home folder.
func (a *app) folderName() string {
	paths := a.settings.Paths
	if within, err := filepath.Rel(paths.Home, paths.WorkDir); err == nil && filepath.IsLocal(within) {
		return safetext.Line(filepath.Join("~", within))
	}
	return safetext.Line(paths.WorkDir)
}

func wordmark(theme *themes.Theme) string {
	return theme.Left.Bold(true).Render("he") + theme.Right.Bold(true).Render("mi")
}

// emblem is two hemispheres, with the gate between them.
func emblem(theme *themes.Theme) (lines []string) {
	left := []string{"  ▄▄██", "▄█████", "██████", "▀█████", "  ▀▀██"}
	right := []string{"██▄▄  ", "█████▄", "██████", "█████▀", "██▀▀  "}
	for i := range left {
		lines = append(lines, theme.Left.Render(left[i])+"  "+theme.Right.Render(right[i]))
	}
	return lines
}

func (a *app) welcomeLines(width, height int) []string {
	theme, column := a.theme, min(width, 76)
	centred := func(lines ...string) []string {
		for i, line := range lines {
			lines[i] = cells.Centre(line, width)
		}
		return lines
	}
	lines := centred(slices.Concat([]string{wordmark(theme)},
		cells.Paint(theme.Muted, "One model proposes, another weighs, and a gate that you can read decides.", width), []string{""})...)
	if a.panels.Top() == nil {
		lines = append(lines, a.welcomeChoices(column, width)...)
	}
	if art := centred(append(emblem(theme), "")...); len(lines)+len(art)+2 <= height {
		lines = slices.Concat(art, lines)
	}
	if len(lines) > height { // the choices matter most
		return lines[len(lines)-height:]
	}
	return cells.Fill(slices.Concat(make([]string, (height-len(lines))/2), lines), height)
}

func (a *app) welcomeChoices(column, width int) (lines []string) {
	rows, selected := []panel.Row{
		{Label: "/policy", Detail: "say what may be done without you"},
		{Label: "/resume", Detail: "pick up an earlier conversation"},
		{Label: "/demo", Detail: "watch the gate at work"},
	}, -1
	if a.offline != nil {
		rows = nil
		for _, b := range a.beginnings() {
			rows = append(rows, b.Row)
		}
		if a.composer.Empty() {
			selected = a.welcome.selected
		}
	}
	widest := 0
	for _, line := range panel.Rows(a.theme, rows, selected, column) {
		line = strings.TrimRight(line, " ")
		lines, widest = append(lines, line), max(widest, cells.Width(line))
	}
	lines = cells.Indent(cells.Spaces((width-widest)/2-1), lines)
	if a.offline == nil {
		return append(lines, "", cells.Centre(a.theme.Muted.Render(cells.Clip("Working in "+a.folderName(), column)), width))
	}
	const helpWidth, helpLines = 52, 2 // always as many lines, so that nothing jumps
	help := cells.Fill(cells.Paint(a.theme.Muted, safetext.Line(rows[a.welcome.selected].Help), min(column, helpWidth)), helpLines)
	if a.settings.Right.Model != "" {
		help = cells.Paint(a.theme.Warn, sentence(safetext.Line(a.offline.Error())), column)
	}
	lines = append(lines, "")
	for _, line := range help {
		lines = append(lines, cells.Centre(line, width))
	}
	return lines
}
