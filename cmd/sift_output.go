package cmd

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/cmd/internal/sheet"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/sift"
	"github.com/hemi/hemi/tui/safetext"
)

// siftProgress draws a bar for a file, and a count for a pipe, unless the records themselves are scrolling by.
func (a *app) siftProgress(in *siftInput) (show func(records int), finish func()) {
	if !isTerminal(a.errOut) || isTerminal(a.out) {
		return func(int) {}, func() {}
	}
	bar := a.progress("records (estimated)\x1b[K")
	return func(records int) {
		if in.size == 0 {
			fmt.Fprintf(a.errOut, "\r%d records", records)
			return
		}
		bar(records, max(records, int(float64(in.reached.Load())*float64(in.size)/float64(in.read.Load()))))
	}, func() { bar(1, 1) }
}

// addedColumns names the verdict and its probability, apart from the file's own columns.
func addedColumns(header []string) []string {
	names := []string{"verdict", "p"}
	for slices.Contains(header, names[0]) || slices.Contains(header, names[1]) {
		names = []string{"sift_" + names[0], "sift_" + names[1]}
	}
	return names
}

// verdictJSON is a result without its record. P is null if the record was not judged.
type verdictJSON struct {
	N       int      `json:"n"`
	Verdict string   `json:"verdict"`
	P       *float64 `json:"p"`
	Pick    string   `json:"pick,omitempty"`
	Problem string   `json:"problem,omitempty"`
}

func (a *app) verdictJSON(r sift.Result) verdictJSON {
	v := verdictJSON{N: r.N, Verdict: r.Verdict, Pick: r.Pick, Problem: a.redact(r.Problem)}
	if r.Problem == "" {
		v.P = &r.P
	}
	return v
}

type siftedJSON[T string | json.RawMessage] struct {
	verdictJSON
	Line   int `json:"line"`
	Record T   `json:"record"`
}

func (a *app) printSifted(opts siftOptions, table *sift.Table, results []sift.Result) (err error) {
	out := bufio.NewWriter(a.out)
	for _, r := range results {
		p := ""
		if r.Problem == "" {
			p = strconv.FormatFloat(r.P, 'f', 2, 64)
		}
		switch {
		case len(opts.only) > 0 && !slices.Contains(opts.only, r.Verdict):
		case opts.json && r.JSON != nil:
			err = jsonout.Write(out, siftedJSON[json.RawMessage]{a.verdictJSON(r), r.Line, r.JSON})
		case opts.json:
			err = jsonout.Write(out, siftedJSON[string]{a.verdictJSON(r), r.Line, r.Text})
		case table != nil:
			// The verdict keeps its column, and cells that have no heading follow it.
			cells := append(slices.Clone(r.Cells), make([]string, max(0, len(table.Header)-len(r.Cells)))...)
			_, err = out.WriteString(sheet.Row(table.Separator, slices.Insert(cells, len(table.Header), r.Verdict, p)))
		default:
			_, err = fmt.Fprintf(out, "%s\t%s\t%s\n", safetext.Line(r.Verdict), cmp.Or(p, "-"), safetext.Strip(r.Text))
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

func siftSummary(sifter sift.Sifter, summary sift.Summary) string {
	text := fmt.Sprintf("records: %d (%s) · requests: %d", summary.Records, sifter.Tally(summary), summary.Usage.Requests)
	if summary.Unjudged > 0 {
		text += fmt.Sprintf(" · not judged: %d (--json says why)", summary.Unjudged)
	}
	if summary.Usage.Cost > 0 {
		text += fmt.Sprintf(" · $%.4f", summary.Usage.Cost)
	}
	if summary.Uncalibrated {
		text += " · " + core.ProfileOf(sifter.Left).Name + ", uncalibrated"
	}
	return text
}
