package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/calibrate"
	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/settings"
)

type calibrateOptions struct {
	goal                       calibrate.Goal
	json, apply, permits, undo bool
}

func (a *app) calibrateCommand() *cobra.Command {
	opts := calibrateOptions{goal: calibrate.DefaultGoal()}
	command := &cobra.Command{
		Use:   "calibrate [FILE]",
		Short: "Find thresholds whose error rate comes with a bound",
		Long: "Calibrate reads labelled decisions, one JSON object a line, from FILE (- for standard input) or else\n" +
			"those that you labelled with /review. It reports the loosest threshold that keeps errors within the risk.",
		Example: "  hemi eval --out decisions.jsonl; hemi calibrate decisions.jsonl\n  hemi calibrate --risk 0.02 --apply",
		Args:    arguments(0, 1),
		RunE: func(c *cobra.Command, args []string) error {
			switch {
			case opts.undo && (len(args) > 0 || opts.apply || opts.json):
				return usagef("--clear takes no FILE, --apply or --json")
			case opts.undo:
				return a.clearCalibrations(c.Context())
			case opts.permits && len(args) == 0:
				return usagef("--permits is for a FILE; your own labels say which are permits")
			}
			return a.calibrate(c.Context(), opts, args)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.Float64Var(&opts.goal.Risk, "risk", opts.goal.Risk, "the highest acceptable error `RATE`")
	flags.Float64Var(&opts.goal.Confidence, "confidence", opts.goal.Confidence, "the `PROBABILITY` with which the bound must hold")
	flags.BoolVar(&opts.permits, "permits", false, "take every line of FILE as a permit")
	flags.BoolVar(&opts.apply, "apply", false, "use the thresholds from now on, for this model and wording")
	flags.BoolVar(&opts.undo, "clear", false, "stop using all applied thresholds")
	flags.BoolVar(&opts.json, "json", false, "print one JSON object")
	return command
}

func (a *app) calibrate(ctx context.Context, opts calibrateOptions, files []string) error {
	if err := opts.goal.Validate(); err != nil {
		return usageError{err}
	}
	set, err := a.labelledDecisions(ctx, files, opts.permits)
	if err != nil {
		return err
	}
	reports := []calibrate.Report{set.Commit(opts.goal), set.Permit(opts.goal)}
	if reports[1].N == 0 {
		reports = reports[:1]
	} else if reports[0].N == 0 {
		reports = reports[1:]
	}
	applied := []string{}
	if opts.apply {
		if applied, err = a.apply(ctx, set, reports); err != nil {
			return err
		}
	}
	if !opts.json {
		return a.print(describeReports(reports))
	}
	output := struct {
		calibrate.Report
		Permit  *calibrate.Report `json:"permit,omitempty"`
		Applied []string          `json:"applied"`
	}{Report: reports[0], Applied: applied}
	if len(reports) > 1 {
		output.Permit = &reports[1]
	}
	return jsonout.Write(a.out, output)
}

func describeReports(reports []calibrate.Report) string {
	var parts []string
	for _, report := range reports {
		parts = append(parts, strings.TrimSpace(strings.ToUpper(report.Question)+"\n"+report.Summary()+"\n\n"+report.Plots()))
	}
	return strings.Join(parts, "\n\n")
}

func (a *app) labelledDecisions(ctx context.Context, files []string, permits bool) (*calibrate.Set, error) {
	if len(files) == 0 {
		store, err := a.openStore()
		if err != nil {
			return nil, err
		}
		set, err := store.Reviewed(ctx)
		if err == nil && set.Len() == 0 {
			a.notify("no decisions are labelled yet; label some with /review in the chat, or give a file")
		}
		return set, err
	}
	source := a.in
	if files[0] != "-" {
		file, err := os.Open(files[0])
		if err != nil {
			return nil, usageError{err}
		}
		defer file.Close()
		source = file
	}
	set, text := &calibrate.Set{AllPermits: permits}, a.encoding.NewReader(source)
	defer func() { a.noteDoubt(files[0], text.Doubt()) }()
	if _, err := unlessCancelled(ctx, func() (struct{}, error) { return struct{}{}, set.Read(text) }); err != nil {
		return nil, usagef("%s: %w", files[0], err)
	}
	return set, nil
}

// apply stores each threshold that qualified, and returns their questions.
func (a *app) apply(ctx context.Context, set *calibrate.Set, reports []calibrate.Report) (applied []string, err error) {
	store, err := a.openStore()
	if err != nil {
		return nil, err
	}
	s, applied := a.current.Load(), []string{}
	earlier, err := store.Calibrations(ctx)
	if err != nil {
		return nil, err
	}
	decides := func(r calibrate.Report) bool {
		return r.Threshold != nil || r.Cause == calibrate.TooManyErrors && len(earlier) > 0
	}
	if !slices.ContainsFunc(reports, decides) {
		a.notify("no threshold qualifies, so nothing was applied, and any that was applied before still stands; --clear removes it")
		return applied, nil
	}
	edition, err := a.editionOf(ctx, s, set)
	if err != nil {
		return nil, err
	}
	for _, report := range reports {
		c, qualifies := report.Calibration(edition)
		if !qualifies {
			if err := a.withdrawIfRefuted(ctx, store, edition, report); err != nil {
				return nil, err
			}
			continue
		}
		if err := store.SaveCalibration(ctx, c); err != nil {
			return nil, err
		}
		applied = append(applied, c.Question)
		a.notify(fmt.Sprintf("the %s threshold is now %.4g for %s", c.Question, c.Threshold, c.Model))
		if c.Question == core.CalibratesPermit && c.Threshold <= s.Harness.PermitNo {
			a.notify(fmt.Sprintf("the gate keeps it just above the no threshold, %g", s.Harness.PermitNo))
		}
		if name := calibratedVariables[c.Question]; setByUser(s, c) {
			a.notify(fmt.Sprintf("%s is set (%s), and wins until you unset it", name, s.Value(name).Source))
		}
	}
	return applied, nil
}

// withdrawIfRefuted removes a threshold whose bound the new labels no longer bear out. Too few labels refute nothing.
func (a *app) withdrawIfRefuted(
	ctx context.Context, store *conversation.Store, edition core.Edition, report calibrate.Report,
) error {
	if report.Cause != calibrate.TooManyErrors {
		a.notify("no " + report.Question + " threshold qualifies, and any that was applied before still stands")
		return nil
	}
	removed, err := store.RemoveCalibration(ctx, edition, report.Question)
	notice := "no " + report.Question + " threshold qualifies"
	if removed {
		notice += ", so the one that was applied before is withdrawn"
	}
	a.notify(notice)
	return err
}

// editionOf returns what the decisions were made by. If they do not say, it takes the user's word that it is the present left.
func (a *app) editionOf(ctx context.Context, s *settings.Settings, set *calibrate.Set) (core.Edition, error) {
	edition, agreed := set.Edition()
	switch {
	case !agreed:
		return edition, usagef("the decisions come from more than one model or wording, and a threshold holds for one; split the file")
	case edition.Wording != "" && edition.Wording != core.Wording():
		return edition, usagef("the decisions answer another wording of the questions than this hemi asks; gather them again")
	case edition.Model != "":
		return core.Edition{Model: edition.Model, Wording: core.Wording()}, nil
	}
	left, err := providers.NewLeft(ctx, s)
	if err != nil {
		return edition, err
	}
	decision, _ := core.Decide(ctx, left, core.Scene{Request: "Say hello.", Proposal: core.Proposal{Options: []core.Option{{ID: "greet"}}}})
	switch {
	case decision.Error != "":
		return edition, errors.New("cannot learn which model the left is: " + decision.Error)
	case decision.Edition.Model == "":
		return edition, usagef("the left is %s, which has no model version to calibrate; set LEFT_PROVIDER", decision.Model)
	}
	a.notify("the decisions name no model, so the bound holds only if they are " + decision.Edition.Model + "'s answers to hemi's own questions")
	return decision.Edition, nil
}

func (a *app) clearCalibrations(ctx context.Context) error {
	store, err := a.openStore()
	if err == nil {
		err = store.ClearCalibrations(ctx)
	}
	if err != nil {
		return err
	}
	return a.print("The plain thresholds apply again. Your labels are kept.")
}
