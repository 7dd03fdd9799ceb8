package cmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/tui/safetext"
)

type exportOptions struct {
	format, path    string
	json, scenarios bool
}

func (a *app) exportCommand() *cobra.Command {
	var opts exportOptions
	command := &cobra.Command{
		Use:   "export [ID]",
		Short: "Write a conversation as Markdown or JSON",
		Args:  arguments(0, 1),
		RunE: func(c *cobra.Command, args []string) error {
			text, err := a.export(c.Context(), opts, args)
			switch {
			case err != nil:
				return err
			case opts.path != "":
				return writeNewFile(opts.path, text, 0o600)
			}
			_, err = fmt.Fprint(a.out, text)
			return err
		},
	}
	command.Flags().StringVar(&opts.format, "format", "", "the `FORMAT`: markdown (the default) or json")
	command.Flags().BoolVar(&opts.json, "json", false, "the same as --format json")
	command.Flags().BoolVar(&opts.scenarios, "scenarios", false, "write your reviews and sign-offs as a file for hemi eval; with no ID, all of them")
	command.Flags().StringVarP(&opts.path, "output", "o", "", "write to a new `FILE`")
	return command
}

func (a *app) export(ctx context.Context, opts exportOptions, ids []string) (string, error) {
	switch {
	case opts.scenarios:
		return a.exportScenarios(ctx, ids)
	case len(ids) == 0:
		return "", usagef("ID is missing; use hemi export ID, or hemi export --scenarios")
	case opts.json || opts.format == "" && strings.HasSuffix(opts.path, ".json"):
		opts.format = "json"
	}
	c, err := a.conversation(ctx, ids[0])
	if err != nil {
		return "", err
	}
	var text strings.Builder
	switch strings.ToLower(opts.format) {
	case "", "markdown", "md":
		err := c.WriteMarkdown(ctx, &text)
		return safetext.Strip(text.String()), err
	case "json":
		err := c.WriteJSON(ctx, &text)
		return jsonout.Escape(text.String()), err
	}
	return "", usagef("--format is markdown or json, not %q", opts.format)
}
