package tui

import (
	"fmt"
	"strings"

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
	if spent := a.spent(); spent != "" {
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

// spent sums up the runs that have been read. A plus says that there are others.
func (a *app) spent() string {
	usage, whole := a.transcript.Usage()
	more := ""
	if !whole {
		more = "+"
	}
	var text string
	switch tokens := usage.InputTokens + usage.OutputTokens; {
	case tokens >= 1e6:
		text = fmt.Sprintf("%.1fM%s tokens", float64(tokens)/1e6, more)
	case tokens >= 1e3:
		text = fmt.Sprintf("%.1fk%s tokens", float64(tokens)/1e3, more)
	case tokens > 0:
		text = fmt.Sprintf("%d%s tokens", tokens, more)
	}
	switch {
	case usage.Cost >= 0.1:
		text += fmt.Sprintf(" · $%.2f%s", usage.Cost, more)
	case usage.Cost > 0:
		text += fmt.Sprintf(" · $%.4f%s", usage.Cost, more)
	}
	return strings.TrimPrefix(text, " · ")
}
