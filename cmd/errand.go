package cmd

import "github.com/spf13/cobra"

func (a *app) errandCommands() []*cobra.Command { return nil }
