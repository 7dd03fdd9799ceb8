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
)

// onConversation makes a command's action of one that needs the conversation named by its argument.
func (a *app) onConversation(action func(context.Context, *conversation.Conversation) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		c, err := a.conversation(command.Context(), args[0])
		if err != nil {
			return err
		}
		return action(command.Context(), c)
	}
}

func (a *app) conversation(ctx context.Context, id string) (*conversation.Conversation, error) {
	store, err := a.openStore()
	if err != nil {
		return nil, err
	}
	c, err := store.Get(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("%w; hemi list shows the ids", err)
	}
	return c, nil
}

func (a *app) listCommand() *cobra.Command {
	var filter conversation.Filter
	var asJSON bool
	command := &cobra.Command{
		Use:   "list [QUERY]",
		Short: "List conversations, or those that hold all the words of QUERY",
		Args:  arguments(0, unlimited),
		RunE: func(c *cobra.Command, args []string) error {
			filter.Query = strings.Join(args, " ")
			return a.list(c.Context(), filter, asJSON)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	command.Flags().IntVar(&filter.Limit, "limit", 0, "list at most `N`, the latest first")
	return command
}

func (a *app) list(ctx context.Context, filter conversation.Filter, asJSON bool) error {
	store, err := a.openStore()
	if err != nil {
		return err
	}
	summaries, err := store.List(ctx, filter)
	switch {
	case err != nil:
		return err
	case asJSON:
		return jsonout.Write(a.out, summaries...)
	case len(summaries) == 0:
		a.say("No conversations found.")
		return nil
	}
	rows := [][]string{{"ID", "UPDATED", "STATUS", "TITLE"}}
	for _, s := range summaries {
		rows = append(rows, []string{s.ID, s.Updated.Local().Format(time.DateOnly + " 15:04"), string(s.Status), s.Title})
	}
	return a.table(rows)
}

func (a *app) showCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "show ID",
		Short: "Print a conversation with every step",
		Args:  arguments(1, 1),
		RunE: a.onConversation(func(ctx context.Context, c *conversation.Conversation) error {
			if asJSON {
				return eachEvent(ctx, c, func(event core.Event) error { return jsonout.Write(a.out, event) })
			}
			return a.show(ctx, c)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the stored events, one JSON object a line")
	return command
}

func eachEvent(ctx context.Context, c *conversation.Conversation, visit func(core.Event) error) error {
	for event, err := range c.Events(ctx) {
		if err == nil {
			err = visit(event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *app) show(ctx context.Context, c *conversation.Conversation) error {
	summary, err := c.Summary(ctx)
	if err == nil {
		err = a.print(fmt.Sprintf("%s  %s  (%s)\n", summary.ID, summary.Title, summary.Status))
	}
	if err != nil {
		return err
	}
	log := newLog(a.out).WithAnswers()
	if err := eachEvent(ctx, c, log.Print); err != nil || summary.Status == conversation.StatusRunning {
		return err
	}
	if request, waiting := log.Record().Waiting(); waiting {
		return a.print(runlog.Request(request) + answerHint(request))
	}
	return log.NoteInterruption()
}

func (a *app) deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "delete ID",
		Short: "Delete a conversation for good",
		Args:  arguments(1, 1),
		RunE: a.onConversation(func(ctx context.Context, c *conversation.Conversation) error {
			summary, err := c.Summary(ctx)
			if err == nil {
				err = c.Delete(ctx)
			}
			if err != nil {
				return err
			}
			return a.print(fmt.Sprintf("Deleted %s: %s", summary.ID, summary.Title))
		}),
	}
}
