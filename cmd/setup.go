package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/jsonout"
	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools"
	"github.com/hemi/hemi/tui/safetext"
)

// withSettings makes a command's action of one that needs the settings.
func (a *app) withSettings(action func(context.Context, *settings.Settings, []string) error) func(*cobra.Command, []string) error {
	return func(c *cobra.Command, args []string) error {
		s, err := a.settings()
		if err != nil {
			return err
		}
		return action(c.Context(), s, args)
	}
}

func (a *app) providersCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "providers",
		Short: "List the services that each hemisphere can use",
		Args:  arguments(0, 0),
		RunE: a.withSettings(func(_ context.Context, s *settings.Settings, _ []string) error {
			key := func(name string) string {
				if name != "" && s.Key(name) != "" {
					return name + " (set)"
				}
				return name
			}
			rows := [][]string{{"RIGHT_PROVIDER", "KEY", "ENDPOINT"}}
			for _, service := range providers.Services() {
				names := strings.Join(append([]string{service.Name}, service.Aliases...), ", ")
				rows = append(rows, []string{names, key(service.KeyVariable), cmp.Or(service.BaseURL, "RIGHT_BASE_URL")})
			}
			rows = append(rows, []string{"", "", ""}, []string{"LEFT_PROVIDER", "KEY", "WHAT IT IS"})
			for _, service := range providers.LeftServices() {
				rows = append(rows, []string{service.Name, key(service.KeyVariable), service.Description})
			}
			return a.table(rows)
		}),
	}
}

func (a *app) modelsCommand() *cobra.Command {
	sides := []string{"right", "left"}
	return &cobra.Command{
		Use:       "models [right|left]",
		Short:     "List the models at the hemispheres' endpoints",
		Long:      "With a side, models prints one name a line. Without, it lists both sides.",
		ValidArgs: sides, Args: arguments(0, 1),
		RunE: a.withSettings(func(ctx context.Context, s *settings.Settings, args []string) error {
			if len(args) == 0 {
				return errors.Join(a.printModels(ctx, s, "right", "right  "), a.printModels(ctx, s, "left", "left   "))
			}
			if !slices.Contains(sides, args[0]) {
				return usagef("the side is right or left, not %q", args[0])
			}
			return a.printModels(ctx, s, args[0], "")
		}),
	}
}

func (a *app) printModels(ctx context.Context, s *settings.Settings, side, prefix string) error {
	list := providers.RightModels
	if side == "left" {
		list = providers.LeftModels
	}
	models, err := list(ctx, s)
	if err == nil && len(models) == 0 {
		a.notify("the " + side + "'s endpoint lists no models")
	}
	for i := 0; i < len(models) && err == nil; i++ {
		err = a.print(prefix + safetext.Line(models[i]))
	}
	return err
}

func (a *app) toolsCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "tools",
		Short: "List every tool with its risk",
		Args:  arguments(0, 0),
		RunE: a.withSettings(func(ctx context.Context, s *settings.Settings, _ []string) error {
			box, err := a.toolbox(s, s.Paths.WorkDir)
			if err != nil {
				return err
			}
			a.awaitServers(ctx, box)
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

func (a *app) trustCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "trust",
		Short: "Trust this folder's .env as it stands",
		Long: "A ./.env with settings for hemi could redirect keys or start programs, so it is used only once\n" +
			"trusted, and again after those settings or the files they name change.",
		Args: arguments(0, 0),
		RunE: func(*cobra.Command, []string) error { return a.trust() },
	}
}

func (a *app) trust() error {
	in, err := a.inputs()
	if err != nil {
		return err
	}
	file, err := settings.FindProjectFile(in)
	if err != nil {
		return err
	}
	if file == nil {
		return a.print("This folder has no .env with settings for hemi, so there is nothing to trust.")
	}
	if err := file.Trust(); err != nil {
		return err
	}
	lines := []string{"Trusted " + file.Path + ", which sets:"}
	for _, value := range file.Values {
		lines = append(lines, "  "+value.Name+"="+value.Text)
	}
	for _, path := range file.Files {
		lines = append(lines, "It also brings in "+path)
	}
	return a.print(safetext.Reveal(strings.Join(lines, "\n")))
}

// settingsTopic is "hemi help settings".
func settingsTopic() *cobra.Command {
	topic := &cobra.Command{Use: "settings", Short: "Every variable that hemi reads"}
	topic.SetHelpFunc(func(c *cobra.Command, _ []string) {
		const width = 88
		text := "Flags beat the environment, which beats --env-file or a trusted ./.env, which beats\n$XDG_CONFIG_HOME/hemi/env. hemi doctor shows what is in force.\n"
		fmt.Fprint(c.OutOrStdout(), text)
		for _, v := range settings.Variables() {
			name := v.Name
			if v.Default != "" {
				name += " (default " + v.Default + ")"
			}
			help := strings.ReplaceAll(ansi.Wordwrap(strings.ReplaceAll(v.Help, "`", ""), width, ""), "\n", "\n    ")
			fmt.Fprintf(c.OutOrStdout(), "\n%s\n    %s\n", name, help)
		}
	})
	return topic
}
