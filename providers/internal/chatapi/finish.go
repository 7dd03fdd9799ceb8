package chatapi

import (
	"strings"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/internal/endpoint"
)

// judgeEnd returns nil only for a whole reply. A finish reason that is not known
// here counts as a plain stop, for which servers have many words.
func (m Model) judgeEnd(p progress) error {
	// Gemini adds its own cause, as in "content_filter: RECITATION".
	reason, _, _ := strings.Cut(strings.ToLower(p.reason), ":")
	switch reason {
	case "length", "max_tokens", "model_length":
		return m.Endpoint.Errorf(endpoint.CutOff, "cut the reply off at its length limit")
	case "model_context_window_exceeded":
		return m.Endpoint.Errorf(endpoint.Overflow, "ran out of context window in mid-reply")
	case "content_filter", "refusal", "safety", "recitation", "prohibited_content", "sensitive":
		return m.Endpoint.Errorf(endpoint.Filtered, "withheld the reply (%s)", m.Endpoint.Quote(p.reason))
	case "error", "network_error", "abort", "aborted", "insufficient_system_resource", "pause_turn", "unload":
		return m.Endpoint.BrokeOff()
	case "tool_calls", "tool_use", "function_call", "function_call_filter", "malformed_function_call":
		p.calledFunction = true
	}
	switch {
	case !p.finished && !p.closed:
		return m.Endpoint.BrokeOff()
	case p.calledFunction:
		// Its words so far may be only "let me look", which must not pass for the answer.
		return &core.MalformedError{Problem: "it makes a function call, and none can be made here. Write the whole reply as text"}
	}
	return nil
}
