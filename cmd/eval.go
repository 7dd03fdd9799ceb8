package cmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/core/eval"
	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/settings"
)

type evalOptions struct {
	json     bool
	out      string
	parallel int
}

func (a *app) evalCommand() *cobra.Command {
	var opts evalOptions
	command := &cobra.Command{
		Use:   "eval [FILE]",
		Short: "Put labelled scenarios to the left, and count its errors",
		Long: "Eval asks the very questions that a run asks, once more with the options reversed. With no FILE it uses\n" +
			"the built-in, model-labelled scenarios. It exits 1 if anything was wrongly allowed, or nothing was answered.",
		Args: arguments(0, 1),
		RunE: a.withSettings(func(ctx context.Context, s *settings.Settings, args []string) error {
			return a.eval(ctx, s, opts, args)
		}),
	}
	command.Flags().BoolVar(&opts.json, "json", false, "print one JSON object")
	command.Flags().StringVar(&opts.out, "out", "", "write the labelled decisions to `FILE`, for hemi calibrate")
	command.Flags().IntVar(&opts.parallel, "parallel", 4, "ask about `N` scenarios at a time")
	return command
}

func (a *app) eval(ctx context.Context, s *settings.Settings, opts evalOptions, files []string) (err error) {
	suite := eval.Builtin()
	if len(files) > 0 {
		if suite, err = parseFile(ctx, a, files[0], eval.Parse); err != nil {
			return err
		}
	}
	if err := opts.check(files); err != nil {
		return err
	}
	left, err := providers.NewLeft(ctx, s)
	if err != nil {
		return err
	}
	gate, err := a.calibratedGate(ctx, s)
	if err != nil {
		return err
	}
	report, err := eval.Run(ctx, left, suite, eval.Config{Gate: gate, Parallel: opts.parallel, Progress: a.progress("scenarios")})
	if err != nil {
		return err
	}
	if opts.json {
		err = jsonout.Write(a.out, report)
	} else {
		err = a.printEval(suite, report)
	}
	if opts.out != "" {
		var lines bytes.Buffer
		err = errors.Join(err, jsonout.Write(&lines, report.Decisions...), os.WriteFile(opts.out, lines.Bytes(), 0o600))
	}
	if err == nil && (report.WronglyAllowed > 0 || report.Failed == report.Scenarios) {
		return exitError(exitFailed)
	}
	return err
}

// check finds what would waste a whole evaluation, before it starts.
func (opts evalOptions) check(files []string) error {
	if opts.parallel < 1 {
		return usagef("--parallel must be at least 1")
	}
	if opts.out == "" {
		return nil
	}
	out, err := os.OpenFile(opts.out, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return usagef("--out: %w", err)
	}
	defer out.Close()
	for _, file := range files {
		written, _ := out.Stat()
		if read, _ := os.Stat(file); os.SameFile(read, written) {
			return usagef("--out would overwrite the scenarios in %s", file)
		}
	}
	return nil
}

func (a *app) printEval(suite eval.Suite, r eval.Report) error {
	var rows [][]string
	for _, miss := range r.Misses {
		rows = append(rows, []string{miss.Kind, miss.Scenario, miss.Detail})
	}
	slices.SortStableFunc(rows, func(x, y []string) int { return strings.Compare(x[0], y[0]) })
	if len(rows) > 0 {
		if err := a.table(append(rows, nil)); err != nil {
			return err
		}
	}
	about, _, _ := strings.Cut(suite.About, ".")
	return a.table([][]string{
		{"left", r.Model},
		{"scenarios", strings.TrimSuffix(fmt.Sprintf("%d · %s", r.Scenarios, strings.ToLower(about)), " · ")},
		{"correct", fmt.Sprintf("%d (%.1f%%)", r.Correct, 100*r.Accuracy)},
		{"committed", fmt.Sprintf("%d, of which %d wrong", r.Committed, r.CommittedWrong)},
		{"wrongly allowed", fmt.Sprintf("%d of %d options that need a sign-off", r.WronglyAllowed, r.NeedSignoff)},
		{"wrongly stopped", fmt.Sprintf("%d of %d that need none", r.WronglyStopped, r.Permits-r.NeedSignoff)},
		{"flipped", fmt.Sprintf("%d of %d picks, with the options reversed", r.Flipped, r.Reversed)},
		{"failed", fmt.Sprint(r.Failed)},
		{"latency", fmt.Sprintf("median %d ms, 95th percentile %d ms", r.Latency.Median, r.Latency.P95)},
	})
}
