package right

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/transcript"
	"github.com/hemi/hemi/providers/chat"
)

// stray is whether a reply's text holds a call. A small model writes one there
// by mistake, and any model does whose server cannot read its way of writing calls.
type stray int

const (
	noCall stray = iota
	// perhapsCall may be an example that the user asked for, or a quote from a result.
	perhapsCall
	surelyCall
)

// What the model is told of each.
const (
	perhapsProblem = "it holds a call as text, and that runs nothing. If you meant to make the call, use the tool interface"
	surelyProblem  = "it holds a call as text, and that runs nothing. Make the call through the tool interface"
)

// callMarkers open a call in the chat templates of the common model families.
var callMarkers = []string{
	"<tool_call>", "<function=", "<function_calls>", "<invoke name=", "[TOOL_CALLS]",
	"<|tool_call", "<|python_tag|>", "<｜tool▁call", "to=functions.",
}

var (
	callAsJSON = regexp.MustCompile(`["']name["']\s*:\s*["']([\w.-]+)["']\s*,\s*["'](?:arguments|parameters)["']\s*:`)
	// proposalAsJSON is the header that a model may know from another mode.
	proposalAsJSON = regexp.MustCompile(`^\{\s*"situation"(?s:.*)"proposal"\s*:\s*\{`)
)

func strayCall(text string, brief core.Brief) stray {
	tools := declared(brief.Tools)
	if hasMarkedCall(text, tools) || proposalAsJSON.MatchString(text) {
		return surelyCall
	}
	found := noCall
	for _, match := range callAsJSON.FindAllStringSubmatch(text, core.MaxCalls) {
		switch name := match[1]; {
		case !slices.ContainsFunc(tools, func(tool chat.Tool) bool { return tool.Name == name }):
		case mayBeQuoted(name, brief):
			found = perhapsCall
		default:
			return surelyCall
		}
	}
	return found
}

func hasMarkedCall(text string, tools []chat.Tool) bool {
	namesTool := func(text string) bool {
		return slices.ContainsFunc(tools, func(tool chat.Tool) bool { return strings.Contains(text, tool.Name) })
	}
	// Every second part lies between backticks, where a marker is only quoted.
	for i, part := range strings.Split(strings.ReplaceAll(text, "```", "`"), "`") {
		for _, marker := range callMarkers {
			at := strings.Index(part, marker)
			if i%2 == 0 && at >= 0 && (namesTool(part[at:]) || strings.HasPrefix(text, marker)) {
				return true
			}
		}
	}
	return false
}

// asksAboutCalls finds a message to which a call in writing may be the right answer.
var asksAboutCalls = regexp.MustCompile(`(?i)\b(example|(tool|function)[ _-]?call)`)

// mayBeQuoted reports whether the conversation gives the model a reason to write out a call of the tool.
func mayBeQuoted(name string, brief core.Brief) bool {
	quotes := func(text string) bool { return strings.Contains(text, `"`+name+`"`) }
	return asksAboutCalls.MatchString(brief.Message) || slices.ContainsFunc(brief.Transcript, func(m transcript.Message) bool {
		return m.Role == transcript.User &&
			(quotes(m.Content()) || slices.ContainsFunc(m.Results, func(r transcript.Result) bool { return quotes(r.Output) }))
	})
}
