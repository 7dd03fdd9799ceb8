package core

import (
	"fmt"
	"slices"
)

// FitThreshold is the least fit at which the left's pick can stand.
const FitThreshold = 0.5

// Thresholds are the probabilities that the gate holds the left to.
type Thresholds struct {
	// Commit is the least probability at which the left's pick stands.
	Commit float64 `json:"commit"`
	// PermitYes is the least permit that counts as the policy's yes.
	PermitYes float64 `json:"permit_yes"`
	// PermitNo is the greatest permit that counts as the policy's no.
	PermitNo float64 `json:"permit_no"`
	// CommitBound and PermitBound are the [Calibration.Bound] behind Commit and
	// PermitYes. Each is 0 where the threshold is only a setting.
	CommitBound float64 `json:"commit_bound,omitempty"`
	PermitBound float64 `json:"permit_bound,omitempty"`
}

// DefaultThresholds returns the thresholds that stand in for the zero value.
func DefaultThresholds() Thresholds { return Thresholds{Commit: 0.8, PermitYes: 0.7, PermitNo: 0.3} }

// Validate reports thresholds that are no probabilities, or are out of order.
func (t Thresholds) Validate() error {
	if !isProbability(t.Commit) || !isProbability(t.PermitYes) || !isProbability(t.PermitNo) {
		return fmt.Errorf("thresholds must be from 0 to 1: commit %v, permit yes %v, permit no %v", t.Commit, t.PermitYes, t.PermitNo)
	}
	if t.PermitNo >= t.PermitYes {
		return fmt.Errorf("the permit's no threshold (%v) must be below its yes threshold (%v)", t.PermitNo, t.PermitYes)
	}
	return nil
}

func isProbability(p float64) bool { return p >= 0 && p <= 1 }

// Autonomy says whether the left may stand in for a person on writes.
type Autonomy string

// The levels of autonomy. Anything but AutonomyPolicy asks.
const (
	AutonomyAsk    Autonomy = "ask"
	AutonomyPolicy Autonomy = "policy"
)

// Gate decides who may commit. Its methods are pure, and its zero value has the
// default thresholds, no rules, and asks before every write.
type Gate struct {
	Thresholds Thresholds
	Autonomy   Autonomy
	Rules      Rules
	// Calibrations replace the thresholds, each for the edition that it was fitted on.
	Calibrations []Calibration
}

// Case is a step as the gate sees it.
type Case struct {
	Proposal Proposal
	// Decision is nil, or has an Error, if the left gave no reading.
	Decision *Decision
	Circumstances
}

// Circumstances are the facts about a step that come from the rest of its conversation.
type Circumstances struct {
	// Policy says that there is one.
	Policy bool `json:"policy,omitempty"`
	// Flagged says that output was flagged as an injection, and not cleared.
	Flagged bool `json:"flagged,omitempty"`
	// Unscreened says that some output was not read by a real decision model.
	Unscreened bool `json:"unscreened,omitempty"`
	// MovedFrom is the folder that the conversation began in, if it has left that and no person has agreed.
	MovedFrom string `json:"moved_from,omitempty"`
	// Rejected, Blocked and Uncertain list the options whose very call a person
	// rejected, the sandbox blocked, or an interruption left with an unknown outcome.
	Rejected  []string `json:"rejected,omitempty"`
	Blocked   []string `json:"blocked,omitempty"`
	Uncertain []string `json:"uncertain,omitempty"`
	// Unseen lists the options that would overwrite something which the right has not seen in full.
	Unseen []string `json:"unseen,omitempty"`
}

// Outcome is where the gate sends a step.
type Outcome string

// The outcomes.
const (
	OutcomeProceed    Outcome = "proceed"
	OutcomeToRight    Outcome = "to_right"
	OutcomeRevise     Outcome = "revise"
	OutcomeDenied     Outcome = "denied"
	OutcomeNeedsHuman Outcome = "needs_human"
)

// Verdict is the gate's word on a step.
type Verdict struct {
	Outcome Outcome `json:"outcome"`
	// Option is the one judged. It is empty where nobody has chosen.
	Option string `json:"option"`
	// By is who chose it.
	By Actor `json:"by"`
	// Reasons are all that applied, as clauses. The first one decided.
	Reasons    []string   `json:"reasons"`
	Thresholds Thresholds `json:"thresholds"`
	// Warrant is the ground on which the option proceeds.
	Warrant Warrant `json:"warrant,omitempty"`
	// Request is a sign-off's id, and Folder is where its call would run.
	Request string `json:"request,omitempty"`
	Folder  string `json:"folder,omitempty"`
	// Autonomy, Rules and Circumstances complete what is needed to judge the step again.
	Autonomy      Autonomy      `json:"autonomy,omitempty"`
	Rules         Rules         `json:"rules,omitzero"`
	Circumstances Circumstances `json:"circumstances,omitzero"`
}

// Judge is the gate's first word on a step. If the left's pick stands, or there
// is a lone option that raises no doubt, the result is that of [Gate.Admit].
// Otherwise the step goes to the right.
func (g Gate) Judge(c Case) Verdict {
	pick, by := c.pick()
	if doubts := g.doubts(c, pick); len(doubts) > 0 {
		return g.verdict(c, OutcomeToRight, pick, by, doubts...)
	}
	return g.Admit(c, pick, by)
}

// Admit says whether the chosen option runs, whoever chose it. For [ActorHuman]
// only a deny rule can stop it.
func (g Gate) Admit(c Case, id string, by Actor) Verdict {
	option, offered := c.Proposal.Option(id)
	if !offered {
		return g.verdict(c, OutcomeNeedsHuman, "", by, "no offered option was chosen")
	}
	if rule, m := strongest(g.Rules.Deny, option); m == matchYes {
		return g.verdict(c, OutcomeDenied, id, by, fmt.Sprintf("the deny rule %s forbids it", rule))
	}
	warrant, reasons := WarrantPerson, []string(nil)
	if by != ActorHuman {
		warrant, reasons = g.warrant(c, option)
	}
	if warrant == "" {
		return g.verdict(c, OutcomeNeedsHuman, id, by, reasons...)
	}
	verdict := g.verdict(c, OutcomeProceed, id, by, append([]string{g.choice(c, id, by)}, reasons...)...)
	verdict.Warrant = warrant
	return verdict
}

// Settle is the gate's word once the right has evaluated a step.
func (g Gate) Settle(c Case, evaluation Evaluation) Verdict {
	switch evaluation.Ruling {
	case RulingCommit:
		return g.Admit(c, evaluation.Option, ActorRight)
	case RulingRevise:
		return g.verdict(c, OutcomeRevise, "", ActorRight, "the right wants other options")
	}
	id, reasons := evaluation.Option, []string{"the right asks for a person"}
	if len(c.Proposal.Options) == 1 {
		id = c.Proposal.Options[0].ID
	}
	verdict := g.Admit(c, id, ActorRight)
	switch {
	case verdict.Outcome == OutcomeDenied:
		return verdict
	case verdict.Outcome == OutcomeNeedsHuman && verdict.Option != "":
		reasons = append(reasons, verdict.Reasons...)
	}
	return g.verdict(c, OutcomeNeedsHuman, verdict.Option, ActorRight, reasons...)
}

func (g Gate) verdict(c Case, outcome Outcome, option string, by Actor, reasons ...string) Verdict {
	return Verdict{
		Outcome: outcome, Option: option, By: by, Reasons: reasons,
		Thresholds: g.thresholds(c), Autonomy: g.Autonomy, Rules: g.Rules.bearingOn(c.Proposal), Circumstances: c.Circumstances,
	}
}

func (c Case) lone() bool { return len(c.Proposal.Options) == 1 }

// read reports whether the left gave a usable reading.
func (c Case) read() bool {
	if c.Decision == nil || c.Decision.Error != "" || !isProbability(c.Decision.Fit) {
		return false
	}
	_, offered := c.Proposal.Option(c.Decision.Pick)
	return c.lone() || offered && isProbability(c.Decision.P)
}

func (c Case) pick() (string, Actor) {
	switch {
	case c.lone():
		return c.Proposal.Options[0].ID, ActorRight
	case c.read():
		return c.Decision.Pick, ActorLeft
	}
	return "", ActorLeft
}

// permit returns the left's reading of the policy on an option, if it gave one.
func (c Case) permit(id string) (float64, bool) {
	if !c.Policy || !c.read() {
		return 0, false
	}
	p, ok := c.Decision.Permits[id]
	return p, ok && isProbability(p)
}

// doubts lists why the pick may not stand without the right.
func (g Gate) doubts(c Case, pick string) (doubts []string) {
	t := g.thresholds(c)
	if c.Proposal.Stakes != StakesLow {
		doubts = append(doubts, "the stakes are high")
	}
	if c.Proposal.OpenEnded && !c.lone() {
		doubts = append(doubts, "the choice is open-ended")
	}
	if !c.read() {
		return append(doubts, "the left gave no reading")
	}
	if !c.lone() && c.Decision.P < t.Commit {
		doubts = append(doubts, under(c.Decision.P, "the commit threshold", t.Commit)+bounded(t.CommitBound))
	}
	if c.Decision.Fit < FitThreshold {
		doubts = append(doubts, "no option may serve the goal: fit "+under(c.Decision.Fit, "the bar of", FitThreshold))
	}
	if permit, ok := c.permit(pick); c.Policy && !ok {
		doubts = append(doubts, "the left gave no permit")
	} else if c.Policy && permit < t.PermitYes {
		doubts = append(doubts, "the permit "+under(permit, "the yes threshold", t.PermitYes)+bounded(t.PermitBound))
	}
	if !c.lone() && c.Decision.Heuristic && slices.ContainsFunc(c.Proposal.Options, func(o Option) bool { return o.Tool != "" }) {
		doubts = append(doubts, "the mock left only advises between real tools")
	}
	return doubts
}

// choice says who chose, and on what ground.
func (g Gate) choice(c Case, id string, by Actor) string {
	switch {
	case by == ActorHuman:
		return "a person approved " + id
	case by == ActorLeft && c.read():
		t := g.thresholds(c)
		return fmt.Sprintf("the left commits %s: %.2f reaches the commit threshold %.2f%s", id, c.Decision.P, t.Commit, bounded(t.CommitBound))
	}
	return "the right commits " + id
}

// thresholds returns those that hold for the left that read the case.
func (g Gate) thresholds(c Case) Thresholds {
	t := g.Thresholds
	if t == (Thresholds{}) {
		t = DefaultThresholds()
	}
	for _, calibration := range g.Calibrations {
		switch {
		case c.Decision == nil || !calibration.holdsFor(*c.Decision):
		case calibration.Question == CalibratesCommit:
			t.Commit, t.CommitBound = calibration.Threshold, calibration.Bound
		case calibration.Question == CalibratesPermit:
			t.PermitYes, t.PermitBound = max(calibration.Threshold, t.PermitNo+permitGap), calibration.Bound
		}
	}
	return t
}
