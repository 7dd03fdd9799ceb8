package cmd

import (
	"context"
	"errors"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/errand"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools"
)

// bindRules refuses the flags' rules if one can match no call, and readies them for the folder.
func (a *app) bindRules(ctx context.Context, box *tools.Toolbox, rules *core.Rules, scope tools.RuleScope) error {
	var refusals []error
	for _, fault := range box.CheckRules(ctx, *rules, scope) {
		if errors.Is(fault, tools.ErrNotYet) {
			a.notify(fault.Error())
		} else {
			refusals = append(refusals, fault)
		}
	}
	if len(refusals) > 0 {
		return usageError{errors.Join(refusals...)}
	}
	*rules = box.Bind(*rules)
	return nil
}

// bindRunRules is [app.bindRules] for a headless run, which waits for the servers that its flags name.
// A stored rule gets only a notice, since the file also serves other folders and agents.
func (a *app) bindRunRules(ctx context.Context, s *settings.Settings, rules *core.Rules) error {
	box, err := a.readyToolbox(ctx, s)
	if err != nil {
		return err
	}
	a.notifyAll(box.CheckStoredRules(withoutWaiting(ctx)))
	return a.bindRules(ctx, box, rules, tools.RuleScope{})
}

// bindChatRules does not keep a person waiting for servers. What they show to be wrong comes as a notice.
func (a *app) bindChatRules(ctx context.Context, s *settings.Settings, rules *core.Rules) error {
	box, err := a.toolbox(s, s.Paths.WorkDir)
	if err != nil {
		return err
	}
	if !isTerminal(a.in) {
		a.notifyAll(box.CheckStoredRules(withoutWaiting(ctx)))
		return a.bindRules(ctx, box, rules, tools.RuleScope{})
	}
	given := *rules
	if err := a.bindRules(withoutWaiting(ctx), box, rules, tools.RuleScope{}); err != nil {
		return err
	}
	go func() {
		_ = core.Contain(func() error {
			a.notifyAll(box.CheckRules(ctx, given, tools.RuleScope{}))
			a.notifyAll(box.CheckStoredRules(ctx))
			return nil
		})
	}()
	return nil
}

// checkErrandRules refuses a rule that is for none of an errand's actions, commands or tools.
func (a *app) checkErrandRules(ctx context.Context, file *tools.ErrandFile, e errand.Errand, rules core.Rules) error {
	box, err := a.errandToolbox(file.Server() != "")
	if err != nil {
		return err
	}
	var scope tools.RuleScope
	for _, action := range e.Actions {
		scope.Actions = append(scope.Actions, action.Name)
	}
	return a.bindRules(ctx, box, &rules, scope)
}

func (a *app) notifyAll(faults []error) {
	for _, fault := range faults {
		a.notify(fault.Error())
	}
}

// withoutWaiting returns a context that has ended.
func withoutWaiting(ctx context.Context) context.Context {
	ended, cancel := context.WithCancel(ctx)
	cancel()
	return ended
}
