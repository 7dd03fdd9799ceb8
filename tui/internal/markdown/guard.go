package markdown

import (
	"html"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/hemi/hemi/tui/safetext"
)

// Glamour drops whatever looks like an HTML tag, and decodes entities even in code. While it
// works, two of Unicode's noncharacters stand in for the characters that it would act on.
const lessThan, ampersand = "\uFDD0", "\uFDD1"

func protect(text string) string {
	var b strings.Builder
	codeTicks := 0 // the length of the run of backticks that opened the code span we are in
	for i := 0; i < len(text); i++ {
		rest := text[i:]
		switch c := text[i]; {
		case c == '`':
			ticks := len(rest) - len(strings.TrimLeft(rest, "`"))
			switch codeTicks {
			case 0:
				codeTicks = ticks
			case ticks:
				codeTicks = 0
			}
			b.WriteString(rest[:ticks])
			i += ticks - 1
		case codeTicks == 0 && strings.HasPrefix(rest, `\<`):
		case c == '<' && (codeTicks > 0 || !startsWithAutolink(rest)):
			b.WriteString(lessThan)
		case c == '&' && (codeTicks > 0 || !startsWithEntity(rest)):
			b.WriteString(ampersand)
		default:
			b.WriteByte(c)
		}
	}
	return b.String()
}

func startsWithAutolink(text string) bool {
	return strings.HasPrefix(text, "<http://") || strings.HasPrefix(text, "<https://")
}

func startsWithEntity(text string) bool {
	name, _, found := strings.Cut(text[:min(len(text), 12)], ";")
	return found && !strings.HasSuffix(html.UnescapeString(name+";"), ";")
}

func restore(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, lessThan, "<"), ampersand, "&")
}

// filter keeps of Glamour's output only text, styles that hide nothing, and links to the web.
func filter(out string) string {
	var b strings.Builder
	for out != "" {
		text, _, _ := strings.Cut(out, "\x1b")
		b.WriteString(safetext.Strip(text))
		if out = out[len(text):]; out == "" {
			break
		}
		sequence, _, size, _ := ansi.DecodeSequence(out, ansi.NormalState, nil)
		if isStyle(sequence) || isWebLink(sequence) {
			b.WriteString(sequence)
		}
		out = out[max(size, 1):]
	}
	return b.String()
}

func isStyle(sequence string) bool {
	body, ok := strings.CutPrefix(sequence, "\x1b[")
	if !ok || strings.TrimLeft(body, "0123456789;") != "m" {
		return false
	}
	params := strings.Split(strings.TrimSuffix(body, "m"), ";")
	for i := 0; i < len(params); i++ {
		switch strings.TrimLeft(params[i], "0") {
		case "8": // conceal
			return false
		case "38", "48": // a colour: 5 and an index, or 2 and three channels
			if i += 2; i <= len(params) && params[i-1] == "2" {
				i += 2
			}
		}
	}
	return true
}

func isWebLink(sequence string) bool {
	body, ok := strings.CutPrefix(sequence, "\x1b]8;")
	body, ended := strings.CutSuffix(body, "\a")
	_, address, _ := strings.Cut(body, ";")
	return ok && ended && body == safetext.Line(body) &&
		(address == "" || strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://"))
}
