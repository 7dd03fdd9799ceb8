package core

import (
	"slices"
)

// gateCase gathers what the gate must know of the current step.
func (l *loop) gateCase() Case {
	return l.caseOf(l.current(), l.record.Steps[:len(l.record.Steps)-1])
}

func (l *loop) caseOf(current Step, earlier []Step) Case {
	c := Case{Proposal: current.Proposal, Decision: current.Decision, Circumstances: Circumstances{
		Policy:     l.record.Start.Policy != "",
		Flagged:    l.flagged(),
		Unscreened: l.unscreened(),
		MovedFrom:  l.movedFrom(),
	}}
	earlier = flatten(earlier)
	for _, option := range current.Proposal.Options {
		if anyStep(earlier, func(s *Step) bool { return s.rejected(option) }) {
			c.Rejected = append(c.Rejected, option.ID)
		}
		if anyStep(earlier, func(s *Step) bool { return s.Act != nil && s.Act.Blocked && s.began(option) }) {
			c.Blocked = append(c.Blocked, option.ID)
		}
		if l.uncertain(option, earlier) {
			c.Uncertain = append(c.Uncertain, option.ID)
		}
		if l.replacesUnseen(option) {
			c.Unseen = append(c.Unseen, option.ID)
		}
	}
	return c
}

// movedFrom is empty once a person has approved a change here.
func (l *loop) movedFrom() string {
	if l.past.MovedFrom == "" || anyStep(l.record.Steps, func(s *Step) bool { return s.Signoff != nil && s.Signoff.Moves }) {
		return ""
	}
	return l.past.MovedFrom
}

// changesFolder reports whether the option is a tool's call that may change something.
func (o Option) changesFolder() bool { return o.Tool != "" && !o.reads() }

// turnedDown reports whether a person said no to the step.
func (s Step) turnedDown() bool { return s.Signoff != nil && !s.Signoff.Approved }

// rejected reports whether a person turned the option's call down at this step.
// A rejection that names no option covers them all.
func (s *Step) rejected(option Option) bool {
	return s.turnedDown() && slices.ContainsFunc(s.Proposal.Options, func(o Option) bool {
		return (s.Signoff.Option == "" || s.Signoff.Option == o.ID) && o.sameCall(option)
	})
}

// began reports whether this step started the option's call.
func (s Step) began(option Option) bool {
	if s.Intent == nil {
		return false
	}
	done, _ := s.Proposal.Option(s.Intent.Option)
	return done.sameCall(option)
}
