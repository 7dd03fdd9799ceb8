package cmd

import (
	"fmt"
	"strings"
)

// progress returns a function that shows how far some work is on standard
// error: a bar on a terminal, and elsewhere a line for each tenth.
func (a *app) progress(what string) func(done, total int) {
	const width, parts = 30, 10
	live, reported := isTerminal(a.errOut), 0
	return func(done, total int) {
		switch filled := width * done / total; {
		case live && done == total:
			fmt.Fprint(a.errOut, "\r\x1b[K")
		case live:
			fmt.Fprintf(a.errOut, "\r%s%s %d of %d %s", strings.Repeat("█", filled), strings.Repeat("░", width-filled), done, total, what)
		case parts*done/total > reported:
			reported = parts * done / total
			fmt.Fprintf(a.errOut, "%d of %d %s\n", done, total, what)
		}
	}
}
