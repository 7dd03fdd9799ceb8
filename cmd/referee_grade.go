package cmd

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hemi/hemi/cmd/internal/hook"
	"github.com/hemi/hemi/core"
)

// option grades a call as hemi's own tool would. A tool that hemi does not have counts as a write.
func (r referee) option(ctx context.Context, call hook.Call) (core.Option, error) {
	option := core.Option{Tool: call.Tool, Arguments: call.Arguments}
	a := &option.Assessment
	// reach, if set, is why a permit is not enough, even from a trusted host.
	var reach string
	if tool, err := r.box.Find(ctx, call.Tool); err != nil {
		a.Risk, a.Why, reach = core.RiskWrite, "hemi does not know what "+call.Tool+" does", hook.ToolReach(call.Tool)
	} else {
		*a, err = tool.Assess(ctx, call.Arguments)
		if err != nil {
			return option, fmt.Errorf("as %s: %w", call.Tool, err)
		}
	}
	if call.Tool == "shell" {
		a.Unconfined, reach = !r.trustHost, cmp.Or(hook.LineReach(*a), call.Unread)
	}
	if call.Unread != "" {
		a.Subjects = append(a.Subjects, core.Subject{Text: a.Summary, Unknown: true})
		raise(a, core.RiskWrite, call.Unread)
	}
	switch {
	case call.Inert:
		a.Risk, a.Why = core.RiskRead, ""
	case call.Destroys != "":
		a.Risk, a.Why = core.RiskDestructive, call.Destroys
	case reach != "" && a.Risk == core.RiskWrite:
		a.Unconfined, a.Why = true, reach
	}
	if call.HostName != "" && call.HostName != call.Tool {
		a.ToolAliases = []string{call.HostName}
	}
	if call.Like == "" {
		return option, nil
	}
	like, err := r.option(ctx, hook.ShellCall(call.Like))
	raise(a, like.Assessment.Risk, like.Assessment.Why)
	for _, subject := range like.Assessment.Subjects {
		if subject.Path {
			// A host's search follows no link, so it reaches only what lies below its folder.
			subject.Tree, subject.Unknown = subject.Unknown, false
			a.Subjects = append(a.Subjects, subject)
		}
	}
	return option, err
}

// raise gives a read another risk.
func raise(a *core.Assessment, risk core.Risk, why string) {
	if a.Risk == core.RiskRead && risk != core.RiskRead {
		a.Risk, a.Why = risk, why
	}
}
