package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/tui/internal/panel"
)

// completion is the list that opens above the composer for a command, its argument or an @path.
// A row's ID is the word that it completes to.
type completion struct {
	rows     []panel.Row
	selected int
	// moved says that the user chose a row, so that enter takes it.
	moved bool
	// draft is the text that the rows are for.
	draft string
}

// complete brings the list into line with the draft.
func (a *app) complete() {
	if draft := a.composer.Typed(); draft != a.completion.draft {
		a.completion = completion{draft: draft}
		if !a.composer.Recalling() {
			a.completion.rows = a.offers(draft, a.composer.Word())
		}
	}
}

func (a *app) offers(draft, word string) (rows []panel.Row) {
	name, _, isCommand := parseCommand(draft)
	switch c, _ := findCommand(name); {
	case strings.HasPrefix(word, "@"):
		for _, mention := range a.place().Complete(word) {
			rows = append(rows, panel.Row{ID: mention, Label: mention})
		}
	case isCommand && draft == word:
		for _, row := range commandRows() {
			row.ID = "/" + row.ID
			rows = append(rows, row)
		}
		rows = matching(rows, word)
	case isCommand && c.choices != nil && draft == "/"+name+" "+word:
		rows = matching(c.choices(a.session), word)
	}
	return rows
}

// matching keeps the rows that begin with word, and after them those that only contain it.
func matching(rows []panel.Row, word string) []panel.Row {
	var first, second []panel.Row
	word = strings.ToLower(word)
	for _, row := range rows {
		if id := strings.ToLower(row.ID); strings.HasPrefix(id, word) {
			first = append(first, row)
		} else if strings.Contains(id, strings.TrimPrefix(word, "/")) {
			second = append(second, row)
		}
	}
	return slices.Concat(first, second)
}

func (a *app) completing() bool {
	return len(a.completion.rows) > 0 && a.focus == onComposer && a.completion.draft == a.composer.Typed()
}

func (a *app) pressCompletion(key string) (cmd tea.Cmd, handled bool) {
	if !a.completing() {
		return nil, false
	}
	c, n := &a.completion, len(a.completion.rows)
	word := c.rows[c.selected].ID
	switch key {
	case "up":
		c.selected, c.moved = (c.selected+n-1)%n, true
	case "down":
		c.selected, c.moved = (c.selected+1)%n, true
	case "esc":
		c.rows = nil
	case "tab":
		a.accept(word)
	case "enter":
		_, err := findCommand(strings.TrimPrefix(c.draft, "/"))
		if unfinished := err != nil && word[0] == '/'; !c.moved && !unfinished {
			return nil, false
		}
		a.accept(word)
		// Only a command that merely opens a screen is run on a guess at its name.
		if command, _ := findCommand(word[1:]); word[0] == '/' && command.open != nil {
			return a.submitDraft(), true
		}
	default:
		return nil, false
	}
	return nil, true
}

func (a *app) accept(word string) {
	if !strings.HasSuffix(word, "/") {
		word += " "
	}
	a.composer.CompleteWord(word)
}

func (a *app) completionLines(width, most int) []string {
	if !a.completing() {
		return nil
	}
	c := a.completion
	start, end := panel.Window(len(c.rows), c.selected, most)
	return panel.Rows(a.theme, c.rows, c.selected, width)[start:end]
}

// openPalette lists the commands without disturbing the draft.
func (a *app) openPalette() tea.Cmd {
	a.panels.Open(&panel.Menu{Title: "Commands", Rows: panel.Static(commandRows()...), Verb: "run", Pick: func(row panel.Row) tea.Cmd {
		c, _ := findCommand(row.ID)
		// The palette hides the dialog, so the request may not have been seen.
		if c.name == "approve" {
			return a.goToDialog()
		}
		if c.open != nil || c.args == "" {
			return a.submit(plainInput("/" + c.name))
		}
		a.panels.Open(&panel.Prompt{Title: c.usage(), Intro: c.does, Submit: func(arg string) (tea.Cmd, error) {
			return a.submit(plainInput("/" + c.name + " " + arg)), nil
		}})
		return nil
	}})
	return nil
}
