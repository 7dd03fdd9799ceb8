// Package jsonout writes JSON that is safe to show in a terminal.
package jsonout

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Write writes each value as one line.
func Write[T any](w io.Writer, values ...T) error {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	for _, value := range values {
		if err := enc.Encode(value); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, Escape(text.String()))
	return err
}

// Escape rewrites the control characters that JSON lets stand, and the
// bidirectional ones, as escapes. The value stays the same.
func Escape(encoded string) string {
	steers := func(r rune) bool { return r >= 0x7f && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	if !strings.ContainsFunc(encoded, steers) {
		return encoded
	}
	var text strings.Builder
	for _, r := range encoded {
		if steers(r) {
			fmt.Fprintf(&text, `\u%04x`, r)
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}
