package cmd

import "github.com/spf13/cobra"

func (a *app) leftCommands() []*cobra.Command { return nil }
