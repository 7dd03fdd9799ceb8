package cmd

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/cmd/internal/sheet"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/sift"
	"github.com/hemi/hemi/providers/textfile"
	"github.com/hemi/hemi/tui/safetext"
)

const (
	maxSiftParallel = 64
	byteOrderMark   = "\ufeff"
)

type siftOptions struct {
	question, format string
	choices, only    []string
	threshold        float64
	parallel, header int
	noHeader, json   bool
}

func (a *app) siftCommand() *cobra.Command {
	var opts siftOptions
	command := &cobra.Command{
		Use:   "sift [FILE]",
		Short: "Judge each record of a text, JSONL or CSV file",
		Long:  "Sift asks the left one question of every line or row. A record that is doubtful, or cannot be judged, is marked review.",
		Example: "  hemi sift --ask 'Is this a complaint?' --only yes,review mail.txt\n" +
			"  hemi sift --ask 'Which team is this for?' --choices billing,login,shipping tickets.csv > sorted.csv",
		Args: arguments(0, 1),
		RunE: func(c *cobra.Command, args []string) error {
			for i, verdict := range opts.only {
				opts.only[i] = strings.TrimSpace(verdict)
			}
			return a.sift(c.Context(), opts, strings.Join(args, ""))
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&opts.question, "ask", "", "the `QUESTION` for each record")
	flags.StringSliceVar(&opts.choices, "choices", nil, "answers in place of yes and no, as a `LIST` of label or label=description")
	flags.StringSliceVar(&opts.only, "only", nil, "print only the records with a verdict in this `LIST`")
	flags.Float64Var(&opts.threshold, "threshold", 0, "the probability `P` that a verdict needs (default: the gate's thresholds)")
	flags.StringVar(&opts.format, "format", "", "`text`, jsonl or csv (default: from the file's name)")
	flags.IntVar(&opts.header, "header", sift.FindHeader, "the `LINE` of a CSV file's header (default: found)")
	flags.BoolVar(&opts.noHeader, "no-header", false, "the CSV file has no header")
	flags.IntVar(&opts.parallel, "parallel", 4, "send `N` requests side by side")
	flags.BoolVar(&opts.json, "json", false, "print a JSON object for each record")
	return command
}

// namesHeader reports whether the flags speak of a header, which only a table has.
func (o siftOptions) namesHeader() bool { return o.header != sift.FindHeader || o.noHeader }

func (o siftOptions) sifter(left core.Left, thresholds core.Thresholds) (sift.Sifter, error) {
	s := sift.Sifter{Left: left, Question: o.question, Choices: sift.ParseChoices(o.choices), Thresholds: thresholds, Parallel: o.parallel}
	least := 0.5
	if len(s.Choices) > 0 {
		least = 0
	}
	switch {
	case strings.TrimSpace(o.question) == "":
		return s, usagef("the question is missing; use hemi sift --ask QUESTION [FILE]")
	case !slices.Contains([]sift.Format{"", sift.Text, sift.JSONL, sift.CSV}, sift.Format(o.format)):
		return s, usagef("there is no format %q; use text, jsonl or csv", o.format)
	case o.parallel < 1 || o.parallel > maxSiftParallel:
		return s, usagef("--parallel must be from 1 to %d", maxSiftParallel)
	case o.header < 0:
		return s, usagef("--header counts lines from 1")
	case o.header > 0 && o.noHeader:
		return s, usagef("give --header or --no-header, not both")
	case o.namesHeader() && o.format != "" && sift.Format(o.format) != sift.CSV:
		return s, usagef("--header and --no-header are for CSV, and the format is %s", o.format)
	case o.threshold == 0:
	case !(o.threshold > least && o.threshold <= 1):
		return s, usagef("--threshold must be above %g, and at most 1", least)
	case len(s.Choices) > 0:
		s.Thresholds.Commit = o.threshold
	default:
		// The margin keeps 0.1 a no at a threshold of 0.9, whose complement is 0.0999….
		s.Thresholds.PermitYes, s.Thresholds.PermitNo = o.threshold, 1-o.threshold+1e-12
	}
	for _, verdict := range o.only {
		if !slices.Contains(s.Verdicts(), verdict) {
			return s, usagef("--only names %q, and the verdicts are %s", verdict, strings.Join(s.Verdicts(), ", "))
		}
	}
	if err := s.Validate(); err != nil {
		return s, usageError{err}
	}
	return s, nil
}

func (a *app) sift(ctx context.Context, opts siftOptions, path string) error {
	s, left, err := a.leftAlone(ctx)
	if err != nil {
		return err
	}
	sifter, err := opts.sifter(left, gateOf(s).Thresholds)
	if err != nil {
		return err
	}
	in, err := unlessCancelled(ctx, func() (*siftInput, error) { return a.openSiftInput(opts, path) })
	if err != nil {
		return err
	}
	defer in.Close()
	if in.table != nil && in.table.Skipped > 0 {
		a.notify(fmt.Sprintf("line %d is taken as the header, and what is above it is left out; --header LINE changes that", in.table.HeaderLine))
	}
	if in.table != nil && len(in.table.Header) > 0 && !opts.json {
		header := sheet.Row(in.table.Separator, append(slices.Clone(in.table.Header), addedColumns(in.table.Header)...))
		if _, err := io.WriteString(a.out, in.mark+header); err != nil {
			return err
		}
	}
	show, finish := a.siftProgress(in)
	summary, err := sifter.Sift(ctx, a.siftRecords(in), func(results []sift.Result) error {
		defer show(results[len(results)-1].N)
		return a.printSifted(opts, in.table, results)
	})
	finish()
	if summary.Records > 0 || err == nil {
		a.say(siftSummary(sifter, summary))
	}
	if err == nil && summary.Failure != nil {
		a.notify("the left failed on some records: " + summary.Failure.Error())
	}
	return err
}

// siftInput is a file that is being read.
type siftInput struct {
	io.Closer
	name    string
	raw     io.Reader
	size    int64
	read    atomic.Int64
	records iter.Seq2[sift.Record, error]
	// reached is how many records have been read.
	reached atomic.Int64
	table   *sift.Table
	// mark is the byte order mark for a table that came with one, since Excel needs it.
	mark string
}

func (in *siftInput) Read(p []byte) (int, error) {
	n, err := in.raw.Read(p)
	in.read.Add(int64(n))
	return n, err
}

func (a *app) openSiftInput(opts siftOptions, path string) (*siftInput, error) {
	in := &siftInput{Closer: io.NopCloser(a.in), name: "standard input", raw: a.in}
	if path == "" && isTerminal(a.in) {
		return nil, usagef("name a file to sift, or pipe one in")
	}
	if path != "" && path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, usageError{err}
		}
		in.Closer, in.name, in.raw = file, path, file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			in.size = info.Size()
		}
	}
	buffered, format := bufio.NewReader(in), cmp.Or(sift.Format(opts.format), sift.FormatOf(path))
	if format != sift.CSV && !opts.namesHeader() {
		in.records = sift.Lines(textfile.NewReader(buffered), format)
		return in, nil
	}
	if head, _ := buffered.Peek(3); string(head) == byteOrderMark || strings.HasPrefix(string(head), "\xff\xfe") {
		in.mark = byteOrderMark
	}
	if opts.noHeader {
		opts.header = sift.NoHeader
	}
	var err error
	if in.table, err = sift.NewTable(textfile.NewReader(buffered), opts.header); err != nil {
		in.Close()
		return nil, usagef("%s: %w", in.name, err)
	}
	in.records = in.table.Records()
	return in, nil
}

func (a *app) siftRecords(in *siftInput) iter.Seq2[sift.Record, error] {
	return func(yield func(sift.Record, error) bool) {
		for record, err := range in.records {
			if in.reached.Add(1); err != nil {
				err = usagef("%s: %w", in.name, err)
			}
			if !yield(record, err) {
				return
			}
		}
	}
}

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
