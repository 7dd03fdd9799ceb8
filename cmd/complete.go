package cmd

import (
	"github.com/spf13/cobra"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core/route"
	"github.com/hemi/hemi/core/sift"
	"github.com/hemi/hemi/tui/safetext"
)

// mostCompleted is how many of the latest conversations a shell is offered.
const mostCompleted = 50

// addCompletions has a shell offer ids and fixed words where it would offer file names.
func (a *app) addCompletions(c *cobra.Command) {
	words := func(words ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	}
	formats := words(string(sift.Text), string(sift.JSONL), string(sift.CSV))
	if c.Name() == "export" {
		formats = words("markdown", "json")
	}
	for name, complete := range map[string]cobra.CompletionFunc{
		"resume": a.completeConversation, "format": formats,
		"mode": words(string(route.Hybrid), string(route.LeftOnly), string(route.PlannerOnly)),
	} {
		if c.Flags().Lookup(name) != nil {
			_ = c.RegisterFlagCompletionFunc(name, complete) // It fails only for a flag that is not there.
		}
	}
	switch c.Name() {
	case "show", "export", "delete", "replay":
		c.ValidArgsFunction = a.completeConversation
	case "approve", "reject":
		c.ValidArgsFunction = a.completeSignoff
	}
	for _, child := range c.Commands() {
		a.addCompletions(child)
	}
}

// summaries is empty on any fault, for which a shell has no place.
func (a *app) summaries(c *cobra.Command) []conversation.Summary {
	store, err := a.openStore()
	if err != nil {
		return nil
	}
	summaries, _ := store.List(c.Context(), conversation.Filter{Limit: mostCompleted})
	return summaries
}

func (a *app) completeConversation(c *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 || c.Flags().Lookup("resume") != nil {
		for _, s := range a.summaries(c) {
			ids = append(ids, cobra.CompletionWithDesc(s.ID, safetext.Line(s.Title)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// completeSignoff offers the waiting requests. An option's id is a model's text, and is kept from the shell.
func (a *app) completeSignoff(c *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		for _, s := range a.summaries(c) {
			if s.Request != "" {
				ids = append(ids, cobra.CompletionWithDesc(s.Request, safetext.Line(s.Title)))
			}
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
