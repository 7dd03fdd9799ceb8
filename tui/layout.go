package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/internal/panel"
	"github.com/hemi/hemi/tui/internal/signoff"
	"github.com/hemi/hemi/tui/internal/trace"
	"github.com/hemi/hemi/tui/internal/transcript"
	"github.com/hemi/hemi/tui/safetext"
)

const (
	// From wideScreen columns the trace stands beside the chat, and starts open.
	wideScreen = 100
	// Longer lines are hard to read.
	maxTextWidth        = 110
	minWidth, minHeight = 40, 12
)

// block is some lines of the screen, and the cursor if it is among them.
type block struct {
	lines  []string
	cursor *tea.Cursor
}

// stack puts blocks one under another.
func stack(blocks ...block) (whole block) {
	for _, b := range blocks {
		if b.cursor != nil {
			whole.cursor = b.cursor
			whole.cursor.Y += len(whole.lines)
		}
		whole.lines = append(whole.lines, b.lines...)
	}
	return whole
}

func text(lines ...string) block { return block{lines: lines} }

func (a *app) View() tea.View {
	screen := a.screen()
	view := tea.View{Content: strings.Join(screen.lines, "\n"), Cursor: screen.cursor, AltScreen: true, ReportFocus: true}
	view.WindowTitle = strings.TrimSuffix("hemi · "+safetext.Line(a.title), " · ")
	if a.settings.Screen.Mouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	if !a.automatic && a.terminal.profile >= colorprofile.ANSI256 {
		view.BackgroundColor, view.ForegroundColor = a.theme.Palette.Background, a.theme.Palette.Text
	}
	return view
}

// tooSmall is false until the size is known, so that keys typed ahead are kept.
func (a *app) tooSmall() bool { return a.width > 0 && (a.width < minWidth || a.height < minHeight) }

// screen lays out the status line, the body, and under it either a panel or the composer.
func (a *app) screen() block {
	if a.width == 0 || a.terminal.profile == colorprofile.Unknown {
		return block{}
	}
	if a.tooSmall() {
		return text(cells.Wrap(fmt.Sprintf("hemi needs a window of at least %d by %d.", minWidth, minHeight), a.width)...)
	}
	width := a.width - 2 // a margin on each side
	foot, hints := a.foot(width)
	hintLine := panel.Hints(a.theme, hints, width)
	if a.quitting != nil {
		hintLine = a.theme.Warn.Render("Press " + a.quitting.key + " again to quit.")
	}
	screen := stack(text(a.statusLine(width)), a.body(width, max(a.height-len(foot.lines)-2, 0)), foot, text(hintLine))
	screen.lines = cells.Indent(" ", screen.lines)
	screen.lines[0] = cells.Shade(screen.lines[0]+" ", a.theme.Surface)
	if screen.cursor != nil {
		screen.cursor.X++
	}
	return screen
}

func (a *app) foot(width int) (block, []panel.Hint) {
	notes := a.noteLines(width)
	notes = notes[max(len(notes)-a.height/3, 0):]
	if top := a.panels.Top(); top != nil {
		const chrome = 4 // the status line, the hints and the frame
		v := top.View(a.theme, width-4, a.height-chrome-len(notes))
		box := stack(text(notes...), framed(a.theme, v, width, a.height-chrome-len(notes)))
		switch spare := a.height - 2 - len(box.lines); {
		case spare > 0 && v.Alone:
			box = stack(text(make([]string, spare/2)...), box, text(make([]string, spare-spare/2)...))
		case spare > 0:
			box = stack(text(""), box)
		}
		return box, v.Hints
	}
	a.composer.SetWidth(width - 2)
	a.composer.SetPlaceholder(a.placeholder())
	prompt := a.theme.Accent.Render("❯ ")
	if a.focus != onComposer {
		prompt = a.theme.Border.Render("❯ ")
	}
	entry := text(cells.Prefix(prompt, "  ", a.composer.View())...)
	switch a.focus {
	case onComposer:
		entry.cursor = a.composer.Cursor()
		entry.cursor.X += 2
	case onSearch:
		line, cursor := a.finder.field.View(a.theme, a.theme.Accent.Render("search ❯ "), width, 0)
		entry = block{[]string{line}, cursor}
	}
	return stack(text(notes...), text(a.divider(width)), text(a.completionLines(width, a.height/3)...), entry), a.hints()
}

// framed draws a panel's box, with at most height lines inside.
func framed(theme *themes.Theme, v panel.View, width, height int) block {
	if v.Cursor != nil {
		v.Cursor.X, v.Cursor.Y = v.Cursor.X+2, v.Cursor.Y+1
	}
	lines := v.Lines[:min(len(v.Lines), max(height, 0))]
	return block{cells.Box(theme.Border, theme.Accent.Bold(true).Render(v.Title), theme.Muted.Render(v.Note), lines, width), v.Cursor}
}

func (a *app) placeholder() string {
	switch {
	case a.dialog != nil:
		return "A new message withdraws the sign-off"
	case a.feed != nil:
		return "Queue a message"
	case a.demo != nil:
		return "This is a scripted demo: /new leaves it"
	}
	return "Message hemi, @ to attach, / for commands"
}

// divider is the line above the composer, which carries whatever must not be forgotten.
func (a *app) divider(width int) string {
	var labels []string
	if a.dialog != nil && !a.dialogShown() {
		labels = append(labels, a.theme.Warn.Render("● a sign-off is waiting"))
	}
	if a.focus == onSearch && a.finder.note != "" {
		labels = append(labels, a.theme.Warn.Render(a.finder.note))
	}
	if !a.transcript.Following() && a.focus != onTrace {
		labels = append(labels, a.theme.Muted.Render("↓ more below"))
	}
	return a.rule(strings.Join(labels, " · "), width)
}

func (a *app) rule(label string, width int) string {
	if label == "" {
		return a.theme.Border.Render(strings.Repeat("─", width))
	}
	label = cells.Clip(label, width-4)
	return a.theme.Border.Render("── ") + label + a.theme.Border.Render(" "+strings.Repeat("─", width-4-cells.Width(label)))
}

func (a *app) traceWidth() int { return min(max(a.width*2/5, 44), 64) }

// body is the chat with any sign-off under it, and the trace beside or between them.
func (a *app) body(width, height int) block {
	const sliver = 6
	switch {
	case a.panels.Top() != nil && height < sliver:
		return text(make([]string, height)...)
	case a.transcript.Last() == nil:
		return text(a.welcomeLines(width, height)...)
	}
	beside := a.traceOpen() && a.width >= wideScreen
	if beside {
		width -= a.traceWidth() + 2
	}
	var dialog block
	if a.dialogShown() {
		const leastGlimpsed, mostGlimpsed = 1, 3 // lines of the chat that show, if the dialog can spare them
		glimpse := min(max(height-signoff.MinHeight, 0), mostGlimpsed)
		if spare := height - a.dialog.Height(a.theme, min(width, maxTextWidth)); spare >= leastGlimpsed && a.transcript.Following() {
			glimpse = min(glimpse, spare)
		}
		dialog.lines, dialog.cursor = a.dialog.View(a.theme, a.focus == onDialog, min(width, maxTextWidth), height-glimpse)
		if len(dialog.lines) < height-glimpse {
			dialog = stack(text(""), dialog)
		}
		dialog.lines = dialog.lines[:min(len(dialog.lines), height)]
	}
	room := height - len(dialog.lines)
	var between block
	if a.traceOpen() && !beside && room > 2 {
		traceHeight := room - max(room/4, 1)
		if a.focus == onTrace {
			traceHeight = room - max(room/8, 1)
		}
		between = text(slices.Concat([]string{a.rule(a.traceTitle(), width)}, a.traceLines(width, traceHeight-1))...)
		room -= traceHeight
	}
	a.transcript.Arrange(a.look(width), room)
	body := stack(text(a.transcript.View()...), between, dialog)
	if beside && height > 2 {
		side := slices.Concat([]string{"", "  " + a.rule(a.traceTitle(), a.traceWidth()-2)}, a.traceLines(a.traceWidth(), height-2))
		body.lines = cells.Beside(body.lines, width, a.theme.Border.Render(" │"), side)
	}
	return body
}

func (a *app) look(width int) transcript.Look {
	return transcript.Look{Theme: a.theme, Width: min(width, maxTextWidth), Reasoning: a.reasoning, Still: !a.settings.Screen.Animation}
}

func (a *app) traceTitle() string {
	total := a.transcript.Len()
	title := a.theme.Muted.Render(fmt.Sprintf("Trace · run %d of %d · ctrl+o to explore", total-a.trace.back, total))
	if a.focus == onTrace {
		title = a.theme.Accent.Bold(true).Render("Trace") + a.theme.Muted.Render(fmt.Sprintf(" · run %d of %d", total-a.trace.back, total))
	}
	return title
}

func (a *app) traceLines(width, height int) []string {
	run := a.tracedRun()
	return a.trace.View(trace.Scene{Theme: a.theme, Width: width, Run: &run.Record, Running: run.Running, Selected: a.trace.step, Trial: a.trace.trial}, height)
}
