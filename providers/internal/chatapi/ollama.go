package chatapi

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/internal/endpoint"
)

// ollamaWindow applies when none is set. Ollama's own is 4k on most machines, too small for tools.
const ollamaWindow = 16384

// Ollama speaks Ollama's own protocol, the only one in which the window can be
// set and overflow made an error. Its endpoint's URL is the server's root.
type Ollama struct {
	Model

	encoder encoder
}

type ollamaRequest struct {
	Model    string       `json:"model"`
	Messages messagesSlot `json:"messages"`
	Stream   bool         `json:"stream"`
	Truncate bool         `json:"truncate"`
	Shift    bool         `json:"shift"`
	// Format is "json" or a schema.
	Format  json.RawMessage `json:"format,omitempty"`
	Options struct {
		Window      int      `json:"num_ctx"`
		MaxTokens   int      `json:"num_predict,omitempty"`
		Temperature *float64 `json:"temperature,omitempty"`
	} `json:"options"`
}

type ollamaMessage struct {
	Role    chat.Role `json:"role"`
	Content string    `json:"content"`
	Images  [][]byte  `json:"images,omitempty"`
}

// Chat implements [chat.Client].
func (c *Ollama) Chat(ctx context.Context, request chat.Request, emit func(chat.Delta) error) (core.Usage, error) {
	body := ollamaRequest{Model: c.Name, Stream: true}
	body.Options.Window, body.Options.MaxTokens, body.Options.Temperature = cmp.Or(c.ContextTokens, ollamaWindow), c.MaxTokens, c.Temperature
	if format := request.JSON; format != nil {
		if body.Format = json.RawMessage(`"json"`); format.Enforce {
			body.Format = format.Schema
		}
	}
	encoded, err := c.encoder.encode(body, withSystem(request), toOllama)
	if err != nil {
		return core.Usage{}, err
	}
	return c.stream(ctx, endpoint.Call{Path: "api/chat", Body: encoded, Streams: true}, emit, c.decode)
}

func toOllama(message chat.Message, _ bool) any {
	wire := ollamaMessage{Role: message.Role, Content: message.Text}
	for _, image := range message.Images {
		wire.Images = append(wire.Images, image.Data)
	}
	return wire
}

func (c *Ollama) decode(data []byte, p *progress) (chat.Delta, error) {
	var event struct {
		Message struct {
			Content, Thinking json.RawMessage
			Calls             []json.RawMessage `json:"tool_calls"`
		}
		Done   bool
		Reason string `json:"done_reason"`
		Input  int    `json:"prompt_eval_count"`
		Output int    `json:"eval_count"`
	}
	if err := c.Endpoint.Decode(data, &event); err != nil {
		return chat.Delta{}, err
	}
	p.closed, p.reason, p.usage = event.Done, event.Reason, core.Usage{InputTokens: event.Input, OutputTokens: event.Output}
	p.calledFunction = p.calledFunction || len(event.Message.Calls) > 0
	return chat.Delta{Text: p.text.next(event.Message.Content), Reasoning: p.reasoning.next(event.Message.Thinking)}, nil
}
