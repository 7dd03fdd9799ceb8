package chatapi

import (
	"cmp"
	"context"
	"encoding/json"
	"sync/atomic"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/internal/endpoint"
)

// Quirks are the ways in which an OpenAI-compatible service differs from the rest.
type Quirks struct {
	// CompletionTokens says that the output cap is called max_completion_tokens.
	CompletionTokens bool
	// SchemaOnly says that json_object is refused.
	SchemaOnly bool
	// Routes says that the service is a router, which must be told to honour the parameters.
	Routes bool
}

// OpenAI speaks the Chat Completions protocol.
type OpenAI struct {
	Model
	Quirks Quirks

	encoder      encoder
	refusesUsage atomic.Bool
}

type openAIRequest struct {
	Model               string          `json:"model"`
	Messages            messagesSlot    `json:"messages"`
	Stream              bool            `json:"stream"`
	StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
	Temperature         *float64        `json:"temperature,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	ResponseFormat      *openAIFormat   `json:"response_format,omitempty"`
	Provider            json.RawMessage `json:"provider,omitempty"`
	Logprobs            bool            `json:"logprobs,omitempty"`
	TopLogprobs         int             `json:"top_logprobs,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
}

type openAIMessage struct {
	Role chat.Role `json:"role"`
	// Content is a string, or with images a list of [OpenAIPart].
	Content any `json:"content"`
}

// OpenAIPart is one part of a message with images.
type OpenAIPart struct {
	Type     string            `json:"type"`
	Text     string            `json:"text,omitempty"`
	ImageURL map[string]string `json:"image_url,omitempty"`
}

// ImagePart returns the image as a part of a message.
func ImagePart(image core.Image) OpenAIPart {
	return OpenAIPart{Type: "image_url", ImageURL: map[string]string{"url": DataURL(image)}}
}

type openAIFormat struct {
	Type       string        `json:"type"`
	JSONSchema *openAISchema `json:"json_schema,omitempty"`
}

type openAISchema struct {
	Name   string          `json:"name"`
	Strict bool            `json:"strict"`
	Schema json.RawMessage `json:"schema"`
}

type openAIEvent struct {
	Choices []struct {
		// Message stands in for Delta when the server ignores "stream".
		Delta, Message *struct {
			Content, Refusal, Reasoning json.RawMessage
			ReasoningContent            json.RawMessage   `json:"reasoning_content"`
			Calls                       []json.RawMessage `json:"tool_calls"`
		}
		FinishReason string `json:"finish_reason"`
		Logprobs     struct {
			Content []struct {
				Top []Token `json:"top_logprobs"`
			}
		}
	}
	Usage *openAIUsage
}

type openAIUsage struct {
	Input  int `json:"prompt_tokens"`
	Output int `json:"completion_tokens"`
	Total  int `json:"total_tokens"`
	// Cost is a number of dollars at OpenRouter, and may be anything elsewhere.
	Cost json.RawMessage
	// With the user's own key behind OpenRouter, Cost is only its fee.
	OwnKey  bool `json:"is_byok"`
	Details struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
	// Ticks is xAI's cost.
	Ticks float64 `json:"cost_in_usd_ticks"`
}

func (u openAIUsage) count() core.Usage {
	const ticksPerDollar = 1e10
	cost := u.Ticks / ticksPerDollar
	_ = json.Unmarshal(u.Cost, &cost) // Only a number replaces it.
	if u.OwnKey {
		cost += u.Details.Upstream
	}
	// xAI and Gemini bill for reasoning, and count it only in the total.
	return core.Usage{InputTokens: u.Input, OutputTokens: max(u.Output, u.Total-u.Input), Cost: cost}
}

// Chat implements [chat.Client].
func (c *OpenAI) Chat(ctx context.Context, request chat.Request, emit func(chat.Delta) error) (core.Usage, error) {
	body := c.body(request, c.MaxTokens)
	body.Stream = true
	if !c.refusesUsage.Load() {
		body.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	usage, err := c.send(ctx, body, request, emit, func(data []byte, p *progress) (chat.Delta, error) {
		return c.decode(data, p, new(openAIEvent))
	})
	if body.StreamOptions != nil && endpoint.Rejects(err, "stream_options", "include_usage") {
		c.refusesUsage.Store(true)
		return c.Chat(ctx, request, emit)
	}
	return usage, err
}

// Token is a token that a model might write, with the log of its probability.
type Token struct {
	Token string
	// Logprob is nil for minus infinity, which JSON cannot write.
	Logprob *float64
}

// FirstTokens returns the likeliest first tokens of the reply, or none if the server keeps them to itself.
func (c *OpenAI) FirstTokens(ctx context.Context, request chat.Request, reasoningEffort string) (tokens []Token, usage core.Usage, err error) {
	body := c.body(request, 1)
	body.Logprobs, body.TopLogprobs, body.ReasoningEffort = true, 20, reasoningEffort
	discard := func(chat.Delta) error { return nil }
	usage, err = c.send(ctx, body, request, discard, func(data []byte, p *progress) (chat.Delta, error) {
		var event openAIEvent
		_, err := c.decode(data, p, &event)
		if tokens == nil && len(event.Choices) > 0 && len(event.Choices[0].Logprobs.Content) > 0 {
			tokens = event.Choices[0].Logprobs.Content[0].Top
		}
		return chat.Delta{}, err
	})
	if endpoint.Is(err, endpoint.CutOff) {
		err = nil // One token is all that was asked for.
	}
	return tokens, usage, err
}

func (c *OpenAI) body(request chat.Request, maxTokens int) openAIRequest {
	body := openAIRequest{Model: c.Name, Temperature: c.Temperature, MaxTokens: maxTokens}
	if c.Quirks.CompletionTokens {
		body.MaxTokens, body.MaxCompletionTokens = 0, maxTokens
	}
	if format := request.JSON; format != nil {
		body.ResponseFormat = &openAIFormat{Type: "json_object"}
		if format.Enforce || c.Quirks.SchemaOnly {
			body.ResponseFormat = &openAIFormat{"json_schema", &openAISchema{cmp.Or(request.Task, "reply"), suitsStrictMode(format.Schema), format.Schema}}
		}
		if c.Quirks.Routes {
			body.Provider = json.RawMessage(`{"require_parameters":true}`)
		}
	}
	return body
}

func (c *OpenAI) send(ctx context.Context, body openAIRequest, request chat.Request, emit func(chat.Delta) error, decode decoder) (core.Usage, error) {
	encoded, err := c.encoder.encode(body, withSystem(request), toOpenAI)
	if err != nil {
		return core.Usage{}, err
	}
	return c.stream(ctx, endpoint.Call{Path: "chat/completions", Body: encoded, Streams: body.Stream}, emit, decode)
}

func toOpenAI(message chat.Message, _ bool) any {
	if len(message.Images) == 0 {
		return openAIMessage{message.Role, message.Text}
	}
	var parts []OpenAIPart
	for _, image := range message.Images {
		parts = append(parts, ImagePart(image))
	}
	return openAIMessage{message.Role, append(parts, OpenAIPart{Type: "text", Text: message.Text})}
}

func (c *OpenAI) decode(data []byte, p *progress, event *openAIEvent) (delta chat.Delta, err error) {
	if p.closed = string(data) == "[DONE]"; p.closed {
		return delta, nil
	}
	if err := c.Endpoint.Decode(data, event); err != nil {
		return delta, err
	}
	if event.Usage != nil {
		p.usage = event.Usage.count()
	}
	if len(event.Choices) == 0 {
		return delta, nil
	}
	choice := event.Choices[0]
	p.reason = cmp.Or(choice.FinishReason, p.reason)
	p.finished = p.reason != "" || choice.Delta == nil && choice.Message != nil
	if part := cmp.Or(choice.Delta, choice.Message); part != nil {
		p.calledFunction = p.calledFunction || len(part.Calls) > 0
		delta.Text = p.text.next(part.Content) + new(joiner).next(part.Refusal)
		if delta.Reasoning = p.reasoning.next(part.ReasoningContent); delta.Reasoning == "" {
			delta.Reasoning = p.reasoning.next(part.Reasoning)
		}
	}
	return delta, nil
}
