package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/tui/internal/attach"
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
	// mention says that the rows are for an @path, and that the user has not closed them.
	mention bool
}

// pathIndex is what is known of the files below the working folder.
type pathIndex struct {
	index attach.Index
	// fresh says that a walk has begun for the mention that is being typed.
	fresh, walking bool
}

// indexPaths walks the working folder once for each mention, in the background, so that no key waits for it.
func (a *app) indexPaths() tea.Cmd {
	const patience = time.Second
	if !a.completion.mention {
		a.paths.fresh = false
		return nil
	}
	if a.paths.fresh || a.paths.walking {
		return nil
	}
	a.paths.fresh, a.paths.walking = true, true
	ctx, place := a.ctx, a.place()
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		index := place.Index(ctx)
		return followUp(func() tea.Cmd {
			a.paths.index, a.paths.walking = index, false
			// Rows that the user is moving through hold still.
			if c := &a.completion; c.mention && !c.moved && c.draft == a.composer.Typed() {
				c.rows = a.offers(c.draft, a.composer.Word())
			}
			return nil
		})
	}
}

// complete brings the list into line with the draft.
func (a *app) complete() {
	if draft := a.composer.Typed(); draft != a.completion.draft {
		a.completion = completion{draft: draft}
		if !a.composer.Recalling() {
			a.completion.rows = a.offers(draft, a.composer.Word())
			a.completion.mention = strings.HasPrefix(a.composer.Word(), "@")
		}
	}
}

func (a *app) offers(draft, word string) (rows []panel.Row) {
	name, _, isCommand := parseCommand(draft)
	switch c, _ := findCommand(name); {
	case strings.HasPrefix(word, "@"):
		for _, mention := range a.place().Complete(word, a.paths.index) {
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
		c.rows, c.mention = nil, false
	case "tab":
		a.accept(word)
	case "enter":
		if !c.takesEnter() {
			return nil, false
		}
		a.accept(word)
		if opensScreen(word) {
			return a.submitDraft(), true
		}
	default:
		return nil, false
	}
	return nil, true
}

// takesEnter reports whether enter completes the word, rather than sending the draft as it is.
func (c *completion) takesEnter() bool {
	_, err := findCommand(strings.TrimPrefix(c.draft, "/"))
	return c.moved || err != nil && c.rows[c.selected].ID[0] == '/'
}

// opensScreen reports whether word is a command that merely opens a screen. Only those are run on a guess at their name.
func opensScreen(word string) bool {
	command, _ := findCommand(word[1:])
	return word[0] == '/' && command.open != nil
}

// enterDoes says what enter would do while the list is open.
func (a *app) enterDoes() string {
	c := &a.completion
	_, _, isCommand := parseCommand(c.draft)
	switch {
	case c.takesEnter() && !opensScreen(c.rows[c.selected].ID):
		return "complete"
	case isCommand || c.takesEnter():
		return "run"
	case a.feed != nil:
		return "queue"
	}
	return "send"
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
