package cmd

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/settings"
)

type signoffOptions struct {
	outputFlags
	terms conversation.Terms
}

func (a *app) approveCommand() *cobra.Command {
	return a.signoffCommand(&cobra.Command{
		Use:   "approve ID [OPTION] [NOTE]",
		Short: "Approve a sign-off, and go on with its run",
		Long: "Approve carries out exactly the stored call, at most once, in the folder where it was asked.\n" +
			"ID is the request's or its conversation's, or a unique prefix. Only a request's own id can never\n" +
			"land on a later request. OPTION may be left out when one is recommended.",
	}, func(args []string) core.Signoff {
		if len(args) == 0 {
			return core.Signoff{Approved: true}
		}
		return core.Signoff{Approved: true, Option: args[0], Note: strings.Join(args[1:], " ")}
	})
}

func (a *app) rejectCommand() *cobra.Command {
	return a.signoffCommand(&cobra.Command{
		Use:   "reject ID [NOTE]",
		Short: "Reject a sign-off, and let its run find another way",
	}, func(args []string) core.Signoff { return core.Signoff{Note: strings.Join(args, " ")} })
}

// signoffCommand completes a command; read makes a sign-off of the arguments after the id.
func (a *app) signoffCommand(command *cobra.Command, read func(args []string) core.Signoff) *cobra.Command {
	var opts signoffOptions
	opts.add(command.Flags())
	addTermFlags(command.Flags(), &opts.terms)
	command.Args = arguments(1, unlimited)
	command.RunE = func(c *cobra.Command, args []string) error {
		return a.resolve(c.Context(), opts, args[0], read(args[1:]))
	}
	return command
}

func (a *app) resolve(ctx context.Context, opts signoffOptions, id string, signoff core.Signoff) error {
	store, err := a.openStore()
	if err != nil {
		return err
	}
	c, named, err := store.Locate(ctx, id)
	if err != nil {
		return err
	}
	record, err := c.Last(ctx)
	if err != nil {
		return err
	}
	// Pinning the request now keeps the answer from landing on one that is made while the models connect.
	request, waiting := record.Waiting()
	if signoff.Request = cmp.Or(named, request.ID); !waiting || signoff.Request != request.ID {
		return c.WhyNotWaiting(ctx)
	}
	s, err := a.settingsIn(request.Verdict.Folder)
	if err != nil {
		return err
	}
	agent, _, err := a.agent(ctx, s, opts.terms)
	if err != nil {
		return err
	}
	if err := a.bindRunRules(ctx, s, &agent.Terms.Rules); err != nil {
		return err
	}
	return a.follow(ctx, opts.outputFlags, record, func(ctx context.Context) (*core.Run, error) {
		return c.Resolve(ctx, agent, signoff)
	})
}

// settingsIn returns the settings that hemi would have if it had been started in folder.
func (a *app) settingsIn(folder string) (*settings.Settings, error) {
	in, err := a.inputs()
	if err != nil {
		return nil, err
	}
	if folder == "" || folder == realPath(in.WorkDir) {
		return a.settings()
	}
	in.WorkDir = folder
	return a.load(in)
}
