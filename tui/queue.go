package tui

import (
	"errors"
	"strings"

	tea "charm.land/bubbletea/v2"
)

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
	if c.name == "approve" && a.showUnseen(parseApproval(arg)) {
		return nil
	}
	r, err := a.enter(in)
	cmd := a.apply(r, err)
	// An early /approve must not lie in wait for the next sign-off.
	if err != nil && !mayHoldKey(in.text) && !errors.Is(err, errNoSignoff) {
		a.giveBack(in)
	}
	return cmd
}

// drainQueue goes on with what was queued, once nothing stands in its way. A panel does, because
// what is picked in it may open another conversation, or start a run of its own.
func (a *app) drainQueue() tea.Cmd {
	var cmds []tea.Cmd
	for len(a.queue) > 0 && a.feed == nil && a.link == nil && a.panels.Top() == nil {
		next := a.queue[0]
		a.queue = a.queue[1:]
		cmds = append(cmds, a.submit(next))
	}
	return tea.Batch(cmds...)
}

func (a *app) takeBackQueue() {
	a.giveBack(a.queue...)
	a.queue = nil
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
