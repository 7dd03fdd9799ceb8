package cmd

import (
	"strings"
	"text/tabwriter"

	"github.com/hemi/hemi/tui/safetext"
)

// table prints rows in columns, each cell as one harmless line. Wide characters
// are measured as narrow, so free text belongs in the last column.
func (a *app) table(rows [][]string) error {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = safetext.Line(cell)
		}
		_, _ = w.Write([]byte(strings.Join(cells, "\t") + "\n"))
	}
	_ = w.Flush()
	var lines []string
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return a.print(strings.Join(lines, "\n"))
}
