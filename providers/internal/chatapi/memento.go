package chatapi

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hemi/hemi/providers/chat"
	"github.com/hemi/hemi/providers/internal/endpoint"
)

// memento is the form of [chat.Delta.Opaque]. It is stored, so its JSON must stay readable.
// Each protocol has its own member, and so ignores what the same model wrote through another.
type memento struct {
	Anthropic   []part `json:"anthropic,omitempty"`
	Responses   []part `json:"responses,omitempty"`
	Completions echo   `json:"completions,omitzero"`
	Ollama      string `json:"ollama,omitempty"`
}

// encode returns "" if there is nothing to keep.
func (m memento) encode() string {
	data, _ := endpoint.Encode(m) // Each raw value in it has been parsed.
	if text := strings.TrimSpace(string(data)); text != "{}" {
		return text
	}
	return ""
}

// recall returns nothing for a message whose opaque text is missing, unreadable or was refused.
func (x *exchange) recall(message chat.Message) (m memento) {
	if message.Opaque == "" || json.Unmarshal([]byte(message.Opaque), &m) != nil || !x.mayReplay(message.Opaque) {
		return memento{}
	}
	return m
}

type partKind string

const (
	textPart      partKind = "text"
	callPart      partKind = "call"
	reasoningPart partKind = "reasoning"
)

// part is one piece of a reply, in a protocol that keeps their order. Text and
// calls are not kept here, since the message has them: a part says where they go.
type part struct {
	Kind partKind `json:"kind"`
	// Length is the bytes of the message's text that belong here.
	Length int `json:"length,omitempty"`
	// ID and Phase are those of an item of the Responses protocol.
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`
	// Reasoning is the block or item as it must go back.
	Reasoning json.RawMessage `json:"reasoning,omitempty"`

	text string
	call chat.Call
}

// arrange puts a message's text and calls in their places among the parts. Text
// that has been changed goes whole in the first place, and calls with no place go last.
func arrange(message chat.Message, parts []part) []part {
	isText := func(p part) bool { return p.Kind == textPart }
	if !slices.ContainsFunc(parts, isText) {
		at := slices.IndexFunc(parts, func(p part) bool { return p.Kind == callPart })
		if at < 0 {
			at = len(parts)
		}
		parts = slices.Insert(parts, at, part{Kind: textPart})
	}
	var arranged []part
	text, calls, split := message.Text, message.Calls, splits(message.Text, parts)
	for _, p := range parts {
		switch {
		case p.Kind == textPart && split:
			p.text, text = text[:p.Length], text[p.Length:]
		case p.Kind == textPart:
			p.text, text = text, ""
		case p.Kind == callPart && len(calls) > 0:
			p.call, calls = calls[0], calls[1:]
		case p.Kind != reasoningPart || len(p.Reasoning) == 0:
			continue
		}
		if p.Kind != textPart || !isBlank(p.text) {
			arranged = append(arranged, p)
		}
	}
	for _, call := range calls {
		arranged = append(arranged, part{Kind: callPart, call: call})
	}
	return arranged
}

// splits reports whether the parts' lengths divide the text exactly, between characters.
func splits(text string, parts []part) bool {
	for _, p := range parts {
		if p.Kind != textPart {
			continue
		}
		if p.Length < 0 || p.Length > len(text) || p.Length < len(text) && !utf8.RuneStart(text[p.Length]) {
			return false
		}
		text = text[p.Length:]
	}
	return text == ""
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func isReasoning(p part) bool { return p.Kind == reasoningPart }
