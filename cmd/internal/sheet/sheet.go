// Package sheet writes CSV that is safe to open in a spreadsheet, and to show in a terminal.
package sheet

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/hemi/hemi/tui/safetext"
)

// signedNumber matches a number with a sign, and perhaps an exponent, a currency or a unit. It also matches dashes
// alone. None of them can name a cell or a function, as a letter that touches the digits could.
var signedNumber = sync.OnceValue(func() *regexp.Regexp {
	const digits = `[.,]?\d+(?:[.,'’\p{Zs}]\d+)*\.?(?:[eE][-+]?\d+)?`
	return regexp.MustCompile(`^(?:[-+] ?\p{Sc}? ?` + digits + `(?:\p{Zs}?[%‰\p{Sc}]|\p{Zs}[\pL°]{1,3})?|-+)\s*$`)
})

// Row returns the cells as one row, with its line end.
func Row(separator byte, cells []string) string {
	written := make([]string, len(cells))
	for i, cell := range cells {
		cell = safetext.Strip(cell)
		if isFormula(cell) {
			cell = "'" + cell
		}
		// Any of these may be the separator where the file is opened.
		if strings.ContainsAny(cell, "\",;\t|\n") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		written[i] = cell
	}
	return strings.Join(written, string(rune(separator))) + "\n"
}

func isFormula(cell string) bool {
	text := strings.TrimLeftFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	return strings.IndexAny(text, "=+-@＝＋－＠") == 0 && !signedNumber().MatchString(text) || strings.HasPrefix(cell, "\t")
}
