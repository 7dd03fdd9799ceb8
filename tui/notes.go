package tui

import (
	"slices"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/cells"
	"github.com/hemi/hemi/tui/internal/panel"
	"github.com/hemi/hemi/tui/safetext"
)

// A reply of more lines than this opens in a pager.
const maxNoteLines = 3

type tone int

const (
	plainTone tone = iota
	warningTone
	errorTone
)

// note is a remark above the composer. It stays until the user enters something, or presses esc.
type note struct {
	tone tone
	text string
}

func (a *app) addNote(tone tone, text string) {
	const most = 3
	a.dropRemarks()
	a.notes = slices.DeleteFunc(a.notes, func(n note) bool { return n.text == text })
	a.notes = append(a.notes[max(len(a.notes)-most+1, 0):], note{tone, text})
}

// dropRemarks removes the notes that are neither warnings nor errors.
func (a *app) dropRemarks() {
	a.notes = slices.DeleteFunc(a.notes, func(n note) bool { return n.tone == plainTone })
}

func (a *app) say(text string) {
	switch {
	case text == "":
	case strings.Count(text, "\n") < maxNoteLines && len(text) < maxNoteLines*80:
		a.addNote(plainTone, text)
	default:
		a.panels.Open(&panel.Pager{Content: func(_ *themes.Theme, width int) []string {
			return cells.Wrap(safetext.Strip(text), width)
		}})
	}
}

func (a *app) warn(text string) { a.addNote(warningTone, text) }

// report shows an error, if there is one.
func (a *app) report(err error) {
	if err != nil {
		a.addNote(errorTone, sentence(a.settings.Redact(err.Error())))
	}
}

func sentence(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}

// listing makes a menu's rows from a list that may fail to be read.
func (a *app) listing(read func() ([]panel.Row, error)) func(query string) []panel.Row {
	return panel.Filter(func() []panel.Row {
		rows, err := read()
		a.report(err)
		return rows
	})
}

func (a *app) awaitNotice() tea.Cmd {
	notices := a.opts.Notices
	return func() tea.Msg {
		select {
		case text, open := <-notices:
			if open {
				return followUp(func() tea.Cmd {
					a.warn(text)
					return a.awaitNotice()
				})
			}
		case <-a.ctx.Done():
		}
		return nil
	}
}

// noteLines draws the notes, and the messages that wait for the run to end.
func (a *app) noteLines(width int) (lines []string) {
	const longest = 5
	for _, n := range a.notes {
		style, mark := a.theme.Muted, "· "
		switch n.tone {
		case warningTone:
			style, mark = a.theme.Warn, "! "
		case errorTone:
			style, mark = a.theme.Bad, "✗ "
		}
		wrapped := cells.Paint(style, safetext.Strip(n.text), width-2)
		lines = append(lines, cells.Prefix(style.Render(mark), "  ", wrapped[:min(len(wrapped), longest)])...)
	}
	for _, in := range a.queue[max(len(a.queue)-longest, 0):] {
		lines = append(lines, a.theme.Muted.Render(cells.Clip("┃ queued: "+safetext.Line(in.typed), width)))
	}
	return lines
}
