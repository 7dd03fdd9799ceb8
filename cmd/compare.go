package cmd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/eval"
	"github.com/hemi/hemi/providers/settings"
)

const maxRepeats = 1000

type compareOptions struct {
	setupFlags
	terms   conversation.Terms
	repeats int
	json    bool
}

func (a *app) compareCommand() *cobra.Command {
	var opts compareOptions
	command := &cobra.Command{
		Use:   "compare TASKS",
		Short: "Run the same tasks with the left and with the right alone",
		Long: "TASKS is a file with a task a line: plain text, or a JSON object with \"message\" and perhaps \"id\", \"context\"\n" +
			"and \"policy\". Every action is simulated and nothing is stored, but the model calls are real.",
		Args: arguments(1, 1),
		RunE: a.withSettings(func(ctx context.Context, s *settings.Settings, args []string) error {
			return a.compare(ctx, s, opts, args[0])
		}),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.IntVar(&opts.repeats, "repeats", 3, "run each task `N` times each way")
	flags.BoolVar(&opts.json, "json", false, "print one JSON object")
	opts.add(a, flags)
	addLimitFlags(flags, &opts.terms)
	return command
}

func (a *app) compare(ctx context.Context, s *settings.Settings, opts compareOptions, path string) error {
	if opts.repeats < 1 || opts.repeats > maxRepeats {
		return usagef("--repeats must be from 1 to %d", maxRepeats)
	}
	tasks, err := parseFile(ctx, a, path, eval.ParseTasks)
	if err != nil {
		return err
	}
	setup := opts.over(conversation.Setup{Policy: s.Harness.Policy}, s)
	for i := range tasks {
		tasks[i].Policy, tasks[i].Context = cmp.Or(tasks[i].Policy, setup.Policy), cmp.Or(tasks[i].Context, setup.Context)
	}
	h, err := a.baseHarness(ctx, s)
	if err != nil {
		return err
	}
	h.MaxSteps, h.Timeout, h.MaxCost = cmp.Or(opts.terms.MaxSteps, chosenMaxSteps(s)), opts.terms.Timeout, opts.terms.MaxCost
	c, err := eval.Compare(ctx, h, tasks, opts.repeats, a.progress("runs"))
	switch {
	case err != nil:
		return err
	case opts.json:
		err = jsonout.Write(a.out, c)
	default:
		err = a.printComparison(c)
	}
	runs := slices.Concat(c.WithLeft.Runs, c.RightAlone.Runs)
	if i := slices.IndexFunc(runs, func(t eval.Trial) bool { return t.Error != "" }); i >= 0 {
		a.notify(fmt.Sprintf("task %s failed: %s", runs[i].Task, runs[i].Error))
	}
	if err == nil && c.WithLeft.Outcomes[core.StatusFailed]+c.RightAlone.Outcomes[core.StatusFailed] == len(runs) {
		return exitError(exitFailed)
	}
	return err
}

func (a *app) printComparison(c eval.Comparison) error {
	with, alone := c.WithLeft, c.RightAlone
	outcomes := func(arm eval.Arm) string {
		var counts []string
		for _, status := range slices.Sorted(maps.Keys(arm.Outcomes)) {
			counts = append(counts, fmt.Sprint(arm.Outcomes[status], " ", status))
		}
		return strings.Join(counts, ", ")
	}
	row := func(name string, digits int, spreads ...eval.Spread) []string {
		cells := []string{name}
		for _, s := range spreads {
			cells = append(cells, fmt.Sprintf("%.*f ± %.*f", digits, s.Mean, digits, s.SD))
		}
		return cells
	}
	err := a.table([][]string{
		{"", "WITH THE LEFT", "RIGHT ALONE"},
		{"outcomes", outcomes(with), outcomes(alone)},
		row("sign-offs", 1, with.Signoffs, alone.Signoffs),
		row("steps", 1, with.Steps, alone.Steps),
		row("calls to the right", 1, with.RightCalls, alone.RightCalls),
		row("calls to the left", 1, with.LeftCalls, alone.LeftCalls),
		row("tokens", 0, with.Tokens, alone.Tokens),
		row("cost in USD", 4, with.Cost, alone.Cost),
		row("seconds", 2, with.Seconds, alone.Seconds),
	})
	if err != nil {
		return err
	}
	return a.print(fmt.Sprintf("\nTotals over the tasks (%d), as mean ± standard deviation over the repeats (%d). Actions were simulated.", c.Tasks, c.Repeats))
}
