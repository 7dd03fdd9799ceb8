package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/hemi/hemi/cmd/internal/hook"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools"
)

// permitPatience is how long another agent is kept waiting for the left.
const permitPatience = 15 * time.Second

type refereeOptions struct {
	rules     core.Rules
	trustHost bool
}

func (o *refereeOptions) add(a *app, flags *pflag.FlagSet) {
	a.addPolicyFlag(flags)
	addRuleFlags(flags, &o.rules)
	flags.BoolVar(&o.trustHost, "trust-host", false,
		"let HARNESS_AUTONOMY=policy allow writes, though hemi neither sandboxes the agent's commands nor screens what it reads")
}

// referee puts other agents' calls to hemi's gate. It grades them, and runs none.
type referee struct {
	refereeOptions
	app      *app
	settings *settings.Settings
	box      *tools.Toolbox
}

// referee has the stored rules beside the flags'. Close its box when done.
func (a *app) referee(s *settings.Settings, opts refereeOptions) (referee, error) {
	box, err := gradingTools(s, s.Paths.WorkDir)
	if err != nil {
		return referee{}, err
	}
	stored, err := box.Rules()
	if err == nil {
		// The same flags serve every project, and an allow rule that is void in this one should not block its calls.
		restricting := core.Rules{Confirm: opts.rules.Confirm, Deny: opts.rules.Deny}
		scope := tools.RuleScope{Shared: true, Hosted: true}
		a.notifyAll(box.CheckRules(a.signalled, core.Rules{Allow: opts.rules.Allow}, scope))
		err = a.bindRules(a.signalled, box, &restricting, scope)
		opts.rules = hook.WithHostNames(box.Bind(hook.WithOwnNames(stored.Join(opts.rules).Join(restricting))))
	}
	if err != nil {
		box.Close()
		return referee{}, err
	}
	return referee{opts, a, s, box}, nil
}

// gradingTools has every built-in tool whatever HARNESS_TOOLS says, and starts no MCP server.
func gradingTools(s *settings.Settings, folder string) (*tools.Toolbox, error) {
	o := tools.OptionsFrom(s)
	o.Folder, o.Groups = folder, []string{tools.Files, tools.Shell, tools.Web}
	o.ProtectedPaths, o.MCPFile = append(o.ProtectedPaths, o.MCPFile), ""
	return tools.Open(o)
}

// ruling is the gate's word on a call.
type ruling struct {
	Decision hook.Decision `json:"decision" jsonschema:"allow, ask (a person must decide) or deny"`
	Reasons  []string      `json:"reasons"`
	// Permit is the left's reading of the policy, if it gave one.
	Permit     *float64 `json:"permit,omitempty" jsonschema:"the probability that the policy allows it without a person"`
	Calibrated bool     `json:"calibrated"`
}

func (r ruling) reason() string { return strings.Join(r.Reasons, "; ") }

// rule gives the strictest verdict on the parts of one call. The other agent's model
// has chosen it already, and so stands where the right does when it commits.
func (r referee) rule(ctx context.Context, scene core.Scene) (ruling, error) {
	scene.Request = cmp.Or(scene.Request, "Another agent is at work for the user, and is about to take this action.")
	scene.Proposal.Stakes = core.StakesLow
	options := scene.Proposal.Options
	for i := range options {
		options[i].ID = "call_" + strconv.Itoa(i+1)
	}
	gate := gateOf(r.settings)
	gate.Rules = r.rules
	c := core.Case{Proposal: scene.Proposal, Circumstances: core.Circumstances{Policy: scene.Policy != "", Unscreened: !r.trustHost}}
	if result := strictest(gate, c); result.Decision == hook.Deny || !c.Policy {
		return result, nil
	}
	c.Decision = new(r.decide(ctx, scene))
	if c.Decision.Error != "" {
		return ruling{Decision: hook.Ask, Reasons: []string{"there is a policy, and the left could not read it: " + r.app.redact(c.Decision.Error)}}, nil
	}
	// Whether the action helps is the other agent's affair.
	c.Decision.Fit = 1
	calibrated, err := r.app.calibratedGate(ctx, r.settings)
	gate.Calibrations = calibrated.Calibrations
	return r.unlessBlanked(strictest(gate, c), options), err
}

// unlessBlanked keeps a permit from counting for a call of which the left did not see all.
// Otherwise a .env in the folder could hide from it the very words that the policy forbids.
func (r referee) unlessBlanked(result ruling, options []core.Option) ruling {
	for _, option := range options {
		call := option.Description + " " + string(option.Arguments)
		if result.Decision == hook.Allow && r.app.blank(call) != call {
			result.Decision = hook.Ask
			result.Reasons = []string{"the call holds a secret, so the left could not read all of it"}
		}
	}
	return result
}

func (r referee) decide(ctx context.Context, scene core.Scene) core.Decision {
	ctx, cancel := context.WithTimeoutCause(ctx, permitPatience, errors.New("it took too long"))
	defer cancel()
	_, left, err := r.app.leftAlone(ctx)
	if err != nil {
		return core.Decision{Error: err.Error()}
	}
	scene.Request, scene.Context = r.app.blank(scene.Request), r.app.blank(scene.Context)
	scene.Proposal.Options = slices.Clone(scene.Proposal.Options)
	for i, option := range scene.Proposal.Options {
		scene.Proposal.Options[i].Description = r.app.redact(option.Description)
		scene.Proposal.Options[i].Arguments = json.RawMessage(r.app.redact(string(option.Arguments)))
	}
	decision, _ := core.Decide(ctx, left, scene)
	return decision
}

func strictest(gate core.Gate, c core.Case) (result ruling) {
	order := []hook.Decision{hook.Allow, hook.Ask, hook.Deny}
	for _, option := range c.Proposal.Options {
		verdict := gate.Admit(c, option.ID, core.ActorRight)
		if option.Tool == "" && verdict.Outcome == core.OutcomeProceed {
			// An action in words has no rule or grade to rest on, so any doubt of the left's counts.
			if verdict = gate.Judge(c); verdict.Outcome == core.OutcomeProceed && !c.Decision.Calibrated {
				verdict.Outcome, verdict.Reasons = core.OutcomeNeedsHuman, []string{"an uncalibrated left cannot stand in for a person"}
			}
		}
		part := ruling{Decision: hook.Ask, Reasons: verdict.Reasons}
		switch verdict.Outcome {
		case core.OutcomeDenied:
			part.Decision = hook.Deny
		case core.OutcomeProceed:
			// The first reason only says who chose.
			part.Decision, part.Reasons = hook.Allow, verdict.Reasons[1:]
		}
		if c.Decision != nil {
			part.Permit, part.Calibrated = new(c.Decision.Permits[option.ID]), c.Decision.Calibrated
		}
		if slices.Index(order, part.Decision) > slices.Index(order, result.Decision) {
			result = part
		}
	}
	return result
}
