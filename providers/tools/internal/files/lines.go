package files

import (
	"strconv"
	"strings"
)

// asRead gives text the line ends that read_file shows.
func asRead(text string) string { return strings.ReplaceAll(unixLines(text), "\r", "\n") }

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// countLines counts them as read_file does.
func countLines(text string) int {
	text = asRead(text)
	if text == "" {
		return 0
	}
	return lineAt(text, len(text)-1)
}

// inLines writes a number of lines in words.
func inLines(n int) string {
	if n == 1 {
		return "1 line"
	}
	return strconv.Itoa(n) + " lines"
}

// lineAt is the number of the line that holds the byte at i.
func lineAt(text string, i int) int { return 1 + strings.Count(text[:i], "\n") }

// lineStart is where the line that holds the byte at i starts.
func lineStart(text string, i int) int { return strings.LastIndexByte(text[:i], '\n') + 1 }

// lineEnd is where the line after the one that holds the byte at i starts, or else the end of the text.
func lineEnd(text string, i int) int {
	if n := strings.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(text)
}

// commonPrefix counts the bytes that two texts start with alike.
func commonPrefix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// commonSuffix counts the bytes that two texts end with alike.
func commonSuffix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
