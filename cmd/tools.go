package cmd

import (
	"context"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools"
	"github.com/hemi/hemi/tui/safetext"
)

func (a *app) toolsCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "tools",
		Short: "List every tool with its risk",
		Args:  arguments(0, 0),
		RunE: a.withSettings(func(ctx context.Context, s *settings.Settings, _ []string) error {
			box, err := a.readyToolbox(ctx, s)
			if err != nil {
				return err
			}
			listed := box.List()
			if asJSON {
				return jsonout.Write(a.out, listed...)
			}
			rows := [][]string{{"TOOL", "RISK", "WHAT IT DOES"}}
			for _, tool := range listed {
				rows = append(rows, []string{tool.Name, string(tool.Risk), describeTool(tool)})
			}
			return a.table(rows)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	return command
}

func describeTool(tool tools.Listing) string {
	const longest = 100
	sentence, _, _ := strings.Cut(safetext.Line(tool.Description), ". ")
	text := ansi.Truncate(strings.TrimSuffix(sentence, "."), longest, "…")
	if tool.Note != "" {
		text += " (" + tool.Note + ")"
	}
	return text
}
