package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/tui/internal/panel"
)

// shortcut is a key as help and the manual list it. One with do works in any pane; the others are
// handled by the composer.
type shortcut struct {
	keys []string
	does string
	do   func(*app) tea.Cmd
}

func shortcuts() []shortcut {
	keys := strings.Fields
	command := func(name string) func(*app) tea.Cmd {
		return func(a *app) tea.Cmd { return a.submit(plainInput("/" + name)) }
	}
	change := func(f func(*app)) func(*app) tea.Cmd {
		return func(a *app) tea.Cmd {
			f(a)
			return nil
		}
	}
	return []shortcut{
		{keys("enter"), "Send; during a run, queue", nil},
		{keys("ctrl+j alt+enter shift+enter"), "New line", nil},
		{keys("up down"), "Earlier messages", nil},
		{keys("tab"), "Complete, or move to the sign-off", nil},
		{keys("esc"), "Cancel the run, or set the sign-off aside", nil},
		{keys("ctrl+c"), "Clear the draft or cancel; twice, quit", nil},
		{keys("ctrl+d"), "With no draft, quit; during a run, twice", nil},
		{keys("ctrl+g"), "Write in `$EDITOR`", (*app).editDraft},
		{keys("ctrl+p"), "Command palette", (*app).openPalette},
		{keys("ctrl+l"), "Conversations", command("resume")},
		{keys("pgup"), "Scroll up a page", change(func(a *app) { a.scroll(-a.height) })},
		{keys("pgdown"), "Scroll down a page", change(func(a *app) { a.scroll(a.height) })},
		{keys("ctrl+up"), "Scroll up a line", change(func(a *app) { a.scroll(-1) })},
		{keys("ctrl+down"), "Scroll down a line", change(func(a *app) { a.scroll(1) })},
		{keys("ctrl+home"), "Go to the start", change(func(a *app) { a.transcript.Show(0) })},
		{keys("ctrl+end"), "Go to the end", change((*app).scrollToEnd)},
		{keys("ctrl+f"), "Search this conversation", command("search")},
		{keys("ctrl+y"), "Copy the answer in view, or a code block", command("copy")},
		{keys("ctrl+r"), "Fold or unfold reasoning", change(func(a *app) { a.reasoning = !a.reasoning })},
		{keys("ctrl+t"), "Fold or unfold the trace", change(func(a *app) { a.trace.toggled = !a.trace.toggled })},
		{keys("ctrl+o"), "Move through the trace", command("trace")},
		{keys("ctrl+z"), "Suspend", func(*app) tea.Cmd { return tea.Suspend }},
		{keys("f1"), "Help", command("help")},
	}
}

func (a *app) press(msg tea.KeyPressMsg) tea.Cmd {
	key := msg.String()
	if key == "ctrl+c" {
		return a.interrupt()
	}
	if key == "ctrl+d" && a.nothingWritten() {
		return a.endInput()
	}
	a.quitting = nil
	// The key that opened a pane means something else inside it.
	ownKey := key == "ctrl+o" && a.focus == onTrace || key == "ctrl+f" && a.focus == onSearch
	if msg.Text == "" && a.panels.Top() == nil && !ownKey {
		for _, s := range shortcuts() {
			if s.do != nil && slices.Contains(s.keys, key) {
				return s.do(a)
			}
		}
	}
	return a.route(msg)
}

// quitOffer is the first press of a key that quits. It holds the draft that it cleared, which quitting must not lose.
type quitOffer struct{ key, draft string }

// nothingWritten reports whether the keyboard is with an empty draft, or with a sign-off that has no note.
func (a *app) nothingWritten() bool {
	return a.panels.Top() == nil && a.composer.Empty() && (a.focus == onComposer || a.focus == onDialog && a.dialog.Note.Text() == "")
}

// endInput quits, as it does in a shell, but asks again before it cuts a run short.
func (a *app) endInput() tea.Cmd {
	if a.feed == nil || a.quitting != nil {
		return a.quit()
	}
	return a.offerToQuit(&quitOffer{key: "ctrl+d"})
}

func (a *app) quit() tea.Cmd {
	if a.quitting != nil && a.quitting.draft != "" {
		a.composer.SetText(a.quitting.draft)
	}
	return tea.Quit
}

// interrupt undoes the nearest thing, and quits the second time in a row.
func (a *app) interrupt() tea.Cmd {
	if a.quitting != nil && a.quitting.key == "ctrl+c" {
		return a.quit()
	}
	offer := &quitOffer{key: "ctrl+c"}
	switch {
	case a.panels.Top() != nil:
		a.panels.Clear()
	case a.focus != onComposer:
		a.route(tea.KeyPressMsg{Code: tea.KeyEscape})
	case !a.composer.Empty():
		offer.draft = a.composer.Text()
		a.clearDraft()
	case a.feed != nil:
		a.feed.cancel()
	}
	return a.offerToQuit(offer)
}

func (a *app) offerToQuit(offer *quitOffer) tea.Cmd {
	const offerLasts = 3 * time.Second
	a.quitting = offer
	return after(offerLasts, func() {
		if a.quitting == offer {
			a.quitting = nil
		}
	})
}

// scroll moves what has the keyboard, by at most one of its pages.
// A sign-off's details scroll as if they were the chat's last lines.
func (a *app) scroll(lines int) {
	switch {
	case a.focus == onTrace:
		a.trace.Scroll(lines)
	case a.dialogShown() && a.transcript.Following() && a.dialog.Scroll(lines):
	default:
		a.transcript.Scroll(lines)
	}
}

func (a *app) scrollToEnd() {
	if a.dialogShown() && a.transcript.Following() {
		a.dialog.SkipToEnd()
	}
	a.transcript.Follow()
}

func (a *app) wheel(msg tea.MouseWheelMsg) {
	const pace = 3
	lines, key := pace, tea.KeyDown
	switch msg.Button {
	case tea.MouseWheelUp:
		lines, key = -pace, tea.KeyUp
	case tea.MouseWheelDown:
	default:
		return
	}
	switch {
	case a.panels.Top() != nil:
		a.panels.Update(tea.KeyPressMsg{Code: key})
	case a.traceOpen() && a.width >= wideScreen && msg.X >= a.width-a.traceWidth():
		a.trace.Scroll(lines)
	default:
		a.scroll(lines)
	}
}

// hints are the keys that matter most just now.
func (a *app) hints() []panel.Hint {
	pairs := []string{"enter", "send", "ctrl+j", "new line", "ctrl+t", "trace", "/", "commands", "f1", "help"}
	switch {
	case a.focus == onDialog:
		return a.dialog.Hints()
	case a.focus == onTrace:
		pairs = []string{"↑↓", "step", "enter", "inspect", "esc", "back", "←→", "threshold", "tab", "another", "m", "map", "[ ]", "run", "r", "reset"}
	case a.focus == onSearch:
		pairs = []string{"enter", "earlier", "↓", "later", "esc", "close"}
	case a.completing():
		pairs = []string{"↑↓", "move", "tab", "complete", "enter", a.enterDoes(), "esc", "close"}
	case a.dialog != nil && a.composer.Empty():
		pairs = []string{"tab", "to the sign-off", "ctrl+t", "trace", "/", "commands", "f1", "help"}
	case a.dialog != nil:
		pairs = []string{"tab", "to the sign-off", "enter", "send", "ctrl+j", "new line", "f1", "help"}
	case a.feed != nil:
		pairs = []string{"esc", "cancel", "enter", "queue", "ctrl+t", "trace", "/", "commands", "f1", "help"}
	case a.choosingWelcome():
		pairs = []string{"↑↓", "move", "enter", "choose", "/", "commands", "f1", "help"}
	}
	var hints []panel.Hint
	for pair := range slices.Chunk(pairs, 2) {
		hints = append(hints, panel.Hint{Key: pair[0], Does: pair[1]})
	}
	return hints
}
