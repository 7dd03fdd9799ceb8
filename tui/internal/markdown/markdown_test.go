package markdown

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/hemi/hemi/themes"
)

func newRenderer() *Renderer {
	return NewRenderer(themes.New(themes.Default(true), colorprofile.TrueColor))
}

func plain(lines []string) string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = strings.TrimRight(ansi.Strip(line), " ")
	}
	return strings.Join(out, "\n")
}

func TestLayout(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"spans":       {"**Bold**, *soft* and `code`.", "Bold, soft and code."},
		"generics":    {"A **List<String>** or <div>, `a &lt; b`", "A List<String> or <div>, a\n&lt; b"},
		"entities":    {"x &lt; y &amp; a&copy=1", "x < y & a&copy=1"},
		"flags":       {"Then just run `git push --force`.", "Then just run git push\n--force."},
		"definitions": {"[1]: http://a.test", "[1]: http://a.test"},
		"heading":     {"text\n## Title\n\n\nmore", "text\n\nTitle\n\nmore"},
		"list": {
			"1. one two three four five six seven\n   - inner\n2. [x]\n- [x] done",
			"1. one two three four five six\n   seven\n   ◦ inner\n2. [x]\n✓ done",
		},
		"quote":       {"> a\n>\n> b\n\nc", "▎ a\n▎\n▎ b\n\nc"},
		"fence":       {"- a\n  ```go\n  x := `*`\n\n  ```", "• a\n                           go\n   x := `*`\n\n"},
		"table":       {"| a | 中文 |\n|---|---|\n| 1 | 2 |", " a │ 中文\n───┼──────\n 1 │ 2"},
		"not a table": {"a | b\nc | d", "a | b\nc | d"},
	} {
		if diff := cmp.Diff(c.want, plain(newRenderer().Render(c.in, 30))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

const sample = "# Title\n\nSome **bold** text, `code`, 中文 👩‍💻 and a [link](https://a.test/x?a=1&b=2).\n\n" +
	"- one\n  - two\n\n> quoted\n\n```go\nfunc main() {\n\t// hi\n\tprintln(\"x\")\n}\n```\n\n| a | b |\n|--|--|\n| 1 | 2 |\n\n"

func TestSplittingChangesNothing(t *testing.T) {
	text := sample + strings.Repeat("a long **line** of words ", 300) + "\n" + strings.Repeat("字", 2000) + "\n" + sample
	r, random := newRenderer(), rand.New(rand.NewPCG(1, 2))
	want := slices.Clone(r.Render(text, 50))
	if got := strings.Count(plain(want), "line"); got != 300 || strings.Contains(plain(want), "*") {
		t.Fatalf("the long line was mangled:\n%s", plain(want))
	}
	s := r.Stream(50, "")
	for rest := text; rest != ""; {
		n := min(len(rest), 1+random.IntN(90))
		s.Write(rest[:n])
		s.Lines()
		rest = rest[n:]
	}
	if diff := cmp.Diff(want, s.Lines()); diff != "" {
		t.Errorf("streamed lines differ (-whole +streamed):\n%s", diff)
	}
}

func TestOnlyWebLinksAreLive(t *testing.T) {
	out := strings.Join(newRenderer().Render("[a](file:///etc/passwd) [b](https://a-z.test/?x=1&y=2)", 80), "")
	if strings.Contains(out, ";file:") || !strings.Contains(out, ";https://a-z.test/?x=1&y=2\a") {
		t.Errorf("got %q", out)
	}
}

func TestFilter(t *testing.T) {
	const kept = "\x1b[38;2;8;8;8ma\x1b[m"
	if got := filter(kept + "\x1b[1;8mb\x1b[2J\x1b]52;c;eA==\ac\a"); got != kept+"bc" {
		t.Errorf("got %q", got)
	}
}

func TestCodeBlocksKeepTheirBytes(t *testing.T) {
	got := CodeBlocks("a\n````md\n```\n\tx  \n````\n1. b\n   ```\n   if x:\n       y\n")
	want := []CodeBlock{{"md", "```\n\tx  \n"}, {"", "if x:\n    y\n"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzLinesAreSafeAndFit(f *testing.F) {
	f.Add(sample)
	f.Add("`&#27;[8m` <b>&#x1b;]0;x&#7;</b> \x1b[2J &\\#27;\n```\n\x1b[8m\n```\n|&#27;|\n|-|\n|\a|")
	f.Add(strings.Repeat("> ", 40) + strings.Repeat("- ", 40) + "x")
	r := newRenderer()
	f.Fuzz(func(t *testing.T, text string) {
		for _, line := range r.Render(text, 40) {
			if filter(line) != line || strings.ContainsFunc(ansi.Strip(line), unicode.IsControl) {
				t.Errorf("unsafe line %q", line)
			}
			if ansi.StringWidth(line) > 40 {
				t.Errorf("line too wide: %q", line)
			}
		}
	})
}

// BenchmarkChunk streams on after a short and a long start: the two must cost the same.
func BenchmarkChunk(b *testing.B) {
	for _, shape := range []struct{ name, opening, chunk string }{
		{"paragraph", "", "some **more** words "},
		{"list", "", "- one `more` item\n"},
		{"fence", "```go\n", "\tx = f(x, \"more\")\n"},
		{"table", "| a | b | c |\n|---|---|---|\n", "| `more` | some **more** words | 12 |\n"},
		{"plain-table", "| a | b | c |\n|---|---|---|\n", "| more | some more words | 12 |\n"},
		{"unknown-fence", "```nosuch\n", "\tx = f(x, \"more\")\n"},
	} {
		for _, before := range []int{100, 10_000} {
			b.Run(fmt.Sprintf("%s/after-%d", shape.name, before), func(b *testing.B) {
				s := newRenderer().Stream(100, "")
				s.Write(shape.opening + strings.Repeat(shape.chunk, before))
				for b.Loop() {
					s.Write(shape.chunk)
					s.Lines()
				}
			})
		}
	}
}
