package core

import (
	"cmp"
	"slices"
	"time"
)

// Record is what a run's events add up to. The zero value is ready for [Record.Apply].
type Record struct {
	Conversation string
	ID           string
	// Seq and Time are those of the last event.
	Seq   int
	Time  time.Time
	Start Start
	Notes []Note
	// Outlook is the latest one, and Turns counts them.
	Outlook Outlook
	Turns   int
	// Reasoning holds the thinking of each turn that showed any.
	Reasoning []string
	Steps     []Step
	Notices   []string
	Draft     string
	Check     *Check
	Answer    *Answer
	// End is nil while the run goes on, and if it was interrupted.
	End *End
	// Usage is as of the last end.
	Usage Usage

	// stepsBefore is how many steps there were when the allowance was last renewed.
	stepsBefore int
	speech
}

// Step is one proposal and what became of it, or else one failed verification or one [Fault].
type Step struct {
	Number int
	// Outlook is from the turn that led to this step.
	Outlook    Outlook
	Proposal   Proposal
	Decision   *Decision
	Evaluation *Evaluation
	// Verdicts are the gate's, in order. The last one stands.
	Verdicts  []Verdict
	Signoff   *Signoff
	Withdrawn bool
	// An Intent without an Act is an action whose outcome is unknown.
	Intent *Intent
	Act    *Act
	Screen *Screen
	// Cleared says that the user lifted the flag on this step's output.
	Cleared bool
	// Verification is set, in place of a proposal, on a step that failed it.
	Verification *Verification
	// Fault is set on a step whose call could not work. Its proposal only names that call.
	Fault *Fault
	// Offered says that plain code listed the options, through a [Driver]. Such a step never waits for a person.
	Offered bool
	// Inner are the steps that this step's tool took, numbered from 1.
	Inner []Step
}

// Request is a sign-off that is waiting for a person.
type Request struct {
	ID string
	// Step holds the options, and the left's and the right's view of them.
	Step Step
	// Verdict has the flagged option, if there is one, the reasons and the folder.
	Verdict Verdict
	// Behind counts the calls of the same turn that wait for the answer.
	Behind int
}

// Replay returns the record of one run's events.
func Replay(events []Event) Record {
	var record Record
	for _, event := range events {
		record.Apply(event)
	}
	return record
}

// Apply adds an event to the record, and ignores a transient one. A record that
// has been copied by assignment shares its steps; see [Record.Clone].
func (r *Record) Apply(event Event) {
	if event.Transient() {
		return
	}
	r.Conversation, r.ID, r.Seq, r.Time = event.Conversation, event.Run, event.Seq, event.Time
	switch data := event.Data.(type) {
	case Start:
		r.Start = data
	case Recall:
		r.Notes = data.Notes
	case Plan:
		r.addTurn(Outlook(data))
	case Reintegration:
		r.addTurn(Outlook(data))
	case Fault:
		option := Option{ID: optionID(idOfTool(data.Tool)), Tool: data.Tool, Arguments: data.Arguments}
		r.addStep(Step{Proposal: Proposal{Call: data.Call, Options: []Option{option}}, Fault: &data})
	case Proposal:
		r.addStep(Step{Proposal: data})
	case Offer:
		r.addStep(Step{Proposal: Proposal(data), Offered: true})
	case Verification:
		if !data.Passed {
			r.addStep(Step{Verification: &data})
		}
	case Continuation:
		r.End, r.Draft, r.Check, r.Answer, r.stepsBefore = nil, "", nil, nil, len(r.Steps)
	case Clearance:
		for i := range r.Steps {
			r.Steps[i].clear()
		}
	case Draft:
		r.Draft = data.Text
	case Check:
		r.Check = &data
	case Answer:
		r.Answer = &data
	case Notice:
		r.Notices = append(r.Notices, data.Text)
	case End:
		r.End, r.Usage = &data, data.Usage
	case Signoff:
		r.End = nil
	}
	r.hear(event.Data, len(r.Steps))
	if len(r.Steps) > 0 {
		number := min(cmp.Or(max(event.Step, 0), len(r.Steps)), len(r.Steps))
		r.Steps[number-1].apply(event.Data)
	}
}

func (r *Record) addTurn(outlook Outlook) {
	r.Outlook, r.Turns = outlook, r.Turns+1
	if outlook.Reasoning != "" {
		r.Reasoning = append(r.Reasoning, outlook.Reasoning)
	}
}

func (r *Record) addStep(step Step) {
	step.Number, step.Outlook = len(r.Steps)+1, r.Outlook
	r.Steps = append(r.Steps, step)
}

func (s *Step) apply(payload Payload) {
	switch data := payload.(type) {
	case Decision:
		s.Decision = &data
	case Verdict:
		s.Verdicts = append(slices.Clip(s.Verdicts), data)
	case Evaluation:
		s.Evaluation = &data
	case Signoff:
		s.Signoff = &data
	case Withdrawal:
		s.Withdrawn = true
	case Intent:
		s.Intent = &data
	case Act:
		s.Act = &data
	case Screen:
		s.applyScreen(data)
	case Inner:
		s.applyInner(data)
	}
}

// applyScreen never lifts a flag: one from an inner step, or from a reading that broke off, outlasts a clean one.
func (s *Step) applyScreen(screen Screen) {
	switch {
	case screen.Flagged:
		s.Cleared = s.Cleared && s.Screen.Passage == screen.Passage
	case s.everFlagged():
		screen.Flagged, screen.P, screen.Passage = true, s.Screen.P, s.Screen.Passage
	}
	s.Screen = &screen
}

func (s *Step) clear() {
	s.Cleared, s.Inner = s.Cleared || s.Flagged(), slices.Clone(s.Inner)
	for i := range s.Inner {
		s.Inner[i].clear()
	}
}

// Clone returns a record to which events can be applied without changing r.
func (r *Record) Clone() Record {
	clone := *r
	clone.Steps, clone.Notices = slices.Clone(r.Steps), slices.Clone(r.Notices)
	clone.Reasoning, clone.entries = slices.Clone(r.Reasoning), slices.Clone(r.entries)
	return clone
}

// Next returns the event that would add data to the record, without applying it.
func (r *Record) Next(data Payload) Event {
	step := len(r.Steps)
	if step > 0 {
		data = r.Steps[step-1].wrap(data)
	}
	switch data := data.(type) {
	case Proposal, Offer, Fault:
		step++
	case Verification:
		if !data.Passed {
			step++
		}
	}
	return Event{r.Conversation, r.ID, r.Seq + 1, time.Now().UTC(), step, data}
}

// Waiting returns the sign-off that the run is stopped for, if there is one.
func (r *Record) Waiting() (Request, bool) {
	if len(r.Steps) == 0 {
		return Request{}, false
	}
	step := r.Steps[len(r.Steps)-1]
	verdict := step.Verdict()
	if verdict.Outcome != OutcomeNeedsHuman || step.Signoff != nil || step.Withdrawn || step.Offered {
		return Request{}, false
	}
	return Request{ID: verdict.Request, Step: step, Verdict: verdict, Behind: len(r.openCalls())}, true
}

// Flagged reports whether the run holds output that was flagged as an injection and not cleared.
func (r *Record) Flagged() bool { return anyStep(r.Steps, (*Step).Flagged) }

// Unscreened reports whether the run holds outside text that no real decision model has read.
func (r *Record) Unscreened() bool { return anyStep(r.Steps, (*Step).unscreened) }

// anyStep is [slices.ContainsFunc] without a copy of each step, which would be most of a long run's time.
func anyStep(steps []Step, holds func(*Step) bool) bool {
	for i := range steps {
		if holds(&steps[i]) {
			return true
		}
	}
	return false
}

func (s *Step) unscreened() bool {
	// The left reads no pictures, so one that gives orders would pass unnoticed.
	return s.Act != nil && len(s.Act.Images) > 0 || s.holdsUnreadText()
}

func (s *Step) holdsUnreadText() bool {
	read := s.Screen != nil && s.Screen.Error == "" && s.Screen.Calibrated
	if read && s.Screen.Again {
		return false
	}
	outside := s.Verification != nil || s.Act != nil && s.Act.Untrusted || s.Fault != nil && s.Fault.Excerpt != ""
	return outside && !read || anyStep(s.Inner, (*Step).holdsUnreadText)
}

// Text returns the answer or, if the run never got past it, the whole draft.
func (r *Record) Text() string {
	if r.Answer != nil {
		return r.Answer.Text
	}
	return r.Draft
}

// Verdict returns the gate's last word on the step, which is zero before its first.
func (s Step) Verdict() Verdict {
	if len(s.Verdicts) == 0 {
		return Verdict{}
	}
	return s.Verdicts[len(s.Verdicts)-1]
}

// Flagged reports whether the step's output is flagged as an injection and not cleared.
func (s Step) Flagged() bool { return s.Screen != nil && s.Screen.Flagged && !s.Cleared }

// everFlagged also holds once the user has cleared the flag, which does not make the output any more trustworthy.
func (s Step) everFlagged() bool { return s.Screen != nil && s.Screen.Flagged }

// Unknown reports whether the step's action began and was not seen to finish.
func (s Step) Unknown() bool { return s.Intent != nil && (s.Act == nil || s.Act.Interrupted) }

func (s Step) action() (Action, bool) {
	if s.Intent == nil {
		return Action{}, false
	}
	option, _ := s.Proposal.Option(s.Intent.Option)
	action := Action{
		Call: option.Call(), Simulated: s.Intent.Simulated,
		Unknown: s.Unknown(), Flagged: s.everFlagged(),
	}
	if s.Act != nil {
		action.Result, action.Failed = s.Act.text(), s.Act.Error != ""
	}
	return action, true
}

// text is all that the action said.
func (a Act) text() string {
	if a.Error != "" && a.Result != "" {
		return a.Error + "\n" + a.Result
	}
	return cmp.Or(a.Error, a.Result)
}
