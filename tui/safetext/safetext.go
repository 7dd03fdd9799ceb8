// Package safetext makes text from a model, a tool or a file harmless to print in a terminal.
//
// Use [Strip] for text that is read, and [Reveal] for text that is signed: the first drops what
// could steer the terminal, and the second hides nothing.
package safetext

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// An unfinished string sequence loses only its introducer, so it cannot swallow the text after it.
var sequences = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]` +
		`|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x80-\x9f\n]*(?:\x07|\x1b\\|\x9c)` +
		`|\x1b[ -/]*[0-~]`)
})

var entities = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`&#(?:[xX][0-9a-fA-F]+|[0-9]+);?`)
})

// Strip removes escape sequences, control characters and bidirectional overrides from s, also
// where they are written as HTML entities. Line feeds and tabs stay, and bytes that are not
// UTF-8 become U+FFFD. Stripping twice changes nothing more.
func Strip(s string) string {
	s = replaceControlEntities(strings.ToValidUTF8(s, "\uFFFD"), html.UnescapeString)
	if !strings.ContainsFunc(s, steers) {
		return s
	}
	s = strings.Map(func(r rune) rune {
		if steers(r) {
			return -1
		}
		return r
	}, sequences().ReplaceAllString(s, ""))
	// What was removed may have stood in the middle of another entity.
	return replaceControlEntities(s, func(string) string { return "\uFFFD" })
}

// Line is [Strip] for a place that holds one line: each run of white space becomes one space.
func Line(s string) string {
	return strings.Join(strings.Fields(Strip(s)), " ")
}

// Reveal writes every control, bidirectional and invisible character of s as a visible mark,
// such as ‹U+202E›, and removes nothing. Only spaces, tabs and line feeds stay as they are.
// An entity for a control character is marked too, as ‹&›#27;, so [Strip] leaves the result whole.
func Reveal(s string) string {
	s = replaceControlEntities(s, func(entity string) string { return "‹&›" + entity[1:] })
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, "‹0x%02X›", s[0])
		case r == '\x1b':
			b.WriteString("‹ESC›")
		case r == '\r':
			b.WriteString("‹CR›")
		case invisible(r):
			fmt.Fprintf(&b, "‹%U›", r)
		default:
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return b.String()
}

func replaceControlEntities(s string, with func(entity string) string) string {
	if !strings.Contains(s, "&#") {
		return s
	}
	return entities().ReplaceAllStringFunc(s, func(entity string) string {
		if strings.ContainsFunc(html.UnescapeString(entity), steers) {
			return with(entity)
		}
		return entity
	})
}

// steers reports whether r moves the cursor, starts a sequence or reorders the text around it.
func steers(r rune) bool {
	if r == '\n' || r == '\t' {
		return false
	}
	return unicode.IsControl(r) || r >= 0x202A && r <= 0x202E || r >= 0x2066 && r <= 0x2069
}

func invisible(r rune) bool {
	const blankBraille = 0x2800
	if r == '\n' || r == '\t' {
		return false
	}
	return !unicode.IsPrint(r) || r == blankBraille ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
