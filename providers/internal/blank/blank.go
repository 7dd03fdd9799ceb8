// Package blank finds secrets in text by their content, and puts a mark in their place.
//
// It knows a secret in two ways: by its value, learnt from the environment and from the files that keep
// secrets, and by its form, such as that of a private key or a service's token.
package blank

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// Mark stands for a secret.
const Mark = "[redacted]"

// A Blanker blanks the well-known forms, and the values that it has learnt, which it never forgets.
// Its zero value is ready, and it is safe for concurrent use.
type Blanker struct {
	mu     sync.Mutex
	values []value
	known  map[value]bool

	folder *folder
}

// Blank returns text with a [Mark] for each secret. The result has as many lines as text,
// and blanking it again changes nothing.
func (b *Blanker) Blank(text string) string {
	if text == "" {
		return ""
	}
	b.lookIfStale()
	values := b.learnt()
	// A mark can set off a secret that touched the one which it replaced.
	const maxPasses = 8
	for range maxPasses {
		blanked := replace(text, slices.Concat(
			valuesIn(text, values), privateKeysIn(text), secretFileLinesIn(text), tokensIn(text),
		))
		if blanked == text {
			break
		}
		text = blanked
	}
	return text
}

// A span is where a secret starts and ends in a text.
type span struct{ from, to int }

// replace puts one mark for each group of spans that overlap, and keeps the line ends inside them.
func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, s := range merge(spans) {
		out.WriteString(text[done:s.from])
		for line := range strings.Lines(text[s.from:s.to]) {
			content := strings.TrimRight(line, "\r\n")
			if content != "" {
				out.WriteString(Mark)
			}
			out.WriteString(line[len(content):])
		}
		done = s.to
	}
	out.WriteString(text[done:])
	return out.String()
}

// merge sorts spans, and joins those that touch.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var merged []span
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.from <= merged[last].to {
			merged[last].to = max(merged[last].to, s.to)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// offsets lists where part starts in text, each time that it does.
func offsets(text, part string) []int {
	var found []int
	for from := 0; ; {
		i := strings.Index(text[from:], part)
		if i < 0 {
			return found
		}
		found = append(found, from+i)
		from += i + len(part)
	}
}
