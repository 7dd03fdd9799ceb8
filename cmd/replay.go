package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers"
)

type replayOptions struct {
	// Each threshold is nil where a step keeps its own.
	commit, permitYes, permitNo *float64
	all, askLeft, json          bool
}

// change is a step that would have been settled differently.
type change struct {
	Conversation string          `json:"conversation"`
	Run          string          `json:"run"`
	Step         int             `json:"step"`
	Was          core.Settlement `json:"was"`
	Now          core.Settlement `json:"now"`
}

type replayReport struct {
	Steps   int `json:"steps"`
	Changed int `json:"changed"`
	// Failed counts the steps that the present left gave no reading of.
	Failed  int      `json:"failed"`
	Changes []change `json:"changes"`
}

func (a *app) replayCommand() *cobra.Command {
	var opts replayOptions
	command := &cobra.Command{
		Use:   "replay [ID]",
		Short: "See which stored steps other thresholds, or another left, would settle differently",
		Long: "Replay judges the steps of a conversation or a run again. It carries nothing out, and calls no model\n" +
			"unless --ask-left is given. Each step is judged by itself, as if those before it had gone as they did.",
		Example: "  hemi replay --all --commit 0.7",
		Args:    arguments(0, 1),
		RunE:    func(c *cobra.Command, args []string) error { return a.replay(c.Context(), opts, args) },
	}
	threshold := func(into **float64) func(string) error {
		return func(text string) error {
			p, err := strconv.ParseFloat(text, 64)
			if *into = &p; err != nil || !(p >= 0 && p <= 1) {
				return errors.New("give a probability from 0 to 1, such as 0.8")
			}
			return nil
		}
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.Func("commit", "judge with the commit threshold `P`", threshold(&opts.commit))
	flags.Func("permit-yes", "judge with the permit's yes threshold `P`", threshold(&opts.permitYes))
	flags.Func("permit-no", "judge with the permit's no threshold `P`", threshold(&opts.permitNo))
	flags.BoolVar(&opts.all, "all", false, "replay the whole history")
	flags.BoolVar(&opts.askLeft, "ask-left", false, "put the stored questions to the present left")
	flags.BoolVar(&opts.json, "json", false, "print one JSON object")
	return command
}

func (opts replayOptions) over(t core.Thresholds) core.Thresholds {
	return core.Thresholds{
		Commit: *cmp.Or(opts.commit, &t.Commit), PermitYes: *cmp.Or(opts.permitYes, &t.PermitYes), PermitNo: *cmp.Or(opts.permitNo, &t.PermitNo),
	}
}

func (a *app) replay(ctx context.Context, opts replayOptions, ids []string) error {
	if opts.all == (len(ids) > 0) {
		return usagef("give either the ID of a conversation or a run, or --all")
	}
	// What a flag leaves out is checked with each step's own.
	if opts.permitYes != nil && opts.permitNo != nil {
		if err := opts.over(core.DefaultThresholds()).Validate(); err != nil {
			return usageError{err}
		}
	}
	records, err := a.storedRuns(ctx, ids)
	if err != nil {
		return err
	}
	var left core.Left
	if opts.askLeft {
		if left, err = providers.NewLeft(ctx, a.current.Load()); err != nil {
			return err
		}
	}
	report := replayReport{Changes: []change{}}
	for record, err := range records {
		for i := 0; i < len(record.Steps) && err == nil; i++ {
			err = a.replayStep(ctx, opts, left, record, record.Steps[i], &report)
		}
		if err != nil {
			return err
		}
	}
	if opts.json {
		return jsonout.Write(a.out, report)
	}
	return a.printReplay(report)
}

// storedRuns yields the runs of a conversation, one run, or with no id all that have steps.
func (a *app) storedRuns(ctx context.Context, ids []string) (iter.Seq2[core.Record, error], error) {
	store, err := a.openStore()
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		return store.Gated(ctx), nil
	}
	c, err := a.conversation(ctx, ids[0])
	if err == nil {
		return c.Records(ctx), nil
	}
	if errors.Is(err, conversation.ErrNotFound) {
		for record, failure := range store.Gated(ctx) {
			if failure != nil || record.ID == ids[0] {
				return func(yield func(core.Record, error) bool) { yield(record, failure) }, nil
			}
		}
	}
	return nil, err
}

func (a *app) replayStep(ctx context.Context, opts replayOptions, left core.Left, record core.Record, step core.Step, report *replayReport) error {
	// An errand's steps are held to its own bars.
	if len(step.Verdicts) == 0 || step.Offered {
		return nil
	}
	recorded := step.Verdicts[0].Thresholds
	thresholds, was := opts.over(recorded), step.Regate(recorded)
	if err := thresholds.Validate(); err != nil {
		return usageError{err}
	}
	if left != nil {
		var err error
		if step, err = step.Redecide(ctx, left); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			report.Failed++
			a.notify(fmt.Sprintf("step %d of %s: %v", step.Number, record.ID, err))
		}
	}
	report.Steps++
	if now := step.Regate(thresholds); now != was {
		report.Changed++
		report.Changes = append(report.Changes, change{record.Conversation, record.ID, step.Number, was, now})
	}
	return nil
}

func (a *app) printReplay(report replayReport) error {
	if report.Changed > 0 {
		rows := [][]string{{"CONVERSATION", "RUN", "STEP", "WAS", "WOULD BE"}}
		for _, c := range report.Changes {
			rows = append(rows, []string{c.Conversation, c.Run, strconv.Itoa(c.Step), c.Was.String(), c.Now.String()})
		}
		if err := a.table(append(rows, nil)); err != nil {
			return err
		}
	}
	return a.print(fmt.Sprintf("%d of %d steps would have been settled differently.", report.Changed, report.Steps))
}
