package tui

import (
	"fmt"
	"math"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/safetext"
)

// statusLine names the conversation, the models, who signs for changes, how full the window is, and what has
// been spent. When room is short the tokens go first, then the title, the ends of long names, the cost and the window.
func (a *app) statusLine(width int) string {
	const shortestTitle, shortestModels = 12, 38
	theme := a.theme
	name, dot := wordmark(theme), theme.Muted.Render(" · ")
	tail := dot + theme.Muted.Render("ask")
	if autonomy := a.settings.Harness.Autonomy; autonomy != string(core.AutonomyAsk) {
		tail = dot + theme.Warn.Bold(true).Render("autonomy "+autonomy)
	}
	if gauge := a.windowGauge(); width-cells.Width(name+"  "+tail+gauge) >= shortestModels {
		tail += gauge
	}
	room := width - cells.Width(name+"  "+tail)
	wanted := cells.Width(a.modelNames(room))

	figures := spending(a.earlier.sum.Add(a.transcript.Usage()))
	spent := strings.Join(figures, "")
	if len(figures) > 1 && room-wanted-cells.Width(spent) < shortestTitle {
		spent = figures[1]
	}
	if rest := room - cells.Width(spent); rest >= min(wanted, shortestModels) {
		tail, room = tail+theme.Muted.Render(spent), rest
	}
	if room-wanted >= shortestTitle {
		name += "  " + safetext.Line(a.title)
	}
	return cells.Spread(name, " "+a.modelNames(room)+tail, width)
}

// windowGauge says how full the right's window is or, if its size is not known, how much is in it.
func (a *app) windowGauge() string {
	const nearlyFull = 70
	fill := a.transcript.Context()
	switch {
	case fill.Tokens == 0:
		return ""
	case fill.Window == 0:
		return a.theme.Muted.Render(fmt.Sprintf(" · context %.0fk", math.Ceil(float64(fill.Tokens)/1000)))
	}
	percent, style := int(math.Ceil(100*float64(fill.Tokens)/float64(fill.Window))), a.theme.Muted
	if percent >= nearlyFull {
		style = a.theme.Warn
	}
	return a.theme.Muted.Render(" · ") + style.Render(fmt.Sprintf("context %d%%", percent))
}

func (a *app) modelNames(width int) string {
	theme := a.theme
	if a.offline != nil {
		return theme.Warn.Render("no model")
	}
	room := width - cells.Width("right  · left ")
	right, left := safetext.Line(a.connection.Right), safetext.Line(a.connection.Left)
	left = cells.Clip(left, max(room/2, room-cells.Width(right)))
	right = cells.Clip(right, room-cells.Width(left))
	return theme.Right.Render("right ") + theme.Muted.Render(right+" · ") + theme.Left.Render("left ") + theme.Muted.Render(left)
}

// leftModel is the model that an event's reading came from, if it has one. The settings may name
// only a service, or an alias such as jev-latest.
func leftModel(event core.Event) string {
	switch data := event.Data.(type) {
	case core.Decision:
		if data.Error == "" {
			return data.Model
		}
	case core.Check:
		if len(data.Claims) > 0 {
			return data.Model
		}
	}
	return ""
}

// earlierUsage is that of the runs before the one that was last when the conversation was opened.
type earlierUsage struct {
	uncounted int // how many there are, until the store has been asked
	sum       core.Usage
}

// countEarlier asks the store in the background, so that a long conversation opens as fast as a short one.
func (a *app) countEarlier() tea.Cmd {
	ctx, c, earlier, runs := a.ctx, a.conversation, a.earlier, a.earlier.uncounted
	if runs <= 0 {
		return nil
	}
	earlier.uncounted = 0
	return func() tea.Msg {
		sum, err := c.Usage(ctx, 0, runs)
		return followUp(func() tea.Cmd {
			earlier.sum = sum
			a.report(err)
			return nil
		})
	}
}

// spending gives the tokens and the cost, as far as they are known, each after a dot.
func spending(usage core.Usage) (figures []string) {
	add := func(format string, n float64) { figures = append(figures, " · "+fmt.Sprintf(format, n)) }
	switch tokens := float64(usage.InputTokens + usage.OutputTokens); {
	case tokens >= 999_950: // which would round to 1000.0k
		add("%.1fM tokens", tokens/1e6)
	case tokens >= 1000:
		add("%.1fk tokens", tokens/1e3)
	case tokens > 0:
		add("%.0f tokens", tokens)
	}
	switch {
	case usage.Cost >= 0.1:
		add("$%.2f", usage.Cost)
	case usage.Cost > 0:
		add("$%.4f", usage.Cost)
	}
	return figures
}
