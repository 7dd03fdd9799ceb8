package tui

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/tui/internal/panel"
	"github.com/hemi/hemi/tui/internal/signoff"
	"github.com/hemi/hemi/tui/safetext"
)

var errNoSignoff = errors.New("no sign-off is waiting")

// parseApproval takes the first word for an option, never for a note: a misspelt name must not
// approve the flagged option in its place.
func parseApproval(arg string) core.Signoff {
	option, note, _ := strings.Cut(arg, " ")
	return core.Signoff{Approved: true, Option: option, Note: strings.TrimSpace(note)}
}

func (s *session) approve(arg string) (reply, error) { return s.resolve(parseApproval(arg)) }

func (s *session) reject(note string) (reply, error) { return s.resolve(core.Signoff{Note: note}) }

func (s *session) optionRows() (rows []panel.Row) {
	request, _ := s.last.Waiting()
	for _, option := range request.Step.Proposal.Options {
		row := panel.Row{ID: option.ID, Label: option.ID, Detail: option.Description}
		if option.ID == request.Verdict.Option {
			row.Badge = "recommended"
		}
		rows = append(rows, row)
	}
	return rows
}

// askIfWaiting shows the dialog for a waiting sign-off. It takes the keyboard only from someone
// who is doing nothing else with it.
func (a *app) askIfWaiting() {
	a.dismissDialog()
	request, waiting := a.last.Waiting()
	if !waiting {
		return
	}
	a.dialog = signoff.New(request)
	a.dropRemarks() // one about an earlier request would be read as being about this
	if a.focus == onComposer && a.composer.Empty() && a.panels.Top() == nil {
		a.moveFocus(onDialog)
	}
}

func (a *app) goToDialog() tea.Cmd {
	if a.dialog == nil {
		return a.apply(reply{}, errNoSignoff)
	}
	a.setAside = false
	a.dialog.Attend()
	a.moveFocus(onDialog)
	return nil
}

// showUnseen takes a typed approval to the dialog if its call is long and has not been on screen
// to its end, and reports whether it did.
func (a *app) showUnseen(approval core.Signoff) bool {
	if a.dialog == nil || !a.dialog.Unseen(a.theme, approval.Option) {
		return false
	}
	a.goToDialog()
	a.transcript.Follow()
	a.dialog.Prepare(approval)
	a.say("Not approved yet: a long call is read to its end first.")
	return true
}

func (a *app) disarm() {
	if a.dialog != nil {
		a.dialog.Disarm()
	}
}

func (a *app) dismissDialog() {
	if a.focus == onDialog {
		a.moveFocus(onComposer)
	}
	a.dialog, a.setAside = nil, false
}

func (a *app) dialogShown() bool {
	return a.dialog != nil && !a.setAside && a.focus != onTrace && a.panels.Top() == nil && !a.tooSmall()
}

func (a *app) updateDialog(msg tea.Msg) tea.Cmd {
	dialog := a.dialog
	paste, _ := msg.(tea.PasteMsg)
	if dialog.Note.Text() == "" && (panel.KeyName(msg) == "/" || strings.HasPrefix(paste.Content, "/")) || strings.ContainsAny(paste.Content, "\r\n") {
		a.leaveDialog()
		return a.updateComposer(msg)
	}
	// Tab goes back, and never on to Approve: text with tabs in it must not be able to get there.
	if panel.KeyName(msg) == "tab" {
		a.leaveDialog()
		return nil
	}
	answer := core.Signoff{Option: dialog.Option().ID}
	button := dialog.Update(msg)
	answer.Note, answer.Approved = dialog.Note.Text(), button != signoff.Reject
	switch button {
	case signoff.Approve, signoff.Reject:
		return a.apply(a.resolve(answer))
	case signoff.Always:
		a.askScope(answer)
	case signoff.Later:
		a.leaveDialog()
		a.setAside = true
	}
	return nil
}

// leaveDialog gives the keyboard back, along with any words that were typed through the dialog.
func (a *app) leaveDialog() {
	if note := a.dialog.Note.Text(); note != "" && a.composer.Empty() {
		a.composer.SetText(note)
		a.dialog.Note.SetText("")
	}
	a.moveFocus(onComposer)
}

// askScope shows the exact rules that would let this kind of call through, and asks where they should hold.
func (a *app) askScope(answer core.Signoff) {
	const here, folder = "here", "folder"
	grants := a.dialog.Option().Assessment.Grants
	dir := cmp.Or(a.dialog.Request.Verdict.Folder, a.settings.Paths.WorkDir)
	rules := make([]string, len(grants))
	for i, rule := range grants {
		rules[i] = "    allow " + safetext.Reveal(rule.String())
	}
	a.panels.Open(&panel.Menu{
		Title: "Always allow", Fixed: true, Verb: "add and approve",
		Intro: strings.Join(slices.Concat([]string{"Approve this call, and ask no more about calls that match:", ""}, rules), "\n"),
		Rows: panel.Static(
			panel.Row{ID: here, Label: "In this conversation"},
			panel.Row{ID: folder, Label: "In this folder", Detail: dir},
		),
		Pick: func(row panel.Row) tea.Cmd {
			var err error
			if row.ID == here {
				err = a.conversation.Grant(a.ctx, grants...)
			} else {
				err = a.allowIn(dir, grants)
			}
			if err != nil {
				return a.apply(reply{}, err)
			}
			return a.apply(a.resolve(answer))
		},
	})
}
