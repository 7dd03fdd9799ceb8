package cmd

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/cmd/internal/hook"
)

func (a *app) installCommand() *cobra.Command {
	var project, advise bool
	var file string
	command := &cobra.Command{
		Use:       "install claude|codex",
		Short:     "Add the hook to an agent's settings, with a backup",
		Args:      arguments(1, 1),
		ValidArgs: []string{string(hook.Claude), string(hook.Codex)},
		RunE: func(_ *cobra.Command, args []string) error {
			host := hook.Host(args[0])
			if host != hook.Claude && host != hook.Codex {
				return usagef("there is no hook for %q; use claude or codex", host)
			}
			var home, folder string
			var err error
			if project {
				folder, err = os.Getwd()
			} else if file == "" {
				home, err = os.UserHomeDir()
			}
			if err != nil {
				return err
			}
			return a.install(host, cmp.Or(file, host.SettingsFile(home, folder)), advise)
		},
	}
	command.Flags().BoolVar(&project, "project", false, "for this folder alone, in place of all the user's work")
	command.Flags().StringVar(&file, "file", "", "the settings `FILE` to add it to")
	command.Flags().BoolVar(&advise, "route", false, "add next-tool advice too")
	return command
}

func (a *app) install(host hook.Host, path string, advise bool) error {
	words, err := a.ownCommandLine()
	if err != nil {
		return err
	}
	done, err := host.Install(path, hook.Program{Words: words, OS: runtime.GOOS}, advise)
	if err != nil {
		return usageError{err}
	}
	if len(done.Added) == 0 {
		return a.print(path + " has hemi's hook already, and was not changed.")
	}
	text := fmt.Sprintf("Added hemi to %s, for %s.", path, strings.Join(done.Added, ", "))
	if done.Backup != "" {
		text += "\nThe old file is kept as " + done.Backup + "."
	}
	if host == hook.Codex {
		text += "\nCodex skips a new hook until you trust it: start Codex, and use /hooks."
	}
	return a.print(text)
}

// ownCommandLine starts this program with the same settings, from any folder.
func (a *app) ownCommandLine() ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// A package manager's link outlives the version that it points to.
	if link, err := exec.LookPath("hemi"); err == nil && filepath.IsAbs(link) && realPath(link) == realPath(self) {
		self = link
	}
	words := []string{filepath.ToSlash(self)}
	for _, flag := range [][2]string{{"--env-file", a.envFile}, {"--data-dir", a.dataDir}} {
		if flag[1] != "" {
			path, err := filepath.Abs(flag[1])
			if err != nil {
				return nil, err
			}
			words = append(words, flag[0], filepath.ToSlash(path))
		}
	}
	return words, nil
}
