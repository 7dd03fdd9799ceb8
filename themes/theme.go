package themes

import (
	"image/color"

	glamour "charm.land/glamour/v2/ansi"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
)

// Theme is a palette made into styles for one terminal.
//
// Body text has no style: it takes the terminal's foreground, so it can be read even where the
// terminal neither tells its background nor lets it be set.
type Theme struct {
	// Palette is what the theme was made from.
	Palette Palette

	// Strong is bold. The others colour text as the palette's role of the same name.
	Strong, Muted, Border, Accent lipgloss.Style
	Right, Left                   lipgloss.Style
	Good, Warn, Bad               lipgloss.Style

	// Focus marks the control that enter would press. It shows without colour too.
	Focus lipgloss.Style
	// Match marks text that a search found.
	Match lipgloss.Style
	// Surface is the background of code, or nil where the terminal has too few colours for one.
	Surface color.Color
	// Markdown styles inline Markdown.
	Markdown glamour.StyleConfig
}

// inks are a palette's colours as Lip Gloss spells them. An empty one is the terminal's default.
type inks struct {
	muted, border, accent, right, left, good, warn, bad Color
}

// New makes the styles for a terminal with the given colours. With only 16, each role takes the
// terminal's own colour of that meaning, because the nearest match to a soft shade is often grey.
func New(p Palette, profile colorprofile.Profile) *Theme {
	var ink inks
	t := &Theme{Palette: p}
	switch {
	case profile >= colorprofile.ANSI256:
		ink = inks{p.Muted, p.Border, p.Accent, p.Right, p.Left, p.Good, p.Warn, p.Bad}
		t.Surface = lipgloss.Color(string(p.Surface))
	case profile == colorprofile.ANSI && p.Dark():
		ink = inks{border: "8", accent: "13", right: "3", left: "14", good: "10", warn: "11", bad: "9"}
	case profile == colorprofile.ANSI:
		ink = inks{border: "8", accent: "5", right: "5", left: "4", good: "2", warn: "1", bad: "1"}
	}
	t.Strong = lipgloss.NewStyle().Bold(true)
	t.Muted, t.Border, t.Accent = pen(ink.muted), pen(ink.border), pen(ink.accent)
	t.Right, t.Left = pen(ink.right), pen(ink.left)
	t.Good, t.Warn, t.Bad = pen(ink.good), pen(ink.warn), pen(ink.bad)
	t.Focus = t.Accent.Reverse(true).Bold(true)
	t.Match = t.Warn.Reverse(true)
	t.Markdown = markdown(ink)
	return t
}

func pen(c Color) lipgloss.Style {
	if c == "" {
		return lipgloss.NewStyle()
	}
	return lipgloss.NewStyle().Foreground(lipgloss.Color(string(c)))
}

func markdown(ink inks) glamour.StyleConfig {
	on := new(true)
	coloured := func(c Color) glamour.StylePrimitive {
		if c == "" {
			return glamour.StylePrimitive{}
		}
		return glamour.StylePrimitive{Color: new(string(c))}
	}
	code, link := coloured(ink.left), coloured(ink.muted)
	if ink.left == "" {
		code.Prefix, code.Suffix = "`", "`"
	}
	link.Underline = on
	return glamour.StyleConfig{
		Emph:          glamour.StylePrimitive{Italic: on},
		Strong:        glamour.StylePrimitive{Bold: on},
		Strikethrough: glamour.StylePrimitive{CrossedOut: on},
		Code:          glamour.StyleBlock{StylePrimitive: code},
		Link:          link,
		LinkText:      coloured(ink.accent),
		Image:         link,
		ImageText:     coloured(ink.accent),
	}
}
