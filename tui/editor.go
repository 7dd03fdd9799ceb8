package tui

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"
	"mvdan.cc/sh/v3/shell"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/textfile"
)

// editorCommand returns the user's editor with its arguments, split as a shell would.
func editorCommand() ([]string, error) {
	fallback := "vi"
	if runtime.GOOS == "windows" {
		fallback = "notepad"
	}
	line := cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")), fallback)
	// A shell would take the backslashes of a Windows path for escapes.
	words, err := shell.Fields(filepath.ToSlash(line), os.Getenv)
	if err != nil {
		return nil, fmt.Errorf("the editor's command %s cannot be read (%w); set $EDITOR to another", line, err)
	}
	if len(words) == 0 {
		return []string{fallback}, nil
	}
	return words, nil
}

// editDraft lets the user rewrite the draft in their own editor.
func (a *app) editDraft() tea.Cmd {
	const timeToTidyUp = 3 * time.Second
	a.moveFocus(onComposer)
	editor, err := editorCommand()
	if err != nil {
		a.report(err)
		return nil
	}
	file, err := os.CreateTemp("", "hemi-*.md")
	if err == nil {
		_, err = file.WriteString(a.composer.Text())
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		a.report(fmt.Errorf("could not write a file for the editor: %w", err))
		return nil
	}
	process := exec.CommandContext(a.ctx, editor[0], append(editor[1:], file.Name())...)
	// If hemi is ended, the editor is given the chance to put the terminal back.
	process.Cancel, process.WaitDelay = func() error { return process.Process.Signal(syscall.SIGTERM) }, timeToTidyUp
	secrets := a.settings.SecretNames()
	process.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(secrets, name)
	})
	return tea.ExecProcess(process, func(err error) tea.Msg {
		var edited string
		if err != nil {
			os.Remove(file.Name())
			err = fmt.Errorf("the editor %s failed (%w); set $EDITOR to another", editor[0], err)
		} else if edited, err = textfile.Read(file.Name(), core.MaxMessageBytes); err == nil {
			os.Remove(file.Name())
		}
		return followUp(func() tea.Cmd {
			if a.report(err); err == nil {
				a.composer.SetText(strings.TrimRight(edited, "\r\n"))
			}
			return a.keepDraftSoon()
		})
	})
}
