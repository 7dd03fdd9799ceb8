package trace

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/cells"
)

// dial is one of the gate's thresholds.
type dial int

const (
	commitDial dial = iota
	yesDial
	noDial
	dials
)

func (d dial) String() string { return [dials]string{"commit", "permit yes", "permit no"}[d] }

func (d dial) of(t *core.Thresholds) *float64 {
	return [dials]*float64{&t.Commit, &t.PermitYes, &t.PermitNo}[d]
}

// Trial is thresholds that are being tried out on recorded steps. It changes no setting, and its
// zero value moves none.
type Trial struct {
	inHand dial
	moved  [dials]bool
	to     core.Thresholds
}

// anyMoved reports whether any threshold is being tried.
func (t Trial) anyMoved() bool { return t.moved != [dials]bool{} }

// Next takes up another threshold.
func (t *Trial) Next() { t.inHand = (t.inHand + 1) % dials }

// Move moves the threshold in hand by hundredths from where it stands in run, as far as is valid.
func (t *Trial) Move(run *core.Record, hundredths int) {
	own, by := lastThresholds(run), math.Copysign(1, float64(hundredths))
	for range max(hundredths, -hundredths) {
		tried := t.over(own)
		value := t.inHand.of(&tried)
		if *value = (math.Round(*value*100) + by) / 100; tried.Validate() != nil {
			return
		}
		t.to, t.moved[t.inHand] = tried, *value != *t.inHand.of(&own)
	}
}

// over returns own with the moved thresholds in their places. One that has moved has no bound.
func (t Trial) over(own core.Thresholds) core.Thresholds {
	for d := range dials {
		if t.moved[d] {
			*d.of(&own) = *d.of(&t.to)
		}
	}
	if t.moved[commitDial] {
		own.CommitBound = 0
	}
	if t.moved[yesDial] {
		own.PermitBound = 0
	}
	return own
}

// thresholds are those that a step is drawn against. An errand's steps have bars of their own.
func (t Trial) thresholds(step core.Step) core.Thresholds {
	if step.Offered {
		return thresholds(step)
	}
	return t.over(thresholds(step))
}

// change returns how the step would be settled, if that is not how it was.
func (t Trial) change(step core.Step) (core.Settlement, bool) {
	if !t.anyMoved() || step.Offered {
		return core.Settlement{}, false
	}
	own := thresholds(step)
	would := step.Regate(t.over(own))
	return would, would != step.Regate(own)
}

// Header draws two lines: the threshold in hand, and which of the run's steps would be settled differently.
func (t Trial) Header(theme *themes.Theme, run *core.Record, width int) []string {
	own := lastThresholds(run)
	tried := t.over(own)
	control := t.inHand.String() + " " + theme.Focus.Render("◂ "+figure(*t.inHand.of(&tried))+" ▸")
	if t.moved[t.inHand] {
		control += theme.Muted.Render(" was " + figure(*t.inHand.of(&own)))
	}
	controls := []string{control}
	for d := range dials {
		if t.moved[d] && d != t.inHand {
			controls = append(controls, theme.Muted.Render("· "+d.String()+" "+figure(*d.of(&tried))))
		}
	}
	var changed []string
	for _, step := range run.Steps {
		if _, differs := t.change(step); differs {
			changed = append(changed, strconv.Itoa(step.Number))
		}
	}
	outcome := theme.Muted.Render("←→ tries another; nothing is saved")
	switch {
	case len(changed) > 0:
		outcome = theme.Warn.Render(fmt.Sprintf("≠ %d of %s would change: step %s", len(changed), Count(len(run.Steps), "step"), strings.Join(changed, ", ")))
	case t.anyMoved():
		outcome = theme.Muted.Render("no step of this run would change")
	}
	return []string{cells.Clip("  "+strings.Join(controls, " "), width), cells.Clip("  "+outcome, width)}
}

// lastThresholds are those of the run's latest verdict.
func lastThresholds(run *core.Record) core.Thresholds {
	var last core.Step
	for _, step := range run.Steps {
		if len(step.Verdicts) > 0 && !step.Offered {
			last = step
		}
	}
	return thresholds(last)
}

// figure writes a threshold with two decimals, or up to four where a fitted one has them.
func figure(threshold float64) string {
	text := fmt.Sprintf("%.4f", threshold)
	return strings.TrimSuffix(strings.TrimSuffix(text, "0"), "0")
}

// bounded writes a threshold with the error rate that was certified for it, if any, rounded up.
func bounded(threshold, bound float64) string {
	if bound == 0 {
		return figure(threshold)
	}
	const slack = 1e-9 // so that 0.07 is not rounded up to 7.1%
	return fmt.Sprintf("%s · error ≤ %g%%", figure(threshold), math.Ceil(bound*1000-slack)/10)
}
