package core

import (
	"cmp"
	"slices"

	"github.com/hemi/hemi/core/transcript"
)

// Version is one state of something that a call can replace, such as a file.
type Version = transcript.Version

// Sight is a part of a [Version] that a call showed to the right, or that the right wrote itself.
type Sight = transcript.Sight

// replacesUnseen reports whether the option would overwrite something that the right did not
// know in full when it made the call. A read in the same turn comes too late for that.
func (l *loop) replacesUnseen(option Option) bool {
	version := option.Assessment.Replaces
	if version == (Version{}) {
		return false
	}
	sights := l.history.transcript.Sights()
	for _, step := range l.record.sinceLastMessage() {
		if step.changed() && step.Act != nil {
			sights = append(sights, step.Act.Seen...)
		}
	}
	return !transcript.SeenWhole(version, sights)
}

// unseenFault sends back a call that would have run unasked, had the right looked first.
// That spares the user a question. If the right insists in a later turn, the gate asks them.
func (l *loop) unseenFault(next *candidate) (Fault, bool) {
	at := slices.IndexFunc(next.proposal.Options, l.replacesUnseen)
	if at < 0 {
		return Fault{}, false
	}
	option := next.proposal.Options[at]
	earlierTurns := l.record.Steps[:len(l.record.Steps)-len(l.record.sinceLastMessage())]
	told := anyStep(earlierTurns, func(s *Step) bool {
		return s.Fault != nil && s.Fault.Unseen == option.Assessment.Replaces
	})
	ifSeen := l.caseOf(Step{Proposal: next.proposal, Decision: next.decision}, l.record.Steps)
	ifSeen.Unseen = nil
	if told || l.Gate.Admit(ifSeen, option.ID, ActorRight).Outcome != OutcomeProceed {
		return Fault{}, false
	}
	name := l.blank(cmp.Or(option.Assessment.Summary, option.Assessment.Replaces.Name))
	return Fault{
		Call: next.call.ID, Tool: option.Tool, Arguments: option.Arguments, Unseen: option.Assessment.Replaces,
		Problem: "nothing was written: " + name + " exists, and you have not seen all of it as it now is. " +
			"Read it first, and keep what should stay. If it must go unread, make the call again and the user is asked",
	}, true
}
