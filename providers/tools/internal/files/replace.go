package files

import "strings"

// count says how often old occurs. Any line end matches, since the model reads every file with "\n".
func (d document) count(old string) int {
	old = unixLines(old)
	if d.matchesLiterally(old) {
		return strings.Count(d.text, old)
	}
	return strings.Count(asRead(d.text), old)
}

// replace returns the text with a replacement at each place that count counts. The other line ends stay as they are.
func (d document) replace(old, replacement string) string {
	old = unixLines(old)
	if d.matchesLiterally(old) {
		return strings.ReplaceAll(d.text, old, replacement)
	}
	var out strings.Builder
	rest := d.text
	for between := range strings.SplitSeq(asRead(d.text), old) {
		kept := savedLength(rest, len(between))
		out.WriteString(rest[:kept])
		rest = rest[kept:]
		if rest != "" {
			out.WriteString(replacement)
			rest = rest[savedLength(rest, len(old)):]
		}
	}
	return out.String()
}

// matchesLiterally holds where line ends cannot differ, and where old asks for a carriage return of its own.
func (d document) matchesLiterally(old string) bool {
	return !strings.Contains(d.text, "\r") || strings.Contains(old, "\r")
}

// savedLength is how many bytes at the start of saved text make up n bytes as it is read.
func savedLength(saved string, n int) int {
	length := 0
	for range n {
		if strings.HasPrefix(saved[length:], "\r\n") {
			length++
		}
		length++
	}
	return length
}
