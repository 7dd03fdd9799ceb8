package cmd

import (
	"strings"

	"github.com/spf13/cobra"
)

// unlimited is the most of a command that takes any number of arguments.
const unlimited = -1

// arguments checks their number, and shows the command's form if it is wrong.
func arguments(least, most int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		form := synopsis(c)
		switch {
		case len(args) < least:
			return usagef("%s is missing; use %s", strings.Fields(c.Use)[1+len(args)], form)
		case most != unlimited && len(args) > most:
			return usagef("%q is one argument too many; use %s", args[most], form)
		}
		return nil
	}
}

func noCommand(c *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if args[0] == "version" {
		return usagef("there is no command \"version\"; use hemi --version")
	}
	if similar := c.SuggestionsFor(args[0]); len(similar) > 0 {
		return usagef("there is no command %q; did you mean %q?", args[0], similar[0])
	}
	return usagef("there is no command %q; to send a message, use hemi chat or hemi run", args[0])
}
