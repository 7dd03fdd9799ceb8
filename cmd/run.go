package cmd

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
)

// stdinPatience is how long a silent pipe is waited for before the user is told.
const stdinPatience = 2 * time.Second

type runOptions struct {
	conversationFlags
	outputFlags
	noStdin bool
}

func (a *app) runCommand() *cobra.Command {
	var opts runOptions
	command := &cobra.Command{
		Use:   "run MESSAGE",
		Short: "Do one thing, and print the answer",
		Long:  "Run prints the answer alone on standard output. Piped input joins the context.",
		Example: "  git diff | hemi run \"Write a commit message for this.\"\n" +
			"  hemi run --allow 'edit_file(**/*.go)' --verify 'go test ./...' \"Fix the failing test.\"",
		Args: arguments(0, unlimited),
		RunE: func(c *cobra.Command, args []string) error { return a.run(c.Context(), opts, strings.Join(args, " ")) },
	}
	opts.outputFlags.add(command.Flags())
	opts.conversationFlags.add(a, command.Flags())
	command.Flags().BoolVar(&opts.noStdin, "no-stdin", false, "do not read standard input")
	return command
}

func (a *app) run(ctx context.Context, opts runOptions, text string) error {
	if err := (core.Input{Message: text}).Validate(); err != nil {
		return usagef("%w; use hemi run MESSAGE", err)
	}
	message, err := a.attach(text, opts.attach)
	if err != nil {
		return usageError{err}
	}
	s, err := a.settings()
	if err != nil {
		return err
	}
	agent, _, err := a.agent(ctx, s, opts.terms)
	if err != nil {
		return err
	}
	c, err := opts.open(ctx, a)
	if err != nil {
		return err
	}
	if !opts.noStdin && !isTerminal(a.in) {
		if err := a.addPipedInput(ctx, c); err != nil {
			return err
		}
	}
	if err := a.bindRunRules(ctx, s, &agent.Terms.Rules); err != nil {
		return err
	}
	return a.follow(ctx, opts.outputFlags, core.Record{}, func(ctx context.Context) (*core.Run, error) {
		return c.Send(ctx, agent, message)
	})
}

func (a *app) addPipedInput(ctx context.Context, c *conversation.Conversation) error {
	piped, err := a.readPiped(ctx)
	if err != nil || strings.TrimSpace(piped) == "" {
		return err
	}
	setup := c.Setup()
	if setup.Context != "" {
		setup.Context += "\n\n"
	}
	if setup.Context += piped; len(setup.Context) > core.MaxMessageBytes {
		return usagef("standard input takes the context over its limit of %d MiB", core.MaxMessageBytes>>20)
	}
	return c.SetSetup(ctx, setup)
}

func (a *app) readPiped(ctx context.Context) (string, error) {
	defer time.AfterFunc(stdinPatience, func() { a.notify("waiting for standard input to end; use --no-stdin to skip it") }).Stop()
	text, err := a.readInput(ctx, core.MaxMessageBytes)
	if err != nil {
		return "", usagef("standard input: %w", err)
	}
	return text, nil
}
