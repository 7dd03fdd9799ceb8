package chatapi

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/chat"
)

type completionsEvent struct {
	Choices []struct {
		// Message stands in for Delta when the server ignores "stream".
		Delta, Message *completionsPiece
		FinishReason   string `json:"finish_reason"`
		Logprobs       struct {
			Content []struct {
				Top []Token `json:"top_logprobs"`
			}
		}
	}
	Usage *openAIUsage
	// Timings is llama.cpp's, whose older builds count cached tokens only here.
	Timings struct {
		Cached int `json:"cache_n"`
	}
}

type completionsPiece struct {
	Content, Refusal, Reasoning json.RawMessage
	ReasoningContent            json.RawMessage `json:"reasoning_content"`
	Details                     json.RawMessage `json:"reasoning_details"`
	Extra                       json.RawMessage `json:"extra_content"`
	Calls                       []callFragment  `json:"tool_calls"`
}

type completionsDecoder struct {
	*progress
	x       *exchange
	made    callAssembler
	details detailAssembler
	// field is the name under which thoughts come.
	field    string
	thoughts strings.Builder
	extra    json.RawMessage
	// first holds the likeliest first tokens, if the server sends them.
	first []Token
}

func newCompletionsDecoder(x *exchange, p *progress) decoder {
	return &completionsDecoder{progress: p, x: x}
}

func (d *completionsDecoder) decode(data []byte) (delta chat.Delta, err error) {
	if d.closed = string(data) == "[DONE]"; d.closed {
		return delta, nil
	}
	var event completionsEvent
	if err := d.x.Endpoint.Decode(data, &event); err != nil {
		return delta, err
	}
	event.Usage.countIn(d.progress)
	d.tokens.Read = max(d.tokens.Read, event.Timings.Cached)
	if len(event.Choices) == 0 {
		return delta, nil
	}
	choice := event.Choices[0]
	whole := choice.Delta == nil && choice.Message != nil
	d.reason = cmp.Or(choice.FinishReason, d.reason)
	d.finished = d.reason != "" || whole
	if d.first == nil && len(choice.Logprobs.Content) > 0 {
		d.first = choice.Logprobs.Content[0].Top
	}
	begun := d.calls
	if piece := cmp.Or(choice.Delta, choice.Message); piece != nil {
		delta = d.add(piece, whole)
	}
	if d.x.heldToCalls && d.calls > begun && d.made.loops() {
		d.x.known.runsAway.Store(true)
		return delta, &core.MalformedError{Problem: "it repeats its calls without end, so none ran. Make one call at a time"}
	}
	return delta, nil
}

func (d *completionsDecoder) add(piece *completionsPiece, whole bool) chat.Delta {
	for _, fragment := range piece.Calls {
		d.made.add(fragment, whole, d.progress)
	}
	if !isNull(piece.Extra) {
		d.extra = piece.Extra
	}
	// OpenRouter sends the same thoughts twice, and some of its hosts only as details.
	inDetails := d.details.add(piece.Details, d.progress)
	thoughts := d.think("reasoning_content", piece.ReasoningContent)
	if thoughts == "" {
		thoughts = d.think("reasoning", piece.Reasoning)
	}
	text := d.text.next(piece.Content) + new(joiner).next(piece.Refusal)
	return chat.Delta{Text: text, Reasoning: cmp.Or(thoughts, inDetails)}
}

// think reads thoughts that came under the field. They are kept only for work with tools, which needs them back.
func (d *completionsDecoder) think(field string, raw json.RawMessage) string {
	if isNull(raw) {
		return ""
	}
	thoughts := d.reasoning.next(raw)
	if len(d.x.request.Tools) > 0 && len(d.details.all) == 0 {
		if d.field == "" || d.thoughts.Len() == 0 && thoughts != "" {
			d.field = field
		}
		d.thoughts.WriteString(d.hold(thoughts))
	}
	return thoughts
}

func (d *completionsDecoder) result() ([]chat.Call, memento) {
	kept := echo{Details: d.details.result(), Extra: d.extra}
	if kept.Details == nil {
		kept.Field, kept.Reasoning = d.field, d.thoughts.String()
	}
	calls, extras := d.made.result()
	if slices.ContainsFunc(extras, func(extra json.RawMessage) bool { return extra != nil }) {
		kept.CallExtras = extras
	}
	for _, call := range calls {
		if call.ID != "" && !commonIDs.fits(call.ID) {
			kept.OwnIDs = append(kept.OwnIDs, call.ID)
		}
	}
	return calls, memento{Completions: kept}
}
