package core

import (
	"encoding/json"
	"slices"
)

// Inner is an event of a step that a tool takes while it runs. See [Step.Inner].
type Inner struct {
	// Step counts the tool's steps from 1.
	Step int
	Data Payload
}

type wireInner[T any] struct {
	Step  int    `json:"step"`
	Actor Actor  `json:"actor"`
	Type  string `json:"type"`
	Data  T      `json:"data"`
}

// MarshalJSON writes the step, actor, type and data as an [Event] does.
func (i Inner) MarshalJSON() ([]byte, error) {
	return marshalPlain(wireInner[Payload]{i.Step, i.Data.Actor(), i.Data.Type(), i.Data})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (i *Inner) UnmarshalJSON(data []byte) error {
	var wire wireInner[json.RawMessage]
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	payload, err := decodePayload(wire.Actor, wire.Type, wire.Data)
	*i = Inner{wire.Step, payload}
	return err
}

// Unwrapped returns the payload inside an [Inner], and any other as it is.
func Unwrapped(data Payload) Payload {
	if inner, ok := data.(Inner); ok {
		return inner.Data
	}
	return data
}

// acting reports whether the step's action has begun, and has not ended.
func (s Step) acting() bool { return s.Intent != nil && s.Act == nil }

// changed reports whether the step began anything but a read.
func (s Step) changed() bool {
	option, _ := s.Proposal.Option(s.Verdict().Option)
	return s.Intent != nil && !option.reads()
}

// wrap marks as inner the events that make up a step, while this step's tool is at work.
func (s Step) wrap(data Payload) Payload {
	if screen, ok := data.(Screen); !s.acting() || ok && screen.Again {
		return data
	}
	n := len(s.Inner)
	switch data.(type) {
	case Offer:
		return Inner{n + 1, data}
	case Decision, Verdict, Intent, Screen:
		if n > 0 {
			return Inner{n, data}
		}
	case Act:
		if n > 0 && s.Inner[n-1].acting() {
			return Inner{n, data}
		}
	}
	return data
}

func (s *Step) applyInner(inner Inner) {
	// Clones of a record share this slice.
	s.Inner = slices.Clone(s.Inner)
	if offer, ok := inner.Data.(Offer); ok {
		s.Inner = append(s.Inner, Step{Number: len(s.Inner) + 1, Proposal: Proposal(offer), Offered: true})
	}
	if n := len(s.Inner); n > 0 {
		s.Inner[n-1].apply(inner.Data)
	}
	if screen, ok := inner.Data.(Screen); ok && screen.Flagged {
		s.Screen = &screen
	}
}

// flatten lists each step and then its inner ones.
func flatten(steps []Step) []Step {
	if !anyStep(steps, func(s *Step) bool { return len(s.Inner) > 0 }) {
		return steps
	}
	flat := make([]Step, 0, len(steps))
	for _, step := range steps {
		flat = append(append(flat, step), step.Inner...)
	}
	return flat
}
