package cmd

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/cmd/internal/runlog"
	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/demo"
	"github.com/hemi/hemi/providers/settings"
)

type demoOptions struct {
	setupFlags
	terms       conversation.Terms
	trace, json bool
	approve     string
	reject      bool
}

func (a *app) demoCommand() *cobra.Command {
	var opts demoOptions
	var names, titles []string
	for _, d := range demo.All() {
		names, titles = append(names, d.Name), append(titles, fmt.Sprintf("  %-8s %s", d.Name, d.Title))
	}
	command := &cobra.Command{
		Use:   "demo [" + strings.Join(names, "|") + "]",
		Short: "Watch scripted hemispheres go through the real gate, offline",
		Long: "Demo needs no model and no network, and stores nothing. Only the hemispheres are scripted, so\n" +
			"other thresholds and rules lead to other endings.\n\n" + strings.Join(titles, "\n"),
		Example:   "  hemi demo refund\n  HARNESS_COMMIT_THRESHOLD=0.5 hemi demo lockout --trace",
		ValidArgs: names, Args: arguments(0, 1),
		RunE: func(c *cobra.Command, args []string) error {
			name := append(args, names[0])[0]
			d, found := demo.Find(name)
			switch {
			case !found:
				return usagef("there is no demo %q; choose %s", name, strings.Join(names, " or "))
			case opts.reject && opts.approve != "":
				return usagef("give --approve or --reject, not both")
			case a.hasScreen() && !opts.trace && !opts.json && !opts.reject && opts.approve == "":
				return a.chat(c.Context(), chatOptions{conversationFlags: conversationFlags{setupFlags: opts.setupFlags, terms: opts.terms}, demo: name})
			}
			return a.logDemo(c.Context(), d, opts)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVar(&opts.trace, "trace", false, "print the log, even on a terminal")
	flags.BoolVar(&opts.json, "json", false, "print events, one JSON object a line")
	flags.StringVar(&opts.approve, "approve", "", "answer the sign-off by approving `OPTION`")
	flags.BoolVar(&opts.reject, "reject", false, "answer the sign-off by rejecting it")
	opts.add(a, flags)
	addTermFlags(flags, &opts.terms)
	return command
}

// demoAgent plays a demo under the user's own thresholds and terms. It runs no command.
func demoAgent(d demo.Demo, s *settings.Settings, terms conversation.Terms, pause time.Duration) conversation.Agent {
	h := d.Harness(pause)
	h.Gate, h.MaxSteps, h.SkipCheck = gateOf(s), s.Harness.MaxSteps, !s.Harness.CheckAnswers
	agent := conversation.AgentOf(h)
	agent.Terms, agent.Terms.Verify = terms, ""
	return agent
}

func (a *app) logDemo(ctx context.Context, d demo.Demo, opts demoOptions) error {
	s, err := a.settings()
	if err != nil {
		return err
	}
	if a.store, err = conversation.OpenInMemory(); err != nil {
		return err
	}
	c := a.store.New(opts.over(conversation.Setup{Policy: d.Policy, Context: d.Context}, s))
	agent, log := demoAgent(d, s, opts.terms, 0), newLog(a.out).WithAnswers()
	show := func(event core.Event) error {
		if !opts.json {
			return log.Print(event)
		} else if !event.Transient() {
			return jsonout.Write(a.out, event)
		}
		return nil
	}
	if !opts.json {
		if err := a.print("A demo: both hemispheres are scripted, and the gate is the real one.\n"); err != nil {
			return err
		}
	}
	record, err := watch(ctx, func(ctx context.Context) (*core.Run, error) {
		return c.Send(ctx, agent, conversation.Message{Text: d.Message})
	}, show)
	if _, waiting := record.Waiting(); err == nil && waiting && (opts.reject || opts.approve != "") {
		record, err = watch(ctx, func(ctx context.Context) (*core.Run, error) {
			return c.Resolve(ctx, agent, core.Signoff{Approved: !opts.reject, Option: opts.approve})
		}, show)
	}
	if err != nil {
		return err
	}
	if request, waiting := record.Waiting(); waiting {
		a.say(runlog.Request(request) + fmt.Sprintf("\n  hemi demo %[1]s --approve OPTION\n  hemi demo %[1]s --reject", d.Name))
	}
	return exitFor(record.End.Status)
}
