package chatapi

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/internal/endpoint"
)

// anthropicEvent is any event of a stream, or a whole message from a server that does not stream.
type anthropicEvent struct {
	Type       string
	Index      int
	Message    struct{ Usage anthropicUsage }
	Usage      anthropicUsage
	Block      anthropicPiece `json:"content_block"`
	Delta      anthropicPiece
	Content    []anthropicPiece
	StopReason string `json:"stop_reason"`
}

// anthropicPiece is a block, or what a delta adds to one.
type anthropicPiece struct {
	Type, ID, Name, Signature, Data string
	Text, Thinking, Input           json.RawMessage
	Arguments                       json.RawMessage `json:"partial_json"`
	StopReason                      string          `json:"stop_reason"`
}

type anthropicUsage struct {
	Input   int `json:"input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Read    int `json:"cache_read_input_tokens"`
	Output  int `json:"output_tokens"`
}

// openBlock is a block that is being streamed.
type openBlock struct {
	start anthropicPiece
	// body is the thinking or the arguments. Of text only the length is kept.
	body, signature strings.Builder
	length          int
	arguments       joiner
}

type anthropicDecoder struct {
	*progress
	endpoint *endpoint.Endpoint
	blocks   []*openBlock
	byIndex  map[int]*openBlock
}

func newAnthropicDecoder(x *exchange, p *progress) decoder {
	return &anthropicDecoder{progress: p, endpoint: x.Endpoint, byIndex: map[int]*openBlock{}}
}

func (d *anthropicDecoder) decode(data []byte) (delta chat.Delta, err error) {
	var event anthropicEvent
	if err := d.endpoint.Decode(data, &event); err != nil {
		return delta, err
	}
	d.count(event.Message.Usage)
	d.count(event.Usage)
	switch event.Type {
	case "content_block_start":
		d.add(d.open(event.Index, event.Block), event.Block, &delta)
	case "content_block_delta":
		block := d.byIndex[event.Index]
		if block == nil {
			block = d.open(event.Index, anthropicPiece{Type: strings.TrimSuffix(event.Delta.Type, "_delta")})
		}
		d.add(block, event.Delta, &delta)
	}
	for i, whole := range event.Content {
		d.add(d.open(i, whole), whole, &delta)
	}
	d.reason = cmp.Or(event.Delta.StopReason, event.StopReason, d.reason)
	d.finished, d.closed = d.reason != "", event.Type == "message_stop"
	return delta, nil
}

// count takes the totals so far, in which input leaves out what was cached.
func (d *anthropicDecoder) count(usage anthropicUsage) {
	t := &d.tokens
	fresh := max(t.Input-t.Read-t.Written, usage.Input)
	t.Read, t.Written, t.Output = max(t.Read, usage.Read), max(t.Written, usage.Written), max(t.Output, usage.Output)
	t.Input = fresh + t.Read + t.Written
}

func (d *anthropicDecoder) open(index int, start anthropicPiece) *openBlock {
	block := &openBlock{start: start}
	d.blocks, d.byIndex[index] = append(d.blocks, block), block
	d.held += partBytes + len(start.ID) + len(start.Name) + len(start.Data) + len(start.Input)
	if start.Type == "tool_use" {
		d.calls++
	}
	return block
}

func (d *anthropicDecoder) add(block *openBlock, piece anthropicPiece, delta *chat.Delta) {
	text, thinking := d.text.next(piece.Text), d.reasoning.next(piece.Thinking)
	delta.Text, delta.Reasoning = delta.Text+text, delta.Reasoning+thinking
	block.length += len(text)
	block.body.WriteString(d.hold(thinking + block.arguments.next(piece.Arguments)))
	block.signature.WriteString(d.hold(piece.Signature))
}

func (d *anthropicDecoder) result() ([]chat.Call, memento) {
	var calls []chat.Call
	var parts []part
	for _, block := range d.blocks {
		start, body := block.start, block.body.String()
		switch start.Type {
		case "text":
			parts = append(parts, part{Kind: textPart, Length: block.length})
		case "tool_use":
			arguments := cmp.Or(body, argumentsText(start.Input, new(joiner)))
			calls = append(calls, chat.Call{ID: start.ID, Tool: start.Name, Arguments: arguments})
			parts = append(parts, part{Kind: callPart})
		case "thinking":
			signature := block.signature.String()
			parts = append(parts, sealed(anthropicBlock{Type: start.Type, Thinking: &body, Signature: signature}))
		case "redacted_thinking":
			parts = append(parts, sealed(anthropicBlock{Type: start.Type, Data: start.Data}))
		}
	}
	if !slices.ContainsFunc(parts, isReasoning) {
		parts = nil
	}
	return calls, memento{Anthropic: parts}
}

func sealed(block anthropicBlock) part {
	data, _ := endpoint.Encode(block) // Text always encodes.
	return part{Kind: reasoningPart, Reasoning: data}
}
