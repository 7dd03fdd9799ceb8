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
	"github.com/hemi/hemi/tui/internal/attach"
)

// draftPause is how long after a key the draft is stored.
const draftPause = 700 * time.Millisecond

func (a *app) updateComposer(msg tea.Msg) tea.Cmd {
	defer a.complete()
	if paste, ok := msg.(tea.PasteMsg); ok {
		if len(paste.Content) > core.MaxMessageBytes {
			a.report(fmt.Errorf("the paste is over the limit of %d MiB for a message", core.MaxMessageBytes>>20))
			return nil
		}
		a.composer.Paste(paste.Content)
		return nil
	}
	press := msg.(tea.KeyPressMsg)
	if cmd, handled := a.pressCompletion(press.String()); handled {
		return cmd
	}
	if cmd, handled := a.pressWelcome(press.String()); handled {
		return cmd
	}
	switch press.String() {
	case "enter":
		return a.submitDraft()
	case "esc":
		a.escape()
	case "tab":
		if a.dialog != nil {
			return a.goToDialog()
		}
	default:
		a.composer.Press(press)
	}
	return nil
}

func (a *app) escape() {
	a.notes = nil
	switch {
	case a.feed != nil:
		a.feed.cancel()
	case len(a.queue) > 0:
		a.drainQueue(false)
	case a.dialogShown():
		a.setAside = true
	default:
		a.transcript.Follow()
	}
}

func (a *app) submitDraft() tea.Cmd {
	in := input{a.composer.Text(), a.composer.Typed()}
	if strings.TrimSpace(in.text) == "" {
		return nil
	}
	a.notes = nil
	a.clearDraft()
	return a.submit(in)
}

// clearDraft moves the draft to the history.
func (a *app) clearDraft() {
	if text := a.composer.Text(); !mayHoldKey(text) {
		a.composer.Remember(text)
	}
	a.composer.SetText("")
}

// submit carries out what was entered, or queues it until the run is over and the models are
// connected. What fails goes back into the composer.
func (a *app) submit(in input) tea.Cmd {
	name, arg, isCommand := in.command()
	c, _ := findCommand(name) // enter names the fault
	switch waits := !isCommand || c.waits; {
	case a.feed != nil && waits:
		a.queue = append(a.queue, in)
		a.feed.SkipCheck()
		return nil
	case a.link != nil && (!isCommand || waits && len(a.queue) > 0):
		a.queue = append(a.queue, in)
		return nil
	}
	a.report(a.keepDraft())
	if isCommand && c.open != nil && (arg == "" || c.opensAlways) {
		return c.open(a, arg)
	}
	r, err := a.enter(in)
	cmd := a.apply(r, err)
	// An early /approve must not lie in wait for the next sign-off.
	if err != nil && !mayHoldKey(in.text) && !errors.Is(err, errNoSignoff) {
		a.giveBack(in)
	}
	return cmd
}

// drainQueue goes on with what was queued, if the run ended well. If not, the user must see why
// first: a message sent now would withdraw a sign-off, or bury an error.
func (a *app) drainQueue(endedWell bool) tea.Cmd {
	if !endedWell {
		a.giveBack(a.queue...)
		a.queue = nil
	}
	var cmds []tea.Cmd
	for a.feed == nil && a.link == nil && len(a.queue) > 0 {
		next := a.queue[0]
		a.queue = a.queue[1:]
		cmds = append(cmds, a.submit(next))
	}
	return tea.Batch(cmds...)
}

func (a *app) giveBack(inputs ...input) {
	if len(inputs) > 0 {
		a.moveFocus(onComposer)
		a.composer.SetText(joinInputs(inputs, a.composer.Text()))
	}
}

func joinInputs(inputs []input, draft string) string {
	var texts []string
	for _, in := range inputs {
		texts = append(texts, in.text)
	}
	if draft != "" {
		texts = append(texts, draft)
	}
	return strings.Join(texts, "\n")
}

func (a *app) recallHistory() {
	const most = 100
	messages, err := a.opts.Store.RecentMessages(a.ctx, most)
	a.report(err)
	for _, message := range slices.Backward(messages) {
		written, _ := attach.Split(message)
		a.composer.Remember(written)
	}
}

// draftKeeper knows what the store holds of the unsent text.
type draftKeeper struct {
	owner *conversation.Conversation
	kept  string
	due   bool
}

// keepDraft stores the draft with whatever is queued.
func (a *app) keepDraft() error {
	text := joinInputs(a.queue, a.composer.Text())
	// A command is kept only for the sake of a long argument, such as a policy.
	if _, arg, isCommand := parseCommand(text); isCommand && arg == "" || mayHoldKey(text) {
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
	a.report(a.keepDraft())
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
