// Package clip shortens and splits text without breaking a character.
package clip

import "unicode/utf8"

const gap = " […] "

// Middle returns text in at most limit bytes, keeping its start and its end.
func Middle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	keep := limit - len(gap)
	if keep <= 0 {
		return ""
	}
	tail := len(text) - keep/3
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return text[:boundary(text, keep-keep/3)] + gap + text[tail:]
}

// Pieces cuts text into pieces of at most size bytes that cover all of it. Each
// repeats the last eighth of the one before, so that no sentence is only ever
// seen in halves. size must be at least 16.
func Pieces(text string, size int) []string {
	var pieces []string
	for len(text) > size {
		pieces = append(pieces, text[:boundary(text, size)])
		text = text[boundary(text, size-size/8):]
	}
	return append(pieces, text)
}

// boundary returns the start of the character at index i.
func boundary(text string, i int) int {
	for back := 0; back < utf8.UTFMax && back <= i; back++ {
		if utf8.RuneStart(text[i-back]) {
			return i - back
		}
	}
	return i
}
