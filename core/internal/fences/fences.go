// Package fences keeps a Markdown text's fenced code blocks through a rewrite.
package fences

import "strings"

// Restore returns rewritten with each code block put back as it was in
// original. It fails if the two do not have the same number of blocks.
func Restore(original, rewritten string) (string, bool) {
	was, now := find(original), find(rewritten)
	if len(was) != len(now) {
		return "", false
	}
	var out strings.Builder
	copied := 0
	for i, block := range now {
		out.WriteString(rewritten[copied:block.start])
		out.WriteString(original[was[i].start:was[i].end])
		copied = block.end
	}
	return out.String() + rewritten[copied:], true
}

// span runs from the start of a block's first line to the end of its last.
type span struct{ start, end int }

func find(text string) (blocks []span) {
	var open string
	offset := 0
	for line := range strings.Lines(text) {
		fence, rest := cutFence(line)
		if open == "" && fence != "" && (fence[0] == '~' || !strings.Contains(rest, "`")) {
			open, blocks = fence, append(blocks, span{start: offset})
			fence = ""
		}
		if open != "" {
			blocks[len(blocks)-1].end = offset + len(strings.TrimRight(line, "\r\n"))
		}
		if open != "" && strings.HasPrefix(fence, open) && strings.TrimSpace(rest) == "" {
			open = ""
		}
		offset += len(line)
	}
	return blocks
}

// cutFence returns the run of three or more backticks or tildes that a line begins with.
func cutFence(line string) (fence, rest string) {
	line = strings.TrimLeft(line, " \t>")
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", line
	}
	rest = strings.TrimLeft(line, line[:1])
	return line[:len(line)-len(rest)], rest
}
