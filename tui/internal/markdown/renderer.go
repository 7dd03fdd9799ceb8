package markdown

import (
	"strings"

	"charm.land/glamour/v2"
	"github.com/alecthomas/chroma/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/cells"
)

// Renderer draws Markdown in one theme. It is not safe for concurrent use.
type Renderer struct {
	theme  *themes.Theme
	spans  *glamour.TermRenderer
	lexers map[string]chroma.Lexer // by the name on a fence; nil for a name with no lexer
}

// NewRenderer returns a renderer for the theme.
func NewRenderer(theme *themes.Theme) *Renderer {
	return &Renderer{theme: theme, lexers: map[string]chroma.Lexer{}}
}

func (r *Renderer) glamour(width int) *glamour.TermRenderer {
	// None of these options can fail.
	g, _ := glamour.NewTermRenderer(
		glamour.WithStyles(r.theme.Markdown), glamour.WithWordWrap(width), glamour.WithInlineTableLinks(true))
	return g
}

// inline styles the emphasis, code and links of one line, and does not wrap it.
func (r *Renderer) inline(text string) string {
	if !strings.ContainsAny(text, "*_`[~&\\") && !strings.Contains(text, "://") {
		return text
	}
	if r.spans == nil {
		r.spans = r.glamour(0)
	}
	// The first word keeps the line from being read as a block of any other kind.
	const lead = "x "
	out, err := r.spans.Render(lead + protect(text))
	if err != nil {
		return text
	}
	return strings.TrimPrefix(strings.TrimSpace(filter(restore(out))), lead)
}

func (r *Renderer) heading(title string, depth int) string {
	style := r.theme.Strong
	if depth <= 2 {
		style = r.theme.Accent.Bold(true)
	}
	return style.Render(ansi.Strip(r.inline(title)))
}

func (r *Renderer) table(rows []string, width int) []string {
	source := make([]string, len(rows))
	var columns []int
	for i, row := range rows {
		source[i] = protect(strings.NewReplacer("<br>", " ", "<br/>", " ", "<br />", " ").Replace(row))
		for c, cell := range strings.Split(strings.Trim(row, "|"), "|") {
			if c == len(columns) {
				columns = append(columns, 0)
			}
			if i != 1 {
				columns[c] = max(columns[c], cells.Width(strings.TrimSpace(cell)))
			}
		}
	}
	// Glamour stretches a table to the width it is given, so give it no more than it needs.
	const padding, narrowest = 3, 4
	natural := -1 // the last column has no rule after it
	for _, w := range columns {
		natural += w + padding
	}
	out, err := r.glamour(min(natural, width)).Render(strings.Join(source, "\n"))
	if err != nil || natural > width && len(columns)*(narrowest+padding) > width || !strings.Contains(out, "─") {
		return cells.Wrap(strings.Join(rows, "\n"), width)
	}
	var lines []string
	inHeading := true
	for line := range strings.SplitSeq(filter(restore(out)), "\n") {
		plain := strings.TrimRight(ansi.Strip(line), " ")
		switch {
		case plain == "":
			continue
		case inHeading && strings.Trim(plain, "─┼") == "":
			line, inHeading = r.theme.Border.Render(plain), false
		case inHeading:
			headings := strings.Split(plain, "│")
			for i, heading := range headings {
				headings[i] = r.theme.Strong.Render(heading)
			}
			line = strings.Join(headings, "│")
		}
		lines = append(lines, cells.Clip(strings.ReplaceAll(line, "│", r.theme.Border.Render("│")), width))
	}
	return lines
}
