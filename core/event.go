package core

import (
	"encoding/json"
	"fmt"
	"time"
)

// eventVersion is the "v" of every event.
const eventVersion = 1

// Event is one thing that happened in a run.
type Event struct {
	Conversation string
	Run          string
	// Seq counts a run's events from 1. It is 0 on a [Delta] or an [Activity].
	Seq  int
	Time time.Time
	// Step is the one that the event belongs to, or else the latest. It is 0 before the first.
	Step int
	// Data is one of this package's payload types, by value.
	Data Payload
}

// Transient reports whether the event only shows progress. Such events are not
// journaled, and a slow reader may get them merged.
func (e Event) Transient() bool { return e.Seq == 0 }

// Payload is the data of an [Event].
type Payload interface {
	Actor() Actor
	// Type is the event's "type" in JSON.
	Type() string
}

// Actor is who did something.
type Actor string

// The actors.
const (
	ActorHuman   Actor = "human"
	ActorRight   Actor = "right"
	ActorLeft    Actor = "left"
	ActorHarness Actor = "harness"
)

type wireEvent[T any] struct {
	V            int       `json:"v"`
	Conversation string    `json:"conversation"`
	Run          string    `json:"run"`
	Seq          int       `json:"seq"`
	Time         time.Time `json:"time"`
	Step         int       `json:"step"`
	Actor        Actor     `json:"actor"`
	Type         string    `json:"type"`
	Data         T         `json:"data"`
}

// MarshalJSON writes the event as hemi's --json prints it.
func (e Event) MarshalJSON() ([]byte, error) {
	if e.Data == nil {
		return nil, fmt.Errorf("event %d has no data", e.Seq)
	}
	return marshalPlain(wireEvent[Payload]{
		eventVersion, e.Conversation, e.Run, e.Seq, e.Time, e.Step, e.Data.Actor(), e.Data.Type(), e.Data,
	})
}

// UnmarshalJSON reads an event. One of a type that this package lacks becomes [UnknownPayload].
func (e *Event) UnmarshalJSON(data []byte) error {
	var wire wireEvent[json.RawMessage]
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	if wire.V != eventVersion {
		return fmt.Errorf("the event has version %d, and this hemi reads version %d", wire.V, eventVersion)
	}
	payload, err := decodePayload(wire.Actor, wire.Type, wire.Data)
	if err != nil {
		return fmt.Errorf("%s event: %w", wire.Type, err)
	}
	*e = Event{wire.Conversation, wire.Run, wire.Seq, wire.Time, wire.Step, payload}
	return nil
}

func decodePayload(by Actor, name string, data json.RawMessage) (Payload, error) {
	if decode, known := decoders[name]; known {
		return decode(data)
	}
	return UnknownPayload{by, name, data}, nil
}

var decoders = map[string]func(json.RawMessage) (Payload, error){
	"start": decodeAs[Start], "recall": decodeAs[Recall], "plan": decodeAs[Plan], "reintegrate": decodeAs[Reintegration],
	"propose": decodeAs[Proposal], "decide": decodeAs[Decision], "gate": decodeAs[Verdict], "evaluate": decodeAs[Evaluation],
	"signoff": decodeAs[Signoff], "withdraw": decodeAs[Withdrawal], "continue": decodeAs[Continuation],
	"intent": decodeAs[Intent], "act": decodeAs[Act], "screen": decodeAs[Screen], "clear": decodeAs[Clearance],
	"verify": decodeAs[Verification], "draft": decodeAs[Draft], "check": decodeAs[Check], "answer": decodeAs[Answer],
	"notice": decodeAs[Notice], "end": decodeAs[End], "delta": decodeAs[Delta], "activity": decodeAs[Activity],
	"offer": decodeAs[Offer], "probe": decodeAs[Probe], "inner": decodeAs[Inner], "fault": decodeAs[Fault],
	"tools": decodeAs[Declaration], "message": decodeAs[Message], "compact": decodeAs[Compaction],
}

func decodeAs[T Payload](data json.RawMessage) (Payload, error) {
	var payload T
	err := json.Unmarshal(data, &payload)
	return payload, err
}

// UnknownPayload is a payload that this package does not know, kept as it came.
type UnknownPayload struct {
	By   Actor
	Name string
	JSON json.RawMessage
}

// MarshalJSON returns the payload as it came.
func (u UnknownPayload) MarshalJSON() ([]byte, error) { return u.JSON.MarshalJSON() }
