package cmd

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/tui/safetext"
)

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

var noModels = map[string]string{
	"right": "the right's endpoint lists no chat models",
	"left":  "no decision models were found; hemi providers lists the services that have them",
}

func (a *app) printModels(ctx context.Context, s *settings.Settings, side, prefix string) error {
	list := providers.RightModels
	if side == "left" {
		list = providers.LeftModels
	}
	models, err := list(ctx, s)
	if err == nil && len(models) == 0 {
		a.notify(noModels[side])
	}
	for i := 0; i < len(models) && err == nil; i++ {
		err = a.print(prefix + safetext.Line(models[i]))
	}
	return err
}
