package cmd

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/tui"
	"github.com/hemi/hemi/tui/safetext"
)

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

func (a *app) askTrust(ctx context.Context, file *settings.ProjectFile) (*settings.Settings, error) {
	trusted, err := tui.AskTrust(ctx, a.in, a.out, file)
	if err == nil && trusted {
		err = file.Trust()
	}
	if err != nil {
		return nil, err
	}
	a.skipProjectFile = !trusted
	return a.settings()
}
