// Package cmd is hemi's command line, and wires the other packages together.
// To build a hemi with a provider of your own, register it and call [Main]:
//
//	func main() {
//		providers.Register(providers.Service{Name: "acme", BaseURL: "https://api.acme.example/v1", KeyVariable: "ACME_API_KEY"})
//		os.Exit(cmd.Main())
//	}
package cmd

import (
	"cmp"
	"errors"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	_ "github.com/hemi/hemi/cmd/internal/headroom" // for a quicker start
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/tools"
)

// version is set by a release build.
var version string

// Main runs the command in os.Args, and returns the status to exit with. A
// sandboxed command starts the program again, so do little before calling it.
func Main() int {
	tools.EnterSandbox()

	ctx, stop := untilSignalled()
	defer stop()
	a := &app{signalled: ctx, in: os.Stdin, out: os.Stdout, errOut: os.Stderr}
	err := core.Contain(func() error { return a.root().ExecuteContext(ctx) })
	err = errors.Join(err, a.close())
	if err != nil && ctx.Err() != nil {
		return exitCancelled
	}
	return a.report(err)
}

func (a *app) root() *cobra.Command {
	root := a.chatCommand()
	root.Use, root.Version = "hemi", buildVersion()
	root.Long = "hemi is a chat client whose agent can be left alone with routine work. A generative model\n" +
		"proposes, a decision model picks and says how sure it is, and plain code decides who may commit.\n\n" +
		exitHeading + "0 done, 1 failed, 2 usage or settings, 3 waiting for a person, 4 stopped short, 130 cancelled."
	root.Example = "  hemi                      chat, or set up a model\n  hemi demo refund          see the gate at work, offline\n" +
		"  git diff | hemi run \"Review this.\""
	root.Args, root.SuggestionsMinimumDistance = noCommand, 2
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetVersionTemplate("hemi {{.Version}}\n")
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error { return usagef("%v; see %s --help", err, c.CommandPath()) })
	root.SetOut(a.out)
	root.SetErr(a.errOut)
	root.PersistentFlags().StringVar(&a.envFile, "env-file", "", "read settings from `FILE`, in place of ./.env")
	root.PersistentFlags().StringVar(&a.dataDir, "data-dir", "", "keep conversations in `DIR`")
	a.addEncodingFlag(root.PersistentFlags())
	root.PersistentPreRunE = func(*cobra.Command, []string) (err error) {
		for _, step := range a.afterFlags {
			err = errors.Join(err, step())
		}
		return err
	}

	addGroup(root, "work", "Work:", a.chatCommand(), a.runCommand(), a.approveCommand(), a.rejectCommand(), a.demoCommand())
	addGroup(root, "conversations", "Conversations:", a.listCommand(), a.showCommand(), a.exportCommand(), a.deleteCommand())
	addGroup(root, "measure", "Measuring the gate:", a.evalCommand(), a.calibrateCommand(), a.replayCommand(), a.compareCommand())
	addGroup(root, "left", "The left on its own:",
		a.errandCommand(), a.siftCommand(), a.routeCommand(), a.searchCommand(), a.mcpCommand(), a.hookCommand())
	addGroup(root, "setup", "Set-up:",
		a.providersCommand(), a.modelsCommand(), a.doctorCommand(), a.toolsCommand(), a.trustCommand())
	root.AddCommand(settingsTopic(), a.manualCommand())
	a.addCompletions(root)
	return root
}

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, command := range commands {
		command.GroupID = id
		root.AddCommand(command)
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}
