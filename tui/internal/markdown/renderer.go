package markdown

import (
	"strings"

	"charm.land/glamour/v2"
	"github.com/alecthomas/chroma/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/hemi/hemi/themes"
)

// Renderer draws Markdown in one theme. It is not safe for concurrent use.
type Renderer struct {
	theme  *themes.Theme
	spans  *glamour.TermRenderer
	lexers map[string]chroma.Lexer // by the name on a fence; nil for a name with no lexer

	styledCells map[string]string // by their source
}

// NewRenderer returns a renderer for the theme.
func NewRenderer(theme *themes.Theme) *Renderer {
	return &Renderer{theme: theme, lexers: map[string]chroma.Lexer{}, styledCells: map[string]string{}}
}

// inline styles the emphasis, code and links of one line, and does not wrap it.
func (r *Renderer) inline(text string) string {
	if !strings.ContainsAny(text, "*_`[~&\\") && !strings.Contains(text, "://") {
		return text
	}
	if r.spans == nil {
		r.spans, _ = glamour.NewTermRenderer(glamour.WithStyles(r.theme.Markdown), glamour.WithWordWrap(0)) // neither option can fail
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
