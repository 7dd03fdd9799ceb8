package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/settings"
)

func (a *app) leftCommands() []*cobra.Command {
	return []*cobra.Command{a.siftCommand(), a.routeCommand(), a.searchCommand(), a.mcpCommand(), a.hookCommand()}
}

// leftAlone connects the left, for a command that needs no right.
func (a *app) leftAlone(ctx context.Context) (*settings.Settings, core.Left, error) {
	s, err := a.settings()
	if err != nil {
		return nil, nil, err
	}
	left, err := providers.NewLeft(ctx, s)
	return s, left, err
}
