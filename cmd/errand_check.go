package cmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/tools"
)

// checkedErrand is what --check finds.
type checkedErrand struct {
	Actions []checkedAction `json:"actions"`
	Inputs  []string        `json:"inputs"`
}

type checkedAction struct {
	Name   string    `json:"name"`
	Risk   core.Risk `json:"risk,omitempty"`
	Params []string  `json:"params"`
}

// checkErrand starts a server only for --mcp, where there is nothing else to check.
func (a *app) checkErrand(ctx context.Context, opts errandOptions, file *tools.ErrandFile) error {
	if err := file.CheckInputs(opts.inputs); err != nil {
		return usageError{err}
	}
	actions := file.Actions()
	if opts.server != "" {
		e, err := a.openErrand(ctx, file, opts.inputs)
		if err != nil {
			return err
		}
		actions = e.Actions
	}
	checked := checkedErrand{Actions: []checkedAction{}, Inputs: append([]string{}, file.Inputs()...)}
	lines := []string{"The errand is valid."}
	for _, action := range actions {
		params := []string{}
		for _, param := range action.Params {
			params = append(params, param.Name)
		}
		checked.Actions = append(checked.Actions, checkedAction{action.Name, action.Risk, params})
		lines = append(lines, strings.TrimRight(fmt.Sprintf("  %s(%s)  %s", action.Name, strings.Join(params, ", "), action.Risk), " "))
	}
	if len(actions) == 0 {
		lines = append(lines, "Its actions are its server's tools; to list them: hemi errand --check --mcp "+file.Server())
	}
	if len(checked.Inputs) > 0 {
		lines = append(lines, "It needs --input for: "+strings.Join(checked.Inputs, ", "))
	}
	if opts.json {
		return jsonout.Write(a.out, checked)
	}
	return a.print(strings.Join(lines, "\n"))
}
