package chatapi

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/internal/endpoint"
	"github.com/hemi/hemi/providers/internal/price"
)

// takesNoLevels is taught by an older server, where most models only think or do not.
var takesNoLevels = refusal("is not supported for this model")

// Ollama speaks Ollama's own protocol, the only one in which the window can be
// set and overflow made an error. Its endpoint's URL is the server's root.
type Ollama struct {
	Model

	known lessons
}

type ollamaRequest struct {
	Model    string          `json:"model"`
	Tools    []functionTool  `json:"tools,omitempty"`
	Messages []ollamaMessage `json:"messages"`
	Stream   bool            `json:"stream"`
	Truncate bool            `json:"truncate"`
	Shift    bool            `json:"shift"`
	// Format is "json" or a schema, and Think a level or a boolean.
	Format  json.RawMessage `json:"format,omitempty"`
	Think   json.RawMessage `json:"think,omitempty"`
	Options ollamaOptions   `json:"options"`
}

type ollamaOptions struct {
	Window      int      `json:"num_ctx,omitempty"`
	MaxTokens   int      `json:"num_predict,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
}

type ollamaMessage struct {
	Role     chat.Role    `json:"role"`
	Content  string       `json:"content"`
	Thinking string       `json:"thinking,omitempty"`
	Images   [][]byte     `json:"images,omitempty"`
	Calls    []ollamaCall `json:"tool_calls,omitempty"`
	Tool     string       `json:"tool_name,omitempty"`
	Call     string       `json:"tool_call_id,omitempty"`
}

type ollamaCall struct {
	ID       string         `json:"id"`
	Function ollamaFunction `json:"function"`
}

type ollamaFunction struct {
	Index     int             `json:"index"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// Describe implements [chat.Describer].
func (c *Ollama) Describe(ctx context.Context) chat.Model { return c.describe(ctx, &c.known) }

// Chat implements [chat.Client].
func (c *Ollama) Chat(ctx context.Context, request chat.Request, emit func(chat.Delta) error) (core.Usage, error) {
	return c.chat(ctx, protocol{encode: encodeOllama, decoder: newOllamaDecoder}, &c.known, request, emit)
}

func encodeOllama(x *exchange) (call endpoint.Call, err error) {
	body := ollamaRequest{Model: x.Name, Stream: true, Messages: ollamaMessages(x)}
	body.Options = ollamaOptions{MaxTokens: x.MaxTokens, Temperature: x.Temperature}
	if !x.facts.Hosted {
		body.Options.Window = x.window()
	}
	// There is no tool_choice, and leaving the tools out makes the server read the whole prompt anew.
	if !x.insists {
		body.Tools = functionTools(x.functions(false))
	}
	if format := x.request.JSON; format != nil {
		if body.Format = json.RawMessage(`"json"`); format.Enforce {
			body.Format = format.Schema
		}
	}
	switch {
	case x.Effort == "":
	case x.Effort == noEffort || x.learnt(takesNoLevels):
		body.Think, err = json.Marshal(x.Effort != noEffort)
	default:
		body.Think, err = json.Marshal(x.Effort)
	}
	// Ollama sends nothing of a call until it is whole, which for a long file takes minutes.
	return endpoint.Call{Path: "api/chat", Body: body, Streams: true, Quiet: len(body.Tools) > 0}, err
}

func ollamaMessages(x *exchange) []ollamaMessage {
	var messages []ollamaMessage
	if x.request.System != "" {
		messages = append(messages, ollamaMessage{Role: systemRole, Content: x.request.System})
	}
	for _, t := range x.transcript(commonIDs) {
		for _, r := range t.Results {
			messages = append(messages, ollamaMessage{Role: toolRole, Content: r.Text, Tool: r.Tool, Call: r.Call})
		}
		if t.onlyResults() {
			continue
		}
		message := ollamaMessage{Role: t.Role, Content: t.Text, Thinking: t.kept.Ollama}
		for _, image := range t.Images {
			message.Images = append(message.Images, image.Data)
		}
		for i, call := range t.Calls {
			called := ollamaFunction{Index: i, Name: call.Tool, Arguments: json.RawMessage(call.Arguments)}
			message.Calls = append(message.Calls, ollamaCall{ID: call.ID, Function: called})
		}
		messages = append(messages, message)
	}
	return messages
}

type ollamaEvent struct {
	Message struct {
		Content, Thinking json.RawMessage
		Calls             []ollamaCall `json:"tool_calls"`
	}
	Done   bool
	Reason string `json:"done_reason"`
	Input  int    `json:"prompt_eval_count"`
	Cached int    `json:"prompt_eval_cached_count"`
	Output int    `json:"eval_count"`
}

type ollamaDecoder struct {
	*progress
	x        *exchange
	made     []chat.Call
	thinking strings.Builder
}

func newOllamaDecoder(x *exchange, p *progress) decoder { return &ollamaDecoder{progress: p, x: x} }

func (d *ollamaDecoder) decode(data []byte) (chat.Delta, error) {
	var event ollamaEvent
	if err := d.x.Endpoint.Decode(data, &event); err != nil {
		return chat.Delta{}, err
	}
	d.closed, d.reason = event.Done, event.Reason
	d.tokens = price.Tokens{Input: event.Input, Read: event.Cached, Output: event.Output}
	for _, call := range event.Message.Calls {
		arguments := d.hold(argumentsText(call.Function.Arguments, new(joiner)))
		d.made = append(d.made, chat.Call{ID: d.hold(call.ID), Tool: d.hold(call.Function.Name), Arguments: arguments})
		d.calls++
	}
	delta := chat.Delta{Text: d.text.next(event.Message.Content), Reasoning: d.reasoning.next(event.Message.Thinking)}
	if len(d.x.request.Tools) > 0 { // Only work with tools needs past thinking.
		d.thinking.WriteString(d.hold(delta.Reasoning))
	}
	return delta, nil
}

func (d *ollamaDecoder) result() ([]chat.Call, memento) {
	return d.made, memento{Ollama: d.thinking.String()}
}
