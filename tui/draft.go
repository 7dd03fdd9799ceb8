package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/conversation"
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
