package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/errand"
	"github.com/hemi/hemi/providers/tools"
)

type errandOptions struct {
	outputFlags
	terms        conversation.Terms
	goal, server string
	inputs       map[string]string
	check        bool
}

func (a *app) errandCommand() *cobra.Command {
	opts := errandOptions{inputs: map[string]string{}}
	command := &cobra.Command{
		Use:   "errand FILE",
		Short: "Take many routine steps with the left alone",
		Long: "An errand's file lists actions, and commands that read the state. The left picks each step, and no chat model is asked.\n" +
			"Running a file allows its commands, as running a script would. The policy, and deny and confirm rules, still hold.",
		Example: "  hemi errand ship.yaml --goal \"Ship today's orders.\" --trace\n  hemi errand --mcp warehouse --goal \"Restock aisle 4.\"",
		Args:    arguments(0, 1),
		RunE:    func(c *cobra.Command, args []string) error { return a.errand(c.Context(), opts, args) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&opts.goal, "goal", "", "what to achieve, as `TEXT`, in place of the file's goal")
	flags.Func("input", "give free text to the errand, as `NAME=VALUE` (repeatable)", func(text string) error {
		name, value, found := strings.Cut(text, "=")
		name = strings.TrimSpace(name)
		if _, repeated := opts.inputs[name]; !found || name == "" || repeated {
			return errors.New("give NAME=VALUE, and each name once")
		}
		opts.inputs[name] = value
		return nil
	})
	flags.StringVar(&opts.server, "mcp", "", "take the tools of the MCP `SERVER` as the actions, in place of a file")
	flags.BoolVar(&opts.check, "check", false, "validate the file and list its actions, with no model asked and no command run")
	opts.add(flags)
	a.addPolicyFlag(flags)
	addTermFlags(flags, &opts.terms)
	for _, name := range []string{"allow", "verify"} {
		_ = flags.MarkHidden(name) // they were just added
	}
	command.AddCommand(&cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a starter errand, by default to errand.yaml",
		Args:  arguments(0, 1),
		RunE:  func(_ *cobra.Command, args []string) error { return a.initErrand(append(args, "errand.yaml")[0]) },
	})
	return command
}

func (a *app) initErrand(path string) error {
	if err := writeNewFile(path, tools.StarterErrand(), 0o666); err != nil {
		return err
	}
	return a.print(fmt.Sprintf("Wrote %s. Put your own commands in it, then: hemi errand %s --check", path, path))
}

func (o errandOptions) file(ctx context.Context, args []string) (*tools.ErrandFile, error) {
	switch {
	case o.terms.Verify != "":
		return nil, errors.New("an errand takes no --verify; put verify in its file")
	case (len(args) == 0) == (o.server == ""):
		return nil, errors.New("give either a FILE or --mcp SERVER; hemi errand init writes a starter file")
	case o.server != "":
		return tools.ServerErrand(o.server), nil
	}
	return readErrand(ctx, args[0])
}

func readErrand(ctx context.Context, path string) (*tools.ErrandFile, error) {
	return unlessCancelled(ctx, func() (*tools.ErrandFile, error) { return tools.ReadErrand(path) })
}

func (a *app) errand(ctx context.Context, opts errandOptions, args []string) error {
	file, err := opts.file(ctx, args)
	if err != nil {
		return usageError{err}
	}
	if opts.check {
		return a.checkErrand(ctx, opts, file)
	}
	goal := cmp.Or(strings.TrimSpace(opts.goal), file.Goal())
	if goal == "" {
		return usagef("the errand has no goal; give one with --goal TEXT")
	}
	e, err := a.openErrand(ctx, file, opts.inputs)
	if err != nil {
		return err
	}
	if err := a.checkErrandRules(ctx, file, e, opts.terms.Rules); err != nil {
		return err
	}
	session := e.Begin(goal)
	record, err := watch(ctx, func(ctx context.Context) (*core.Run, error) {
		return a.startErrand(ctx, session, session.Run, opts.terms)
	}, a.errandWatcher(opts.outputFlags))
	if err != nil {
		return err
	}
	return a.concludeErrand(record, session.Report(record.End), opts.json)
}

// openErrand gives a file its commands and its server. Its toolbox starts servers only if the file names one.
func (a *app) openErrand(ctx context.Context, file *tools.ErrandFile, inputs map[string]string) (errand.Errand, error) {
	box, err := a.errandToolbox(file.Server() != "")
	if err != nil {
		return errand.Errand{}, err
	}
	e, err := box.Errand(ctx, file, inputs)
	if err != nil {
		return e, usageError{err}
	}
	return e, nil
}

// startErrand stores a session's work as a conversation of its own, under the policy and the user's rules.
func (a *app) startErrand(ctx context.Context, session *errand.Session, work core.Work, terms conversation.Terms) (*core.Run, error) {
	box, err := a.errandToolbox(false)
	if err != nil {
		return nil, err
	}
	s := a.current.Load()
	h := core.Harness{Folder: box.Folder(), MaxSteps: chosenMaxSteps(s), Secrets: s.Secrets(), Blank: box.Blank}
	if _, h.Left, err = a.leftAlone(ctx); err != nil {
		return nil, err
	}
	if h.Gate, err = a.calibratedGate(ctx, s); err != nil {
		return nil, err
	}
	if h.Gate.Rules, err = box.Rules(); err != nil {
		return nil, usageError{err}
	}
	agent := conversation.AgentOf(h)
	terms.Rules = box.Bind(terms.Rules)
	agent.Terms = terms
	return a.store.Drive(ctx, agent, conversation.Setup{Policy: s.Harness.Policy}, session.Goal(), work)
}

// errandWatcher prints each action as it ends, unless events are asked for.
func (a *app) errandWatcher(output outputFlags) func(core.Event) error {
	log := newLog(a.errOut)
	var record core.Record
	return func(event core.Event) error {
		record.Apply(event)
		if output.trace {
			if err := log.Print(event); err != nil {
				return err
			}
		} else if _, decided := event.Data.(core.Decision); !decided {
			a.mention(event)
		}
		_, acted := event.Data.(core.Act)
		switch {
		case output.json && !event.Transient():
			return jsonout.Write(a.out, event)
		case acted && !output.trace:
			return a.print(errandLine(record.Steps[len(record.Steps)-1]))
		}
		return nil
	}
}

func errandLine(step core.Step) string {
	option, _ := step.Proposal.Option(step.Intent.Option)
	call := cmp.Or(option.Assessment.Summary, option.Call())
	// Every command of a file starts in the same folder.
	if _, rest, found := strings.Cut(call, " && "); found && strings.HasPrefix(call, "cd ") {
		call = rest
	}
	return fmt.Sprintf("%d. %s  p=%.2f [%s]", step.Number, strings.ReplaceAll(call, "\n", " "), step.Decision.P, step.Decision.Label())
}

func (a *app) concludeErrand(record core.Record, report errand.Report, quiet bool) error {
	switch {
	case record.End.Status == core.StatusDone && !quiet:
		return a.print(report.Reason + ": " + report.Detail)
	case record.End.Status != core.StatusDone:
		report.Actions, report.State = nil, nil
		a.say("hemi: " + report.String() + "\nTo see its steps: hemi show " + record.Conversation)
	}
	return exitFor(record.End.Status)
}
