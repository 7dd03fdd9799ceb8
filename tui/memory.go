package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/tui/internal/panel"
)

const noNotes = "Nothing is remembered yet. /remember TEXT keeps a note for all conversations."

func (s *session) remember(text string) (reply, error) {
	_, err := s.opts.Store.Remember(s.ctx, text)
	return reply{text: "Remembered. /memory lists and forgets notes."}, err
}

func (s *session) memory(arg string) (reply, error) {
	if id, ok := strings.CutPrefix(arg, "forget "); ok {
		return reply{text: "Forgotten."}, s.opts.Store.Forget(s.ctx, strings.TrimSpace(id))
	}
	rows, err := s.noteRows()
	return listOr(noNotes, rows), err
}

func (s *session) noteRows() ([]panel.Row, error) {
	notes, err := s.opts.Store.Notes(s.ctx)
	rows := make([]panel.Row, len(notes))
	for i, note := range notes {
		rows[i] = panel.Row{ID: note.ID, Label: note.Text, Detail: note.ID, Help: note.Text}
	}
	return rows, err
}

func (a *app) openMemory(string) tea.Cmd {
	menu := &panel.Menu{Title: "Memory", Empty: noNotes, Rows: a.listing(a.noteRows)}
	menu.Actions = []panel.Action{{Hint: panel.Hint{Key: "ctrl+x", Does: "forget"}, Do: func(row panel.Row) tea.Cmd {
		defer menu.Reload()
		return a.apply(a.memory("forget " + row.ID))
	}}}
	a.panels.Open(menu)
	return nil
}
