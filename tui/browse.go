package tui

import (
	"errors"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/panel"
	"github.com/hemi/hemi/tui/internal/trace"
	"github.com/hemi/hemi/tui/internal/transcript"
)

var errNoRun = errors.New("there is no run to show yet")

// tracePane is the trace, and the user's place in it.
type tracePane struct {
	*trace.Pane
	// toggled turns round what the terminal's width would choose: open from wideScreen columns.
	toggled bool
	// back counts runs from the newest, and step is the selected one. Both are 0 unless the pane has the keyboard.
	back, step int
	trial      trace.Trial
}

func (a *app) traceOpen() bool {
	return a.transcript.Last() != nil && (a.focus == onTrace || (a.width >= wideScreen) != a.trace.toggled)
}

func (a *app) tracedRun() *transcript.Run {
	return a.transcript.Run(a.transcript.Len() - 1 - a.trace.back)
}

// stops is how many places can be selected in a run: its steps, and its answer.
func stops(run *transcript.Run) int {
	if run.Record.Text() != "" {
		return len(run.Record.Steps) + 1
	}
	return max(len(run.Record.Steps), 1)
}

func (a *app) browseTrace(string) tea.Cmd {
	if a.transcript.Last() == nil {
		return a.apply(reply{}, errNoRun)
	}
	a.moveFocus(onTrace)
	a.trace.step = max(len(a.tracedRun().Record.Steps), 1)
	return nil
}

func (a *app) updateTrace(msg tea.Msg) tea.Cmd {
	switch key := panel.KeyName(msg); key {
	case "esc", "ctrl+o", "q":
		a.moveFocus(onComposer)
	case "up", "k":
		if a.trace.step > 1 {
			a.trace.step--
		} else if a.moveRun(-1) {
			a.trace.step = stops(a.tracedRun())
		}
	case "down", "j":
		if a.trace.step < stops(a.tracedRun()) {
			a.trace.step++
		} else {
			a.moveRun(+1)
		}
	case "[":
		a.moveRun(-1)
	case "]":
		a.moveRun(+1)
	case "left", "right", "shift+left", "shift+right":
		hundredths := map[string]int{"left": -1, "right": +1, "shift+left": -10, "shift+right": +10}[key]
		a.trace.trial.Move(&a.tracedRun().Record, hundredths)
	case "tab":
		a.trace.trial.Next()
	case "r":
		a.trace.trial = trace.Trial{}
	case "enter":
		a.inspect(a.tracedRun(), a.trace.step)
	case "m":
		return a.openMap("")
	}
	return nil
}

func (a *app) moveRun(by int) (moved bool) {
	back, n := a.trace.back-by, a.transcript.Len()
	if back < 0 || back >= n {
		return false
	}
	a.trace.back, a.trace.step = back, 1
	a.transcript.Show(n - 1 - back)
	return true
}

func (a *app) inspect(run *transcript.Run, step int) {
	title := fmt.Sprint("Step ", step)
	if step > len(run.Record.Steps) {
		title = "The answer's check"
	}
	a.panels.Open(&panel.Pager{Title: title, Content: func(theme *themes.Theme, width int) []string {
		return trace.Inspect(theme, &run.Record, step, width)
	}})
}

func (a *app) openMap(string) tea.Cmd {
	if a.transcript.Last() == nil {
		return a.apply(reply{}, errNoRun)
	}
	run := a.tracedRun()
	a.panels.Open(&panel.Pager{Title: "Map", Content: func(theme *themes.Theme, width int) []string {
		return trace.Map(theme, &run.Record, run.Running, width)
	}})
	return nil
}

// plainText draws for a place that has neither colour nor a known width.
func plainText(draw func(theme *themes.Theme, width int) []string) string {
	const width = 78
	lines := draw(themes.New(themes.Default(true), colorprofile.NoTTY), width)
	for i, line := range lines {
		lines[i] = strings.TrimRight(ansi.Strip(line), " ")
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

func (s *session) printTrace(string) (reply, error) {
	if s.last.Seq == 0 {
		return reply{}, errNoRun
	}
	return reply{text: plainText(func(theme *themes.Theme, width int) []string { return trace.Whole(theme, &s.last, width) })}, nil
}

func (s *session) printMap(string) (reply, error) {
	if s.last.Seq == 0 {
		return reply{}, errNoRun
	}
	return reply{text: plainText(func(theme *themes.Theme, width int) []string { return trace.Map(theme, &s.last, false, width) })}, nil
}
