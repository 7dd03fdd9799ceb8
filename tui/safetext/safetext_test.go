package safetext_test

import (
	"html"
	"strings"
	"testing"
	"unicode"

	"github.com/hemi/hemi/tui/safetext"
)

func TestStrip(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"plain text":          {"a\tb\n中文 👩‍💻 &amp; &#65;", "a\tb\n中文 👩‍💻 &amp; &#65;"},
		"colour":              {"\x1b[31mred\x1b[0m", "red"},
		"clipboard write":     {"a\x1b]52;c;cm0=\x07b", "ab"},
		"hyperlink":           {"\x1b]8;;file:///x\x1b\\here\x1b]8;;\x1b\\", "here"},
		"eight-bit sequence":  {"a\u009b2Jb", "ab"},
		"unfinished sequence": {"a\x1b]0;title\nrest", "a0;title\nrest"},
		"line ends":           {"a\r\nb\rc\b", "a\nbc"},
		"entities":            {"a&#27;[2Jb&#x1B;]0;t&#7;c&#x202e;d&#0027", "abcd"},
		"nested entity":       {"&#\x0027;", "\uFFFD"},
		"override":            {"a\u202eb\u2066c", "abc"},
		"not UTF-8":           {"a\x9bb", "a\uFFFDb"},
	} {
		if got := safetext.Strip(c.in); got != c.want {
			t.Errorf("%s: Strip(%q) = %q, want %q", name, c.in, got, c.want)
		}
	}
}

func TestLine(t *testing.T) {
	if got := safetext.Line(" a\n\tb \x1b[1m c\n"); got != "a b c" {
		t.Errorf("got %q", got)
	}
}

func TestReveal(t *testing.T) {
	for in, want := range map[string]string{
		"ls -l\n\t中文 &#27;&#39;": "ls -l\n\t中文 ‹&›#27;&#39;",
		"ls\x1b[8m; rm x":        "ls‹ESC›[8m; rm x",
		"rm x\rls":               "rm x‹CR›ls",
		"a\u202eb\u200bc":        "a‹U+202E›b‹U+200B›c",
		"a\u00a0b\u3164\ufe0f":   "a‹U+00A0›b‹U+3164›‹U+FE0F›",
		"\U000e0041\xff":         "‹U+E0041›‹0xFF›",
	} {
		if got := safetext.Reveal(in); got != want {
			t.Errorf("Reveal(%q) = %q, want %q", in, got, want)
		}
	}
}

func FuzzNoControlSurvives(f *testing.F) {
	for _, seed := range []string{"\x1b[1m", "&#&#27;27;", "&\x00#x1b;", "\x1b]0;\xc2", "\xc2\x00\x9b"} {
		f.Add(seed)
	}
	control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	f.Fuzz(func(t *testing.T, s string) {
		stripped := safetext.Strip(s)
		if strings.ContainsFunc(html.UnescapeString(stripped)+safetext.Reveal(s), control) {
			t.Errorf("a control character survives in %q", s)
		}
		if revealed := safetext.Reveal(s); safetext.Strip(revealed) != revealed {
			t.Errorf("stripping hides a part of %q", revealed)
		}
		if again := safetext.Strip(stripped); again != stripped {
			t.Errorf("%q stripped again is %q", stripped, again)
		}
	})
}
