package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/tui/internal/attach"
)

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
		a.takeBackQueue()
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
	if text := beforeKey(a.composer.Text()); text != "" {
		a.composer.Remember(text)
	}
	a.composer.SetText("")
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
