package transcript

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Fence marks text as data, in a tag that the text cannot close.
func Fence(tag, text string) string {
	for closes(text, tag) {
		tag = fmt.Sprintf("%s-%.6x", tag, sha256.Sum256([]byte(text)))
	}
	return "<" + tag + ">\n" + strings.TrimSuffix(text, "\n") + "\n</" + tag + ">"
}

func closes(text, tag string) bool {
	for part := range strings.SplitSeq(text, "</") {
		part = strings.TrimLeft(part, " ")
		if len(part) >= len(tag) && strings.EqualFold(part[:len(tag)], tag) {
			return true
		}
	}
	return false
}
