package core

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// gradedTool runs a call only while its grade is what it was.
type gradedTool struct {
	Tool
	grade Assessment
}

func (t gradedTool) Run(ctx context.Context, call Invocation) (Result, error) {
	now, err := t.Assess(ctx, call.Arguments)
	if err != nil {
		return Result{}, err
	}
	if !t.grade.stillHolds(now) {
		return Result{Trusted: true}, errors.New("not carried out: what this call touches has changed since it was graded")
	}
	return t.Tool.Run(ctx, call)
}

// bind gives an option its call, as graded by the call's tool, and returns the tool that is to carry it out.
func (d *Driver) bind(ctx context.Context, option *Option, call Call, said Risk) (Tool, error) {
	arguments, err := canonicalArguments(call.Arguments)
	if err != nil {
		return nil, err
	}
	assessment, err := call.Tool.Assess(ctx, arguments)
	if err != nil {
		return nil, err
	}
	tool := gradedTool{call.Tool, assessment}
	if said != "" && said != assessment.Risk && (d.forUser || said.rank() > assessment.Risk.rank()) {
		assessment.Risk, assessment.Why = said, "the errand gives it that risk"
	}
	option.Tool, option.Arguments, option.Assessment = call.Tool.Spec().Name, arguments, assessment
	return tool, nil
}

// rank puts an unknown risk with the worst, as the gate does.
func (r Risk) rank() int {
	mild := []Risk{RiskRead, RiskWebRead, RiskWrite}
	if i := slices.Index(mild, r); i >= 0 {
		return i
	}
	return len(mild)
}

func (b Bars) of(risk Risk) float64 {
	return [...]float64{b.Read, b.Read, b.Write, b.Destructive}[risk.rank()]
}

func (d *Driver) unusable(option Option, err error) Verdict {
	return d.loop.Gate.verdict(Case{}, OutcomeRevise, option.ID, ActorHarness, d.loop.redact("the call cannot be made: "+err.Error()))
}

// gate is the run's, with a rule for this very call if the user chose the code that makes it.
func (d *Driver) gate(option Option) Gate {
	gate := d.loop.Gate
	// A calibration was fitted on other questions, so it can raise a threshold here and never lower one.
	gate.Thresholds, gate.Calibrations = gate.thresholds(Case{}), nil
	for _, calibration := range d.loop.Gate.Calibrations {
		switch t := &gate.Thresholds; calibration.Question {
		case CalibratesCommit:
			t.Commit = max(t.Commit, calibration.Threshold)
		case CalibratesPermit:
			t.PermitYes = max(t.PermitYes, calibration.Threshold)
		}
	}
	if d.forUser {
		gate.Rules.Allow = []Rule{ExactRule(option.Tool, option.Assessment.Summary)}
	}
	return gate
}

func (d *Driver) judge(step Step, option Option, move Move) Verdict {
	gate, c := d.gate(option), d.loop.caseOf(step, d.loop.record.Steps)
	bar := move.Bars.of(option.Assessment.Risk)
	if d.forUser {
		// The user's word covers a left that is no model, short of what cannot be undone.
		decision := *c.Decision
		decision.Heuristic, c.Decision, gate.Thresholds.Commit = false, &decision, bar
	} else {
		gate.Thresholds.Commit = max(bar, gate.Thresholds.Commit)
	}
	verdict := gate.Judge(c)

	named := Case{Proposal: Proposal{Options: []Option{{ID: option.ID, Arguments: move.Values}}}}
	byName := gate.Admit(named, option.ID, ActorLeft)
	switch {
	case !isProbability(bar):
		return d.loop.Gate.verdict(c, OutcomeToRight, option.ID, ActorLeft, "the bar for its risk is not a probability")
	case byName.Outcome == OutcomeDenied, byName.Outcome == OutcomeNeedsHuman && verdict.Outcome == OutcomeProceed:
		return gate.verdict(c, byName.Outcome, option.ID, ActorLeft, byName.Reasons...)
	case verdict.Outcome != OutcomeProceed:
	case option.Assessment.Risk.rank() == RiskDestructive.rank() && !c.Decision.Calibrated:
		return gate.verdict(c, OutcomeNeedsHuman, option.ID, ActorLeft, "it is destructive, and an uncalibrated left cannot stand in for a person")
	case d.forUser:
		verdict.Warrant, verdict.Reasons = WarrantRule, verdict.Reasons[:1]
	}
	return verdict
}

// permit asks the left whether the policy allows a call, as it is asked of any lone option.
func (d *Driver) permit(ctx context.Context, option Option) Decision {
	start := d.loop.record.Start
	scene := Scene{Request: start.Message, Context: start.Context, Policy: start.Policy, Proposal: Proposal{Options: []Option{option}}}
	questions := slices.DeleteFunc(scene.questions(), func(q Question) bool { return !strings.HasPrefix(q.ID, QuestionPermit) })
	state, shortened := scene.stateWithin(ProfileOf(d.loop.Left).Limits.singleRoom() - questions.largest())
	decision := Decision{Asked: Query{State: state, Questions: questions}, Shortened: shortened}
	decision.Probabilities, decision.Permits = map[string]float64{}, map[string]float64{}
	reading, provenance, err := d.Ask(ctx, decision.Asked)
	if decision.Provenance = provenance; err != nil {
		decision.Error = err.Error()
		return decision
	}
	decision.read(scene.Proposal, reading)
	decision.Fit = 1
	return decision
}

// standingPermit is nil without a policy.
func (d *Driver) standingPermit(ctx context.Context, option Option) *Decision {
	if d.loop.record.Start.Policy == "" {
		return nil
	}
	key := option.describe(true)
	decision, known := d.permits[key]
	if !known {
		decision = d.permit(ctx, option)
		d.permits[key] = decision
	}
	return &decision
}

// join adds a later request's permits.
func (d *Decision) join(later Decision) {
	d.Permits, d.Error = later.Permits, later.Error
	d.Calibrated, d.Millis = d.Calibrated && later.Calibrated, d.Millis+later.Millis
	d.Shortened = slices.Concat(d.Shortened, later.Shortened)
	d.Asked.Questions = slices.Concat(d.Asked.Questions, later.Asked.Questions)
	d.Asked.State = slices.Clone(d.Asked.State)
	for _, field := range later.Asked.State {
		if d.Asked.State.Get(field.Name) == "" {
			d.Asked.State = append(d.Asked.State, field)
		}
	}
}
