package providertest

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Call is a native tool call.
type Call struct {
	// ID is made up if it is empty.
	ID, Tool string
	// Arguments is encoded as JSON. A string or [json.RawMessage] is sent as it is, so it need not be valid.
	Arguments any
}

// Calls replies with these calls, and no text.
func Calls(calls ...Call) Reply { return Reply{Calls: calls} }

func (c Call) arguments() string {
	switch arguments := c.Arguments.(type) {
	case nil:
		return "{}"
	case string:
		return arguments
	case json.RawMessage:
		return string(arguments)
	}
	return encode(c.Arguments)
}

// name gives a call an id that neither this server nor the conversation has used. The lock must be held.
func (s *Server) name(call *Call, p *prompt) {
	for call.ID == "" {
		s.callsMade++
		if id := fmt.Sprint("call_", s.callsMade); !p.hasCall(id) {
			call.ID = id
		}
	}
	if len(call.ID) > longestCompletionsID && !slices.Contains(s.oddIDs, call.ID) {
		s.oddIDs = append(s.oddIDs, call.ID)
	}
}
