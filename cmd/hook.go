package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/hook"
	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/route"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/tui/safetext"
)

const (
	// hookPatience ends a hook before its host would, since a host runs the call when a hook times out.
	hookPatience   = 25 * time.Second
	advicePatience = 5 * time.Second
	// rememberedPrompt is how much of a prompt is kept, as the goal for later advice.
	rememberedPrompt = 4000
	// exitBlock is the one status on which a host stops the call.
	exitBlock = 2
)

type hookOptions struct {
	refereeOptions
	routeOptions
	advise bool
	tools  []route.Tool
}

func (a *app) hookCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "hook",
		Short: "Be the gate for Claude Code or Codex",
		Args:  cobra.ArbitraryArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("use hemi hook claude, hemi hook codex, or hemi hook install claude|codex")
		},
	}
	command.AddCommand(a.hostCommand(hook.Claude, "Claude Code"), a.hostCommand(hook.Codex, "Codex"), a.installCommand())
	return command
}

func (a *app) hostCommand(host hook.Host, name string) *cobra.Command {
	var opts hookOptions
	command := &cobra.Command{
		Use:   string(host),
		Short: "Answer the hook event of " + name + " on standard input",
		Args:  arguments(0, 0),
		RunE:  func(c *cobra.Command, _ []string) error { return a.hook(c.Context(), host, opts) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	opts.refereeOptions.add(a, flags)
	flags.BoolVar(&opts.advise, "route", false, "suggest the next tool after a prompt or a result")
	a.addToolsFlag(flags, &opts.tools)
	opts.routeOptions.add(flags)
	return command
}

// hook answers an event, and blocks the call if that fails in any way.
func (a *app) hook(interrupted context.Context, host hook.Host, opts hookOptions) error {
	ctx, cancel := context.WithTimeoutCause(interrupted, hookPatience, fmt.Errorf("there was no answer within %s", hookPatience))
	defer cancel()
	err := core.Contain(func() error { return a.answerEvent(ctx, host, opts) })
	if err == nil {
		return nil
	}
	reason := safetext.Line(a.redact("the call is blocked, since it could not be judged: " + err.Error()))
	a.say("hemi: " + reason)
	// After a signal any error becomes exit 130, on which a host would run the call.
	if jsonout.Write(a.out, host.Answer(hook.Deny, reason)...) == nil && interrupted.Err() != nil {
		return nil
	}
	return exitError(exitBlock)
}

func (a *app) answerEvent(ctx context.Context, host hook.Host, opts hookOptions) error {
	text, err := a.readInput(ctx, maxJSONInput)
	if err != nil {
		return err
	}
	event, err := host.Parse(text)
	if err != nil {
		return err
	}
	if event.Name != hook.BeforeTool {
		// A failure here would block the user's prompt, for the sake of a hint.
		if err := a.advise(ctx, host, opts, event); err != nil {
			a.notify("no advice: " + err.Error())
		}
		return nil
	}
	result, err := unlessCancelled(ctx, func() (ruling, error) { return a.ruleOnEvent(ctx, host, opts.refereeOptions, event) })
	if err != nil {
		return err
	}
	return jsonout.Write(a.out, host.Answer(result.Decision, safetext.Line(a.redact(result.reason())))...)
}

// hookSettings are those of the host's project, which stays the working folder wherever the agent wanders.
func (a *app) hookSettings(host hook.Host, event hook.Event) (*settings.Settings, error) {
	in, err := a.inputs()
	if err != nil {
		return nil, err
	}
	if in.WorkDir = host.Project(event, in.WorkDir); !filepath.IsAbs(in.WorkDir) {
		return nil, fmt.Errorf("the working folder %q is not an absolute path", in.WorkDir)
	}
	return a.load(in)
}

func (a *app) ruleOnEvent(ctx context.Context, host hook.Host, opts refereeOptions, event hook.Event) (ruling, error) {
	s, err := a.hookSettings(host, event)
	if err != nil {
		return ruling{}, err
	}
	r, err := a.referee(s, opts)
	if err != nil {
		return ruling{}, err
	}
	defer r.box.Close()
	root := s.Paths.WorkDir
	if worktree := event.Worktree(root); worktree != "" {
		box, err := gradingTools(s, worktree)
		if err != nil {
			return ruling{}, err
		}
		defer box.Close()
		root, r.box, r.rules = worktree, box, box.Bind(r.rules)
	}
	calls, err := host.Calls(event, root)
	if err != nil {
		return ruling{}, err
	}
	return r.ruleOnCalls(ctx, host, calls)
}

// ruleOnCalls judges the parts of one of the host's calls.
func (r referee) ruleOnCalls(ctx context.Context, host hook.Host, calls []hook.Call) (ruling, error) {
	scene := core.Scene{Policy: r.settings.Harness.Policy}
	hold := ""
	for _, call := range calls {
		option, err := r.option(ctx, call)
		if err != nil {
			return ruling{}, err
		}
		scene.Proposal.Options = append(scene.Proposal.Options, option)
		if call.Tool == "shell" {
			hold = cmp.Or(hold, call.Hold, host.Unseen(option.Assessment))
		}
	}
	if calls[0].Inert {
		scene.Policy = ""
	}
	result, err := r.rule(ctx, scene)
	switch {
	case result.Decision == hook.Allow && hold != "":
		result.Decision, result.Reasons = hook.Ask, []string{hold}
	case result.Decision == hook.Allow && calls[0].Inert:
		// An allow would skip the host's own dialog, such as the one that approves a plan.
		result.Decision = hook.Abstain
	}
	return result, err
}

func (a *app) advise(ctx context.Context, host hook.Host, opts hookOptions, event hook.Event) error {
	if !opts.advise || event.Name != hook.AfterPrompt && event.Name != hook.AfterTool {
		return nil
	}
	s, err := a.hookSettings(host, event)
	if err != nil {
		return err
	}
	request := route.Request{Goal: a.blank(event.Prompt), Tools: opts.tools}
	if opts.tools == nil {
		request.Tools = host.Tools()
	}
	if prompts := cacheOf(s, "prompt", string(host)); event.Name == hook.AfterPrompt {
		prompts.Put(event.Session, fmt.Appendf(nil, "%.*s", rememberedPrompt, request.Goal))
	} else {
		goal, _ := prompts.Get(event.Session)
		request.Goal, request.LastAction, request.Observation = string(goal), event.Tool, string(event.Response)
	}
	if strings.TrimSpace(request.Goal) == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, advicePatience)
	defer cancel()
	pick, err := a.route(ctx, opts.routeOptions, request)
	switch {
	case err != nil:
		return err
	case pick.Error != "":
		return errors.New(pick.Error)
	case pick.Fallback:
		return nil
	}
	return jsonout.Write(a.out, hook.Advise(event, pick))
}
