package markdown

import (
	"html"
	"regexp"
	"strings"
	"sync"
)

// Markdown reads more as markup than a model means by it: the tildes of two ranges, the stars of a
// product or a glob, the backslashes of a path. Glamour also drops whatever looks like an HTML tag,
// and decodes entities even in code. While it works, Unicode's noncharacters stand in for these.
const (
	markupMarks  = `<&~*_\[`
	firstStandIn = '\uFDE0'
)

// protect replaces each mark that is meant as text by its stand-in.
func protect(line string) string {
	s := markScanner{line: line}
	var out strings.Builder
	for s.at < len(line) {
		size, literal := s.next()
		piece := line[s.at : s.at+size]
		if literal {
			piece = strings.Map(standIn, piece)
		}
		out.WriteString(piece)
		s.at += size
	}
	return out.String()
}

func standIn(r rune) rune {
	if i := strings.IndexRune(markupMarks, r); i >= 0 {
		return firstStandIn + rune(i)
	}
	return r
}

func restore(text string) string {
	return strings.Map(func(r rune) rune {
		if i := int(r - firstStandIn); i >= 0 && i < len(markupMarks) {
			return rune(markupMarks[i])
		}
		return r
	}, text)
}

var (
	// webLink is the one kind of link that Glamour draws with all its parts.
	webLink = lazily(`^\[[^\[\]]*\]\(https?://\S*\)`)
	// address stops short of what may be emphasis round it, and of what must be judged by itself.
	address     = lazily(`^https?://[^\s<&*\\` + "`" + `]*[^\s<&*\\_~` + "`" + `]`)
	windowsPath = lazily(`^(?:[A-Za-z]:|\\|\.\.?|%\w+%)\\[^\s` + "`" + `]*[^\s*` + "`" + `]`)
	dunderName  = lazily(`^__[a-z][a-z_]*[a-z]__`)
	glob        = lazily(`^\*(?:\.\w|\*?/\*|\*/[\w.-]+/\*)`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// markScanner walks a line, a mark or a word at a time.
type markScanner struct {
	line string
	at   int
	// emphasis counts the stars that have opened emphasis, and have not been closed.
	emphasis int
}

// next returns the size of the next piece, and whether its marks are meant as text.
func (s *markScanner) next() (size int, literal bool) {
	rest := s.line[s.at:]
	run := len(rest) - len(strings.TrimLeft(rest, rest[:1]))
	before := s.byteAt(s.at - 1)
	if !isAlphanumeric(before) && strings.Contains(rest[:min(len(rest), 24)], `\`) {
		if path := windowsPath().FindString(rest); path != "" {
			return len(path), true
		}
	}
	switch rest[0] {
	case '`':
		if length := strings.Index(rest[run:], rest[:run]); length >= 0 {
			return length + 2*run, true
		}
		return run, false
	case 'h':
		if strings.HasPrefix(rest, "http") {
			return max(len(address().FindString(rest)), 1), false
		}
	case '\\':
		// Only a mark that would otherwise act is worth escaping. Before any other, it is LaTeX or a pattern.
		if strings.IndexByte("*_`~#<>|", s.byteAt(s.at+1)) >= 0 {
			return 2, false
		}
		return 1, true
	case '<':
		return 1, !strings.HasPrefix(rest, "<http://") && !strings.HasPrefix(rest, "<https://")
	case '&':
		return 1, !startsWithEntity(rest)
	case '[':
		return 1, !webLink().MatchString(rest)
	case '~':
		return run, run != 2 || isAlphanumeric(before) && isAlphanumeric(s.byteAt(s.at+run))
	case '_':
		if name := dunderName().FindString(rest); name != "" {
			return len(name), true
		}
		return run, strings.IndexByte("./", before) >= 0 && isAlphanumeric(s.byteAt(s.at+run))
	case '*':
		return run, s.starsAreText(run)
	}
	return 1, false
}

func (s *markScanner) starsAreText(run int) bool {
	before, after := s.byteAt(s.at-1), s.byteAt(s.at+run)
	followsOperand := isAlphanumeric(before) || strings.IndexByte(")]/._", before) >= 0
	opensArguments := before == '(' && isAlphanumeric(s.byteAt(s.at-2))
	inPattern := glob().MatchString(s.line[s.at:]) || before == '/' && after == '/'
	switch {
	case inPattern && (s.emphasis == 0 || before == '/' || run != s.emphasis):
		return true
	case s.emphasis >= run && before != ' ' && (run > 1 || s.emphasis%2 == 1):
		s.emphasis -= run
	case followsOperand || opensArguments || after == ' ':
		return true
	default:
		s.emphasis += run
	}
	return false
}

// byteAt returns a space beyond either end of the line.
func (s *markScanner) byteAt(i int) byte {
	if i < 0 || i >= len(s.line) {
		return ' '
	}
	return s.line[i]
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

func startsWithEntity(text string) bool {
	name, _, found := strings.Cut(text[:min(len(text), 12)], ";")
	return found && !strings.HasSuffix(html.UnescapeString(name+";"), ";")
}
