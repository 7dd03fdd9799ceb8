package chatapi

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/chat"
)

// unsigned is what Gemini takes for the signature of a call that it did not make.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// These are taught by a service that is reached under another's name, or through a gateway.
var (
	needsSignatures = refusal("missing a thought_signature")
	needsEcho       = refusal("must be passed back", "reasoning_content is missing", "Missing `reasoning_content`")
	takesNoEcho     = refusal("reasoning_content", "'reasoning'")
	needsShortIDs   = refusal("with a length of 9")
	// needsReplyToResults is Mistral's rule that the user cannot speak straight after a tool.
	needsReplyToResults = refusal("role 'user' after role 'tool'")
)

// echo is what a Chat Completions service wants back with a reply.
type echo struct {
	// Field is the name that Reasoning came under. It is set even if that was empty.
	Field     string `json:"field,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	// Details are OpenRouter's, and Extra is Gemini's for the message, and CallExtras for each call.
	Details    []detail          `json:"details,omitempty"`
	Extra      json.RawMessage   `json:"extra,omitempty"`
	CallExtras []json.RawMessage `json:"call_extras,omitempty"`
	// OwnIDs are those of the model's ids that another service would refuse. Some models read meaning in them.
	OwnIDs []string `json:"own_ids,omitempty"`
}

type completionsMessage struct {
	Role chat.Role `json:"role"`
	// Content is a string, a list of [OpenAIPart], or nil beside calls.
	Content          any               `json:"content"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        *string           `json:"reasoning,omitempty"`
	Details          []detail          `json:"reasoning_details,omitempty"`
	Extra            json.RawMessage   `json:"extra_content,omitempty"`
	Calls            []completionsCall `json:"tool_calls,omitempty"`
	Call             string            `json:"tool_call_id,omitempty"`
	Tool             string            `json:"name,omitempty"`
}

type completionsCall struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Function calledFunction  `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

type calledFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// OpenAIPart is one part of a message with images or cache marks.
type OpenAIPart struct {
	Type       string     `json:"type"`
	Text       string     `json:"text,omitempty"`
	Image      imageURL   `json:"image_url,omitzero"`
	Cache      typed      `json:"cache_control,omitzero"`
	Breakpoint breakpoint `json:"prompt_cache_breakpoint,omitzero"`
}

type imageURL struct {
	URL string `json:"url"`
}

// ImagePart returns the image as a part of a message.
func ImagePart(image core.Image) OpenAIPart {
	return OpenAIPart{Type: "image_url", Image: imageURL{URL: DataURL(image)}}
}

// completionsWriter words the messages of one request.
type completionsWriter struct {
	x      *exchange
	quirks Quirks
	// marks asks for Anthropic's way of marking the cache, and breakpoints for OpenAI's.
	marks, breakpoints bool
}

func (c *Completions) messages(x *exchange) []completionsMessage {
	w := completionsWriter{x: x, quirks: c.Quirks}
	w.marks = c.Quirks.needsMarks(x.Name) && !x.learnt(takesNoCacheMarks)
	w.breakpoints = x.facts.Breakpoints && x.request.Conversation != "" && !x.learnt(takesNoCacheMarks)
	ids := commonIDs
	if x.learnt(needsShortIDs) {
		ids = shortIDs
	}
	var messages []completionsMessage
	if x.request.System != "" {
		system := chat.Message{Role: systemRole, Text: x.request.System}
		messages = w.input(turn{Message: system, lasting: true, marked: true})
	}
	for _, t := range x.transcript(ids) {
		if t.Role == chat.Assistant {
			messages = append(messages, w.reply(t))
		} else {
			messages = append(messages, w.input(t)...)
		}
	}
	return messages
}

// input returns a message for each result, and then one for the words and images.
func (w completionsWriter) input(t turn) []completionsMessage {
	var messages []completionsMessage
	for i, result := range t.Results {
		alone := turn{Message: chat.Message{Role: toolRole, Text: result.Text}}
		if t.onlyResults() && i == len(t.Results)-1 {
			alone.lasting, alone.marked = t.lasting, t.marked
		}
		message := w.said(alone)
		if message.Call = result.Call; w.quirks.Signs {
			message.Tool = result.Tool
		}
		messages = append(messages, message)
	}
	if t.onlyResults() {
		return messages
	}
	if len(t.Results) > 0 && w.x.learnt(needsReplyToResults) {
		messages = append(messages, completionsMessage{Role: chat.Assistant, Content: "Noted."})
	}
	return append(messages, w.said(t))
}

// said uses a plain string where it can, since that is all that some servers take.
func (w completionsWriter) said(t turn) completionsMessage {
	if len(t.Images) == 0 && !w.marks && !w.breakpoints {
		return completionsMessage{Role: t.Role, Content: t.Text}
	}
	var parts []OpenAIPart
	for _, image := range t.Images {
		parts = append(parts, ImagePart(image))
	}
	if !isBlank(t.Text) || len(parts) == 0 {
		parts = append(parts, OpenAIPart{Type: "text", Text: t.Text})
	}
	// Anthropic takes four marks. OpenAI takes any number, so there none has to move.
	if last := &parts[len(parts)-1]; w.marks && t.marked {
		last.Cache = ephemeral
	} else if w.breakpoints && t.lasting {
		last.Breakpoint = explicit
	}
	return completionsMessage{Role: t.Role, Content: parts}
}

func (w completionsWriter) reply(t turn) completionsMessage {
	kept := t.kept.Completions
	message := completionsMessage{Role: chat.Assistant, Extra: kept.Extra, Details: kept.Details}
	if !isBlank(t.Text) {
		message.Content = t.Text
	}
	if t.Stale { // Claude's signatures cover the messages before them.
		message.Details = slices.DeleteFunc(message.Details, detail.isClaudes)
	}
	for i, call := range t.Calls {
		called := calledFunction{Name: call.Tool, Arguments: call.Arguments}
		wire := completionsCall{ID: call.ID, Type: "function", Function: called}
		if i < len(kept.CallExtras) && !isNull(kept.CallExtras[i]) {
			wire.Extra = kept.CallExtras[i]
		} else if i == 0 && (w.quirks.Signs || w.x.learnt(needsSignatures)) {
			wire.Extra = json.RawMessage(unsigned)
		}
		message.Calls = append(message.Calls, wire)
	}
	switch field := w.echoField(kept); {
	case field == "" || w.x.learnt(takesNoEcho):
	case field == "reasoning":
		message.Reasoning = &kept.Reasoning
	default:
		message.ReasoningContent = &kept.Reasoning
	}
	return message
}

// echoField names the field for a past reply's reasoning. With tools, DeepSeek wants one even where there was none.
func (w completionsWriter) echoField(kept echo) string {
	if len(w.x.request.Tools) == 0 {
		return ""
	}
	isDeepSeek := !w.quirks.Routes && strings.HasPrefix(strings.ToLower(w.x.Name), "deepseek")
	if (isDeepSeek || w.x.learnt(needsEcho)) && kept.Field == "" {
		return "reasoning_content"
	}
	return kept.Field
}
