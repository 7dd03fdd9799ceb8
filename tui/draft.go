package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/textfile"
)

// draftPause is how long after a key the draft is stored.
const draftPause = 700 * time.Millisecond

// draftKeeper knows what the store holds of the unsent text.
type draftKeeper struct {
	owner *conversation.Conversation
	kept  string
	due   bool
}

// keepDraft stores the draft with whatever is queued.
func (a *app) keepDraft() error { return a.storeDraft(joinInputs(a.queue, a.composer.Text())) }

func (a *app) storeDraft(text string) error {
	text = beforeKey(text)
	// A command is kept only for the sake of a long argument, such as a policy.
	if _, arg, isCommand := parseCommand(text); isCommand && arg == "" {
		text = ""
	}
	if text == a.draft.kept {
		return nil
	}
	a.draft.kept = text
	return a.draft.owner.SaveDraft(context.WithoutCancel(a.ctx), text)
}

func (a *app) keepDraftSoon() tea.Cmd {
	if a.draft.due {
		return nil
	}
	a.draft.due = true
	return after(draftPause, func() {
		a.draft.due = false
		a.report(a.keepDraft())
	})
}

// swapDraft leaves the draft with the conversation it was written in, and fetches the open one's.
func (a *app) swapDraft() {
	if a.draft.owner == a.conversation {
		return
	}
	a.report(a.storeDraft(a.composer.Text())) // the queue goes on in the open one
	text, err := a.conversation.Draft(a.ctx)
	a.report(err)
	a.draft.owner, a.draft.kept = a.conversation, text
	a.composer.SetText(text)
}

// editDraft lets the user rewrite the draft in their own editor.
func (a *app) editDraft() tea.Cmd {
	const timeToTidyUp = 3 * time.Second
	a.moveFocus(onComposer)
	fallback := "vi"
	if runtime.GOOS == "windows" {
		fallback = "notepad"
	}
	editor := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")), fallback))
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
