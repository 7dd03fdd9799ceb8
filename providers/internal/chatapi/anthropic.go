package chatapi

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/internal/endpoint"
)

// anthropicMaxTokens applies when no cap is set, because the protocol requires one.
const anthropicMaxTokens = 16384

// Anthropic speaks the Messages protocol. Its endpoint's URL ends in /v1.
type Anthropic struct {
	Model

	encoder encoder
}

type anthropicRequest struct {
	Model        string           `json:"model"`
	MaxTokens    int              `json:"max_tokens"`
	System       []anthropicBlock `json:"system,omitempty"`
	Messages     messagesSlot     `json:"messages"`
	Stream       bool             `json:"stream"`
	Temperature  *float64         `json:"temperature,omitempty"`
	OutputConfig struct {
		Format anthropicFormat `json:"format"`
	} `json:"output_config,omitzero"`
}

type anthropicFormat struct {
	Type   string             `json:"type"`
	Schema *jsonschema.Schema `json:"schema"`
}

type anthropicMessage struct {
	Role    chat.Role        `json:"role"`
	Content []anthropicBlock `json:"content"`
}

type anthropicBlock struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	Source       *anthropicImage `json:"source,omitempty"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

type anthropicImage struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// anthropicEvent is any event of a stream, or a whole message from a server that does not stream.
type anthropicEvent struct {
	Type    string
	Message struct{ Usage anthropicUsage }
	Usage   anthropicUsage
	Delta   anthropicPiece
	Block   anthropicPiece `json:"content_block"`
	Content []anthropicPiece
	anthropicPiece
}

type anthropicPiece struct {
	Text, Thinking json.RawMessage
	StopReason     string `json:"stop_reason"`
}

type anthropicUsage struct {
	Input        int `json:"input_tokens"`
	CacheWritten int `json:"cache_creation_input_tokens"`
	CacheRead    int `json:"cache_read_input_tokens"`
	Output       int `json:"output_tokens"`
}

// cacheToHere marks the system prompt, which is cached across messages, and the
// end of the request, which is cached for the run's next one.
const cacheToHere = `{"type":"ephemeral"}`

// Chat implements [chat.Client].
func (c *Anthropic) Chat(ctx context.Context, request chat.Request, emit func(chat.Delta) error) (core.Usage, error) {
	body, err := c.body(request)
	if err != nil {
		return core.Usage{}, err
	}
	return c.stream(ctx, endpoint.Call{Path: "messages", Body: body, Streams: true}, emit, c.decode)
}

func (c *Anthropic) body(request chat.Request) (json.RawMessage, error) {
	body := anthropicRequest{Model: c.Name, MaxTokens: cmp.Or(c.MaxTokens, anthropicMaxTokens), Stream: true, Temperature: c.Temperature}
	if request.System != "" {
		body.System = []anthropicBlock{{Type: "text", Text: request.System, CacheControl: json.RawMessage(cacheToHere)}}
	}
	if request.JSON != nil && request.JSON.Enforce {
		schema, err := forAnthropic(request.JSON.Schema)
		if err != nil {
			return nil, err
		}
		body.OutputConfig.Format = anthropicFormat{"json_schema", schema}
	}
	return c.encoder.encode(body, request.Messages, toAnthropic)
}

func toAnthropic(message chat.Message, last bool) any {
	var blocks []anthropicBlock
	for _, image := range message.Images {
		blocks = append(blocks, anthropicBlock{Type: "image", Source: &anthropicImage{"base64", image.MediaType, image.Data}})
	}
	text := anthropicBlock{Type: "text", Text: message.Text}
	if last {
		text.CacheControl = json.RawMessage(cacheToHere)
	}
	return anthropicMessage{message.Role, append(blocks, text)}
}

func (c *Anthropic) decode(data []byte, p *progress) (delta chat.Delta, err error) {
	var event anthropicEvent
	if err := c.Endpoint.Decode(data, &event); err != nil {
		return delta, err
	}
	for _, usage := range []anthropicUsage{event.Message.Usage, event.Usage} {
		p.usage.InputTokens = max(p.usage.InputTokens, usage.Input+usage.CacheWritten+usage.CacheRead)
		p.usage.OutputTokens = max(p.usage.OutputTokens, usage.Output)
	}
	for _, piece := range append(event.Content, event.Block, event.Delta, event.anthropicPiece) {
		delta.Text += p.text.next(piece.Text)
		delta.Reasoning += p.reasoning.next(piece.Thinking)
		p.reason = cmp.Or(piece.StopReason, p.reason)
	}
	p.finished, p.closed = p.reason != "", event.Type == "message_stop"
	return delta, nil
}
