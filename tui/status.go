package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/safetext"
)

// statusLine names the conversation, the models, who signs for changes, and what has been spent.
func (a *app) statusLine(width int) string {
	theme := a.theme
	dot := theme.Muted.Render(" · ")
	autonomy := theme.Muted.Render("ask")
	if a.settings.Harness.Autonomy != "ask" {
		autonomy = theme.Warn.Bold(true).Render("autonomy " + a.settings.Harness.Autonomy)
	}
	tail := dot + autonomy
	if spent := spending(a.earlier.sum.Add(a.transcript.Usage())); spent != "" {
		tail += dot + theme.Muted.Render(spent)
	}
	models := theme.Warn.Render("no model")
	if a.offline == nil {
		const labels = len("hemi  right  . left ")
		room := width - labels - cells.Width(tail)
		right, left := safetext.Line(a.connection.Right), safetext.Line(a.connection.Left)
		left = cells.Clip(left, max(room/2, room-cells.Width(right)))
		right = cells.Clip(right, room-cells.Width(left))
		models = theme.Right.Render("right ") + theme.Muted.Render(right) + dot + theme.Left.Render("left ") + theme.Muted.Render(left)
	}
	name := wordmark(theme)
	const shortestTitle = 12
	if width-cells.Width(name+models+tail) > shortestTitle {
		name += "  " + safetext.Line(a.title)
	}
	return cells.Spread(name, " "+models+tail, width)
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

func spending(usage core.Usage) string {
	var text string
	switch tokens := usage.InputTokens + usage.OutputTokens; {
	case tokens >= 999_950: // which would round to 1000.0k
		text = fmt.Sprintf("%.1fM tokens", float64(tokens)/1e6)
	case tokens >= 1000:
		text = fmt.Sprintf("%.1fk tokens", float64(tokens)/1e3)
	case tokens > 0:
		text = fmt.Sprintf("%d tokens", tokens)
	}
	switch {
	case usage.Cost >= 0.1:
		text += fmt.Sprintf(" · $%.2f", usage.Cost)
	case usage.Cost > 0:
		text += fmt.Sprintf(" · $%.4f", usage.Cost)
	}
	return strings.TrimPrefix(text, " · ")
}
