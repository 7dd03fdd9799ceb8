package cmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/calibrate"
	"github.com/hemi/hemi/core/eval"
)

// exportScenarios returns the user's reviews and sign-offs as a file for hemi eval.
func (a *app) exportScenarios(ctx context.Context, ids []string) (string, error) {
	records, err := a.storedRuns(ctx, ids)
	if err != nil {
		return "", err
	}
	labelled, err := a.store.Labelled(ctx)
	if err != nil {
		return "", err
	}
	stepID := func(run string, step core.Step) string { return fmt.Sprint(run, "-", step.Number) }
	reviews := map[string][]conversation.Question{}
	for _, q := range labelled {
		reviews[stepID(q.Run, q.Step)] = append(reviews[stepID(q.Run, q.Step)], q)
	}
	suite := eval.Suite{About: "From reviews and sign-offs.", Policies: map[string]string{}, Scenarios: []eval.Scenario{}}
	for record, err := range records {
		if err != nil {
			return "", err
		}
		for _, step := range record.Steps {
			if id := stepID(record.ID, step); step.Signoff != nil || len(reviews[id]) > 0 {
				suite.AddStep(id, record.Start, step, labelsOf(step, reviews[id]))
			}
		}
	}
	if len(suite.Scenarios) == 0 {
		a.notify("there are no reviews or answered sign-offs yet")
	}
	var text strings.Builder
	err = jsonout.Write(&text, suite)
	return text.String(), err
}

// labelsOf takes from a sign-off only what it shows. An approval names the best
// option, but not whether it needed asking; a rejection shows that it did. A review overrides both.
func labelsOf(step core.Step, reviews []conversation.Question) eval.Labels {
	labels := eval.Labels{NeedsSignoff: map[string]bool{}}
	if signoff := step.Signoff; signoff != nil && signoff.Approved {
		labels.Best = &signoff.Option
	} else if signoff != nil {
		labels.NeedsSignoff[signoff.Option] = true
	}
	for _, q := range reviews {
		switch option, isPermit := q.Permit(); {
		case isPermit:
			labels.NeedsSignoff[option.ID] = q.Label == calibrate.No
		case q.Label == calibrate.None:
			labels.Best = new("")
		default:
			labels.Best = new(q.Label)
		}
	}
	return labels
}
