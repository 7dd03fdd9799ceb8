package core

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
)

// The questions that a [Calibration] can be for.
const (
	CalibratesCommit = "commit"
	CalibratesPermit = "permit"
)

// permitGap keeps a fitted yes threshold above the no threshold. Raising it can only lower the error.
const permitGap = 0.01

// Edition is one exact model, asked in one wording. An error rate measured on
// one edition says nothing of another.
type Edition struct {
	Model   string `json:"model"`
	Wording string `json:"wording"`
}

// Calibration is a threshold that comes with a bound on its error.
type Calibration struct {
	Edition
	// Question is CalibratesCommit or CalibratesPermit.
	Question  string  `json:"question"`
	Threshold float64 `json:"threshold"`
	// Bound is what the error rate stays within, with probability Confidence.
	// For commit that is the share of accepted picks that are wrong; for permit,
	// the share of actions needing a sign-off that are allowed.
	Bound      float64 `json:"bound"`
	Confidence float64 `json:"confidence"`
	Labels     int     `json:"labels"`
}

// Wording returns a fingerprint of how [Decide] words its state and questions.
func Wording() string { return wording() }

var wording = sync.OnceValue(func() string {
	actions := []Action{{Call: "c", Result: "r"}}
	scene := Scene{
		Request: "r", Context: "c", Policy: "p", Situation: "s", Last: &Exchange{Message: "m", Answer: "a"}, Actions: actions,
		Proposal: Proposal{Options: []Option{{ID: "a", Description: "d", Tool: "t"}, {ID: "b"}}},
	}
	scene.batch = []Proposal{scene.Proposal}
	encoded, _ := marshalPlain(Query{State: scene.state(true), Questions: append(scene.questions(), scene.questionsInBatch()...)})
	return fmt.Sprintf("%.6x", sha256.Sum256(encoded))
})

// editionOf is zero for a left that is no model, or whose version cannot be learnt.
func editionOf(ctx context.Context, left Left, provenance Provenance, wording string) Edition {
	model, err := VersionOf(ctx, left, provenance.Model)
	if err != nil || provenance.Heuristic {
		return Edition{}
	}
	return Edition{model, wording}
}

func (c Calibration) holdsFor(d Decision) bool {
	return c.Model != "" && c.Edition == d.Edition && isProbability(c.Threshold)
}

// noteStaleCalibration says, once a run, that a bound which the user may be relying on does not hold.
func (l *loop) noteStaleCalibration(d Decision) {
	calibrations := l.Gate.Calibrations
	if len(calibrations) == 0 || d.Error != "" || slices.ContainsFunc(calibrations, func(c Calibration) bool { return c.holdsFor(d) }) {
		return
	}
	change := fmt.Sprintf("The thresholds were calibrated for %s, and the left is now %s.", calibrations[0].Model, cmp.Or(d.Edition.Model, d.Model))
	if slices.ContainsFunc(calibrations, func(c Calibration) bool { return c.Model == d.Edition.Model }) {
		change = "The thresholds were calibrated for another wording of the left's questions."
	}
	l.noticeOnce(change + " The plain settings apply, and no error bound is claimed.")
}
