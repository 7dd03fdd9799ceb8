package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/hemi/hemi/cmd/internal/hook"
	"github.com/hemi/hemi/core"
)

type checkCall struct {
	Action    string          `json:"action,omitempty" jsonschema:"what is to be done, in words, with any amounts"`
	Tool      string          `json:"tool,omitempty" jsonschema:"for an exact call: shell, read_file, write_file, edit_file, fetch_url or server.tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Context   string          `json:"context,omitempty"`
	Policy    string          `json:"policy,omitempty" jsonschema:"for an action in words, and only if the user has set no policy"`
}

func (m *mcpServer) check(ctx context.Context, call checkCall) (ruling, error) {
	s, err := m.app.settings()
	if err != nil {
		return ruling{}, err
	}
	r, err := m.app.referee(s, m.refereeOptions)
	if err != nil {
		return ruling{}, err
	}
	defer r.box.Close()
	return r.check(ctx, call)
}

func (r referee) check(ctx context.Context, call checkCall) (result ruling, err error) {
	policy := cmp.Or(r.settings.Harness.Policy, strings.TrimSpace(call.Policy))
	option := core.Option{Arguments: call.Arguments}
	switch {
	case call.Policy != "" && (call.Tool != "" || policy != strings.TrimSpace(call.Policy)):
		return result, errors.New("only the user's own policy can judge this; leave policy out")
	case call.Tool != "":
		if option, err = r.option(ctx, hook.Call{Tool: call.Tool, Arguments: call.Arguments}); err != nil {
			return result, err
		}
	case strings.TrimSpace(call.Action) == "":
		return result, errors.New("give an action, or a tool with its arguments")
	case policy == "":
		return ruling{Decision: hook.Ask, Reasons: []string{"no policy is set, so only a person can say"}}, nil
	}
	option.Description = call.Action
	return r.rule(ctx, core.Scene{Context: call.Context, Policy: policy, Proposal: core.Proposal{Options: []core.Option{option}}})
}
