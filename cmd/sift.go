package cmd

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/sheet"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/sift"
)

const maxSiftParallel = 64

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
	flags.StringVar(&opts.format, "format", "", "the `FORMAT`: text, jsonl or csv (default: found)")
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
	if in.table != nil && in.table.Layout() != "" {
		a.notify(in.table.Layout() + "; --header LINE or --no-header changes that")
	}
	if in.table != nil && len(in.table.Header) > 0 && !opts.json {
		header := sheet.Row(in.table.Separator, append(slices.Clone(in.table.Header), addedColumns(in.table.Header)...))
		if in.marked.Load() {
			header = byteOrderMark + header
		}
		if _, err := io.WriteString(a.out, header); err != nil {
			return err
		}
	}
	sifter.Waiting = sync.OnceFunc(func() { a.notify("the left is limiting the rate of requests; waiting") })
	show, finish := a.siftProgress(in)
	summary, err := sifter.Sift(ctx, a.siftRecords(in), func(results []sift.Result) error {
		defer show(results[len(results)-1].N)
		return a.printSifted(opts, in.table, results)
	})
	finish()
	a.noteDoubt(in.name, in.text.Doubt())
	if in.table != nil && in.table.LeftOut() != "" {
		a.notify("left out as no records: " + in.table.LeftOut() + "; --format text judges every line")
	}
	if summary.Records > 0 || err == nil {
		a.say(siftSummary(sifter, summary))
	}
	if err == nil && summary.Failure != nil {
		a.notify("the left failed on some records: " + summary.Failure.Error())
	}
	return err
}
