package cmd

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/textfile"
	"github.com/hemi/hemi/providers/tools"
	"github.com/hemi/hemi/tui/safetext"
)

// app is one invocation. It opens things on demand, so that a command pays only for what it uses.
type app struct {
	// signalled ends on a signal. It is for reading the files that flags name, any of which may be a pipe that never ends.
	signalled context.Context

	in          io.Reader
	out, errOut io.Writer

	envFile, dataDir string
	// overrides are the other flags that stand for a variable.
	overrides       []settings.Flag
	skipProjectFile bool
	encoding        textfile.Encoding
	// afterFlags read the files that flags name, once the encoding is known.
	afterFlags []func() error

	// current is read by runs while the chat changes it.
	current   atomic.Pointer[settings.Settings]
	store     *conversation.Store
	toolboxes toolboxes
	// notices, if set, takes what would otherwise go to standard error while a chat has the screen.
	notices    chan string
	background sync.WaitGroup
}

func (a *app) inputs() (settings.Inputs, error) {
	in, err := settings.FromProcess()
	in.ExtraKeys, in.SkipProjectFile, in.Flags = providers.KeyVariables(), a.skipProjectFile, a.overrides
	if a.dataDir != "" {
		in.Flags = append(in.Flags, settings.Flag{Name: "--data-dir", Variable: "HEMI_DATA_DIR", Value: a.dataDir})
	}
	if a.envFile != "" && err == nil {
		in.EnvFile, err = filepath.Abs(a.envFile)
	}
	return in, err
}

func (a *app) settings() (*settings.Settings, error) {
	if s := a.current.Load(); s != nil {
		return s, nil
	}
	in, err := a.inputs()
	if err != nil {
		return nil, err
	}
	return a.load(in)
}

func (a *app) load(in settings.Inputs) (*settings.Settings, error) {
	s, err := unlessCancelled(a.signalled, func() (*settings.Settings, error) { return settings.Load(in) })
	if err != nil {
		return nil, err
	}
	a.current.Store(s)
	for _, warning := range s.Warnings {
		a.notify(warning)
	}
	return s, nil
}

func (a *app) openStore() (*conversation.Store, error) {
	s, err := a.settings()
	if err == nil && a.store == nil {
		deleteBackups := func(id string) error { return tools.DeleteBackups(s.Paths.DataDir, id) }
		opts := &conversation.Options{Redact: a.redact, Blank: a.blank, OnDelete: deleteBackups}
		a.store, err = conversation.Open(s.Paths.DataDir, opts)
	}
	return a.store, err
}

func (a *app) close() error {
	a.background.Wait()
	a.toolboxes.close()
	if a.store == nil {
		return nil
	}
	return a.store.Close()
}

// redact masks hemi's own keys, in a text for the user.
func (a *app) redact(text string) string {
	if s := a.current.Load(); s != nil {
		return s.Redact(text)
	}
	return text
}

// blank blanks every secret, in a text for a model or for the disk.
func (a *app) blank(text string) string {
	if s := a.current.Load(); s != nil {
		return s.Blank(text)
	}
	return text
}

// print writes a line to standard output, as harmless text.
func (a *app) print(text string) error {
	_, err := fmt.Fprintln(a.out, safetext.Strip(text))
	return err
}

// say writes a line to standard error, as harmless text.
func (a *app) say(text string) { fmt.Fprintln(a.errOut, safetext.Strip(a.redact(text))) }

// notify tells the user of something beside the work in hand. It never blocks.
func (a *app) notify(text string) {
	if a.notices == nil {
		a.say("hemi: " + text)
		return
	}
	select {
	case a.notices <- a.redact(text):
	default:
	}
}

// isTerminal takes a reader or a writer.
func isTerminal[T any](stream T) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(file.Fd())
}

// hasScreen reports whether a full-screen interface can be shown.
func (a *app) hasScreen() bool {
	return isTerminal(a.in) && isTerminal(a.out) && os.Getenv("TERM") != "dumb"
}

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
