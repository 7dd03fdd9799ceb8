package chatapi

import (
	"context"
	"encoding/json"

	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/internal/endpoint"
	"github.com/hemi/hemi/providers/internal/price"
)

const (
	// maxHeldBytes limits what is held back of one reply: its calls, and the reasoning that must be given back.
	maxHeldBytes = 4 << 20
	maxCalls     = 1024
	// partBytes is what each part of a reply counts for, so that empty ones are limited too.
	partBytes = 64
)

// progress is what has been learnt of a reply so far.
type progress struct {
	tokens price.Tokens
	// cost is nil unless the service reports one.
	cost *float64
	// finished is set by a finish reason, and closed by the stream's last event.
	finished, closed bool
	reason           string
	text, reasoning  joiner
	// held counts the bytes that the decoder keeps, and calls the calls that have begun.
	held, calls int
	passedOn    bool
}

// hold counts a piece of text that the decoder keeps, and returns it.
func (p *progress) hold(piece string) string {
	p.held += len(piece)
	return piece
}

// A decoder reads one stream of a protocol, and keeps its [progress] up to date.
type decoder interface {
	// decode returns the text and reasoning that an event adds.
	decode(event []byte) (chat.Delta, error)
	// result returns what was held back.
	result() ([]chat.Call, memento)
}

// stream makes the call. It passes calls on, and succeeds, only if the reply is whole.
func (x *exchange) stream(
	ctx context.Context, call endpoint.Call, p protocol, emit func(chat.Delta) error,
) (*progress, error) {
	reply := new(progress)
	var held []chat.Delta
	err := x.Endpoint.Stream(ctx, call, func(events endpoint.Events, report endpoint.Progress) (err error) {
		reply = new(progress)
		d := p.decoder(x, reply)
		if err := x.read(events, report, d, reply, emit); err != nil {
			return err
		}
		held, err = x.conclude(d, reply)
		return err
	})
	for _, delta := range held {
		if err == nil {
			reply.passedOn, err = true, emit(delta)
		}
	}
	return reply, err
}

func (x *exchange) read(
	events endpoint.Events, report endpoint.Progress, d decoder, reply *progress, emit func(chat.Delta) error,
) error {
	for event, err := range events {
		if reply.finished && (endpoint.Is(err, endpoint.Broken) || endpoint.Is(err, endpoint.Silent)) {
			return nil // Only the token counts are lost.
		}
		if err != nil {
			return err
		}
		before := reply.held
		delta, err := d.decode(event)
		if err != nil {
			return err
		}
		if err := x.checkSize(reply); err != nil {
			return err
		}
		if reply.held > before {
			report.Kept()
		}
		if delta != (chat.Delta{}) {
			reply.passedOn = true
			report.PassedOn()
			if err := emit(delta); err != nil {
				return err
			}
		}
		if reply.closed {
			break
		}
	}
	return nil
}

func (x *exchange) checkSize(reply *progress) error {
	const fix = "Set RIGHT_MAX_TOKENS, or use another model."
	switch {
	case reply.held > maxHeldBytes:
		const cause = "sent calls and reasoning of more than the limit of %d MiB"
		return endpoint.WithFix(x.Endpoint.Errorf(endpoint.TooLarge, cause, maxHeldBytes>>20), fix)
	case reply.calls > maxCalls:
		const cause = "sent more than the limit of %d calls"
		return endpoint.WithFix(x.Endpoint.Errorf(endpoint.TooLarge, cause, maxCalls), fix)
	}
	return nil
}

// conclude returns what is left to pass on of a reply that has ended.
func (x *exchange) conclude(d decoder, reply *progress) ([]chat.Delta, error) {
	calls, kept := d.result()
	if err := x.judgeEnd(reply); err != nil {
		return nil, err
	}
	if err := x.judgeCalls(reply, len(calls)); err != nil {
		return nil, err
	}
	var deltas []chat.Delta
	for _, call := range calls {
		if call.Arguments == "" {
			call.Arguments = "{}" // That is how a call of a tool with no parameters is streamed.
		}
		deltas = append(deltas, chat.Delta{Call: &call})
	}
	if opaque := kept.encode(); opaque != "" {
		deltas = append(deltas, chat.Delta{Opaque: opaque})
	}
	return deltas, nil
}

// argumentsText reads arguments that may come as a string of JSON, or as the JSON itself.
func argumentsText(raw json.RawMessage, j *joiner) string {
	switch {
	case isNull(raw):
		return ""
	case raw[0] == '"':
		return j.next(raw)
	}
	return string(raw)
}

func isNull(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }
