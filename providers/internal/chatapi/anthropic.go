package chatapi

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/internal/catalog"
	"github.com/hemi/hemi/providers/internal/endpoint"
)

const (
	// anthropicMaxTokens applies when no cap is known, because the protocol requires one.
	anthropicMaxTokens = 16384
	// anthropicReadShare is the most that any of its models charges for a cache read, as a share of the input price.
	anthropicReadShare  = 0.1
	leastThinkingBudget = 1024
)

var (
	takesNoEagerInput = refusal("eager_input_streaming")
	takesNoDisplay    = refusal(".display")
)

// Anthropic speaks the Messages protocol. Its endpoint's URL ends in /v1.
type Anthropic struct {
	Model

	known lessons
}

type anthropicRequest struct {
	Model       string             `json:"model"`
	MaxTokens   int                `json:"max_tokens"`
	Tools       []anthropicTool    `json:"tools,omitempty"`
	System      []anthropicBlock   `json:"system,omitempty"`
	Messages    []anthropicMessage `json:"messages"`
	Stream      bool               `json:"stream"`
	ToolChoice  typed              `json:"tool_choice,omitzero"`
	Temperature *float64           `json:"temperature,omitempty"`
	Thinking    anthropicThinking  `json:"thinking,omitzero"`
	Output      anthropicOutput    `json:"output_config,omitzero"`
}

// typed is an object that says only what kind it is.
type typed struct {
	Type string `json:"type"`
}

var ephemeral = typed{Type: "ephemeral"}

type anthropicTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
	// Eager has arguments sent as they are written. Otherwise a long file would look like a stalled stream.
	Eager bool `json:"eager_input_streaming,omitempty"`
}

type anthropicThinking struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

type anthropicOutput struct {
	Effort string          `json:"effort,omitempty"`
	Format anthropicFormat `json:"format,omitzero"`
}

type anthropicFormat struct {
	Type   string             `json:"type"`
	Schema *jsonschema.Schema `json:"schema"`
}

type anthropicMessage struct {
	Role    chat.Role        `json:"role"`
	Content []anthropicBlock `json:"content"`
}

// anthropicBlock is a block of any type. Each group of fields belongs to one.
type anthropicBlock struct {
	Type string `json:"type"`

	Text string `json:"text,omitempty"`

	Source *anthropicImage `json:"source,omitempty"`

	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`

	Data string `json:"data,omitempty"`

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	Call    string `json:"tool_use_id,omitempty"`
	Content string `json:"content,omitempty"`
	Failed  bool   `json:"is_error,omitempty"`

	Cache typed `json:"cache_control,omitzero"`
}

type anthropicImage struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Describe implements [chat.Describer].
func (c *Anthropic) Describe(ctx context.Context) chat.Model { return c.describe(ctx, &c.known) }

// Chat implements [chat.Client].
func (c *Anthropic) Chat(ctx context.Context, request chat.Request, emit func(chat.Delta) error) (core.Usage, error) {
	return c.chat(ctx, protocol{encode: encodeAnthropic, decoder: newAnthropicDecoder}, &c.known, request, emit)
}

func encodeAnthropic(x *exchange) (endpoint.Call, error) {
	x.facts.Tariff.ReadShare = anthropicReadShare
	body := anthropicRequest{Model: x.Name, Stream: true, Temperature: x.Temperature}
	body.MaxTokens = cmp.Or(x.MaxTokens, x.facts.MaxOutput, anthropicMaxTokens)
	body.Thinking, body.Output.Effort = anthropicReasoning(x, body.MaxTokens)
	if !isBlank(x.request.System) {
		body.System = []anthropicBlock{{Type: "text", Text: x.request.System, Cache: ephemeral}}
	}
	for _, f := range x.functions(false) {
		body.Tools = append(body.Tools, anthropicTool{
			Name: f.Name, Description: f.Description, Schema: f.Parameters, Eager: !x.learnt(takesNoEagerInput),
		})
	}
	// A change of tool_choice voids the cache of all messages, so at first the request's own words must do.
	if x.insists && len(body.Tools) > 0 {
		body.ToolChoice.Type = "none"
	}
	for _, t := range x.transcript(commonIDs) {
		blocks := anthropicUserBlocks
		if t.Role == chat.Assistant {
			blocks = anthropicReplyBlocks
		}
		body.Messages = append(body.Messages, anthropicMessage{Role: t.Role, Content: blocks(t)})
	}
	if format := x.request.JSON; format != nil && format.Enforce {
		schema, err := forAnthropic(format.Schema)
		if err != nil {
			return endpoint.Call{}, err
		}
		body.Output.Format = anthropicFormat{Type: "json_schema", Schema: schema}
	}
	return endpoint.Call{Path: "messages", Body: body, Streams: true}, nil
}

// anthropicReasoning asks for thinking only where the model would think anyway, or the user has set an effort.
func anthropicReasoning(x *exchange, maxTokens int) (thinking anthropicThinking, effort string) {
	switch {
	case x.Effort == noEffort:
		return anthropicThinking{Type: "disabled"}, ""
	case !x.reasons():
		return anthropicThinking{}, ""
	case x.facts.Reasoning == catalog.OnBudget:
		// The other half is left for the reply.
		budget := max(leastThinkingBudget, min(thinkingBudget(x.Effort), maxTokens/2))
		return anthropicThinking{Type: "enabled", Budget: budget}, ""
	case x.learnt(takesNoDisplay):
		return anthropicThinking{Type: "adaptive"}, x.Effort
	}
	return anthropicThinking{Type: "adaptive", Display: "summarized"}, x.Effort
}

func thinkingBudget(effort string) int {
	switch effort {
	case "minimal":
		return leastThinkingBudget
	case "low":
		return 2048
	case "high":
		return 16384
	case "xhigh", "max":
		return 32000
	}
	return 8192
}

func anthropicUserBlocks(t turn) []anthropicBlock {
	var blocks []anthropicBlock
	for _, r := range t.Results {
		blocks = append(blocks, anthropicBlock{Type: "tool_result", Call: r.Call, Content: r.Text, Failed: r.Failed})
	}
	for _, image := range t.Images {
		source := &anthropicImage{Type: "base64", MediaType: image.MediaType, Data: image.Data}
		blocks = append(blocks, anthropicBlock{Type: "image", Source: source})
	}
	if !isBlank(t.Text) {
		blocks = append(blocks, anthropicBlock{Type: "text", Text: t.Text})
	}
	if t.marked && len(blocks) > 0 {
		blocks[len(blocks)-1].Cache = ephemeral
	}
	return blocks
}

func anthropicReplyBlocks(t turn) []anthropicBlock {
	parts := t.kept.Anthropic
	if t.Stale { // A signature covers the messages before it.
		parts = slices.DeleteFunc(parts, isReasoning)
	}
	var blocks []anthropicBlock
	for _, p := range arrange(t.Message, parts) {
		var block anthropicBlock
		switch p.Kind {
		case textPart:
			block = anthropicBlock{Type: "text", Text: p.text}
		case callPart:
			block = anthropicBlock{Type: "tool_use", ID: p.call.ID, Name: p.call.Tool, Input: []byte(p.call.Arguments)}
		case reasoningPart:
			if json.Unmarshal(p.Reasoning, &block) != nil {
				continue
			}
		}
		blocks = append(blocks, block)
	}
	return blocks
}
