package right

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hemi/hemi/providers/chat"
)

// stray is whether a reply's text holds a call, as it does when a server cannot read the model's way of writing one.
type stray int

const (
	noCall stray = iota
	// perhapsCall ends a longer reply, and so may be an example that the user asked for.
	perhapsCall
	surelyCall
)

// callMarkers open a call in the chat templates of the common model families.
var callMarkers = []string{
	"<tool_call>", "<function=", "<function_calls>", "<invoke name=", "[TOOL_CALLS]",
	"<|tool_call", "<|python_tag|>", "<｜tool▁call", "to=functions.",
}

func strayCall(text string, tools []chat.Tool) stray {
	namesTool := func(text string) bool {
		return slices.ContainsFunc(tools, func(tool chat.Tool) bool { return strings.Contains(text, tool.Name) })
	}
	// Every second part lies between backticks, where a marker is only quoted.
	for i, part := range strings.Split(strings.ReplaceAll(text, "```", "`"), "`") {
		for _, marker := range callMarkers {
			at := strings.Index(part, marker)
			if i%2 == 0 && at >= 0 && (namesTool(part[at:]) || strings.HasPrefix(text, marker)) {
				return surelyCall
			}
		}
	}
	before, ending := lastValue(text)
	switch {
	case !isCallJSON(ending, tools):
		return noCall
	case before == "":
		return surelyCall
	}
	return perhapsCall
}

// lastValue splits off the code block, or else the JSON, that a text ends with.
func lastValue(text string) (before, value string) {
	if inside, fenced := strings.CutSuffix(text, "```"); fenced {
		start := max(strings.LastIndex(inside, "```"), 0)
		_, value, _ = strings.Cut(inside[start:], "\n")
		return strings.TrimSpace(inside[:start]), value
	}
	start := max(strings.LastIndex("\n"+text, "\n{"), strings.LastIndex("\n"+text, "\n["), 0)
	return strings.TrimSpace(text[:start]), text[start:]
}

// isCallJSON reports whether text is a call of one of the tools, a list that starts with one, or a header with a proposal.
func isCallJSON(text string, tools []chat.Tool) bool {
	var call struct {
		Name                  string
		Arguments, Parameters json.RawMessage
		Situation             json.RawMessage
		Proposal              struct{ Options []json.RawMessage }
	}
	first := strings.NewReader(strings.TrimPrefix(strings.TrimSpace(text), "["))
	if json.NewDecoder(first).Decode(&call) != nil {
		return false
	}
	known := slices.ContainsFunc(tools, func(tool chat.Tool) bool { return tool.Name == call.Name })
	return known && (call.Arguments != nil || call.Parameters != nil) || call.Situation != nil && len(call.Proposal.Options) > 0
}
