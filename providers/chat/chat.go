// Package chat is the seam between the right hemisphere and a chat service. To
// add a service, implement [Client] and pass it to providers.Register.
package chat

import (
	"context"
	"encoding/json"

	"github.com/hemi/hemi/core"
)

// Client is a chat model.
type Client interface {
	// Chat sends one request and passes the reply to emit as it arrives, from
	// one goroutine. If emit fails, Chat stops and returns that error.
	//
	// A nil error promises that the reply is whole. Wrap [core.ErrOverflow] if
	// the request is too long for the model, and return a [*core.MalformedError]
	// to have a reply of the wrong form sent back. Calls may overlap.
	Chat(ctx context.Context, request Request, emit func(Delta) error) (core.Usage, error)
}

// ClientFunc makes a [Client] of a function.
type ClientFunc func(ctx context.Context, request Request, emit func(Delta) error) (core.Usage, error)

// Chat calls f.
func (f ClientFunc) Chat(ctx context.Context, request Request, emit func(Delta) error) (core.Usage, error) {
	return f(ctx, request, emit)
}

// ModelLister is a [Client] that can list the chat models of its service.
type ModelLister interface {
	Models(ctx context.Context) ([]string, error)
}

// Request is one call to a chat model.
type Request struct {
	// Task is turn, answer, evaluate, claims or correct. A test call has none.
	Task   string
	System string
	// Messages alternate, and start and end with the user.
	Messages []Message
	// JSON, if set, asks the service to keep to JSON. A client may ignore it.
	JSON *JSONFormat
}

// JSONFormat describes the JSON object that is wanted.
type JSONFormat struct {
	// Schema is a JSON Schema, and must be set. Each "required" has the order in which to write the members.
	Schema json.RawMessage
	// Enforce asks for the schema to be sent. Otherwise any object will do.
	Enforce bool
}

// Role is who wrote a [Message].
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one message of a conversation.
type Message struct {
	Role   Role
	Text   string
	Images []core.Image
}

// Delta is the next piece of a reply. Text may hold <think> tags.
type Delta struct {
	Text, Reasoning string
}
