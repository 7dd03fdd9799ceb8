package markdown

import "strings"

// fence is the opening line of a code block.
type fence struct {
	char           byte
	length, indent int
	// label is all that follows the marks, and language its first word.
	label, language string
}

func openFence(text string, indent int) (fence, bool) {
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return fence{}, false
	}
	info := strings.TrimLeft(text, text[:1])
	if strings.Contains(info, "`") {
		return fence{}, false
	}
	label := strings.TrimSpace(info)
	language, _, _ := strings.Cut(label, " ")
	return fence{char: text[0], length: len(text) - len(info), indent: indent, label: label, language: language}, true
}

func (f fence) closedBy(line string) bool {
	text := strings.TrimLeft(line, " ")
	if len(line)-len(text) >= f.indent+4 {
		return false
	}
	text = strings.TrimSpace(text)
	return len(text) >= f.length && strings.Trim(text, string(f.char)) == ""
}

func (f fence) dedent(line string) string {
	return line[min(f.indent, len(line)-len(strings.TrimLeft(line, " "))):]
}

// CodeBlock is a fenced block as its author wrote it.
type CodeBlock struct{ Language, Source string }

// CodeBlocks returns the fenced blocks of text, in order.
func CodeBlocks(text string) []CodeBlock {
	var (
		blocks []CodeBlock
		open   fence
		source strings.Builder
	)
	end := func() {
		blocks = append(blocks, CodeBlock{Language: open.language, Source: source.String()})
		open = fence{}
		source.Reset()
	}
	for line := range strings.Lines(text) {
		switch {
		case open.length == 0:
			start := strings.TrimLeft(line, " ")
			if _, rest, ok := cutBullet(start, 0); ok {
				start = rest
			}
			open, _ = openFence(strings.TrimSpace(start), len(line)-len(start))
		case open.closedBy(line):
			end()
		default:
			source.WriteString(open.dedent(line))
		}
	}
	if open.length > 0 {
		end()
	}
	return blocks
}

func cutQuotes(line string) (depth int, rest string) {
	for {
		after, ok := strings.CutPrefix(strings.TrimLeft(line, " "), ">")
		// These are a comparison and Python's prompt.
		if !ok || strings.HasPrefix(after, "=") || strings.HasPrefix(after, ">> ") {
			return depth, line
		}
		depth, line = depth+1, strings.TrimPrefix(after, " ")
	}
}

func cutHeading(text string) (depth int, title string, ok bool) {
	title = strings.TrimLeft(text, "#")
	depth = len(text) - len(title)
	return depth, strings.TrimSpace(title), depth >= 1 && depth <= 6 && strings.HasPrefix(title, " ")
}

// cutBullet splits a list item into the bullet to draw at that depth, and its text.
func cutBullet(text string, depth int) (bullet, rest string, ok bool) {
	first, rest, found := strings.Cut(text, " ")
	rest = strings.TrimLeft(rest, " ")
	suffix := strings.TrimLeft(first, "0123456789")
	switch {
	case !found:
		return "", "", false
	case suffix != first && len(first) <= 10 && (suffix == "." || suffix == ")"):
		return first, rest, true
	case first != "-" && first != "*" && first != "+":
		return "", "", false
	case strings.HasPrefix(rest, "[ ] "):
		return "☐", rest[4:], true
	case strings.HasPrefix(rest, "[x] "), strings.HasPrefix(rest, "[X] "):
		return "✓", rest[4:], true
	case depth%2 == 1:
		return "◦", rest, true
	}
	return "•", rest, true
}

func isRule(text string) bool {
	marks := strings.ReplaceAll(text, " ", "")
	return len(marks) >= 3 && strings.ContainsAny(marks[:1], "-*_=") && strings.Trim(marks, marks[:1]) == ""
}

// mayHeadTable leaves out headings, bullets and fences that merely hold a pipe.
func mayHeadTable(text string) bool {
	_, _, bullet := cutBullet(text, 0)
	_, _, heading := cutHeading(text)
	_, code := openFence(text, 0)
	return !bullet && !heading && !code
}

func isTableDivider(text string) bool {
	return strings.Contains(text, "-") && strings.Trim(text, "|-: ") == ""
}
