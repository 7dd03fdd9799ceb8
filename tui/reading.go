package tui

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/tui/internal/markdown"
	"github.com/hemi/hemi/tui/internal/panel"
	"github.com/hemi/hemi/tui/internal/trace"
	"github.com/hemi/hemi/tui/safetext"
)

// This file has searching and copying.

// searchLine is the search within a conversation, which stands in the composer's place.
type searchLine struct {
	field panel.Field
	// note says that nothing, or nothing more, was found.
	note string
}

func (a *app) openSearch(query string) tea.Cmd {
	a.moveFocus(onSearch)
	a.finder = searchLine{field: panel.Field{Placeholder: "Search this conversation"}}
	a.finder.field.SetText(query)
	a.find()
	return nil
}

func (a *app) find() {
	query := a.finder.field.Text()
	if a.finder.note = ""; !a.transcript.Search(query) && query != "" {
		a.finder.note = "no match"
	}
}

func (a *app) updateSearch(msg tea.Msg) {
	next := func(direction int, none string) {
		if a.finder.note = ""; !a.transcript.NextMatch(direction) {
			a.finder.note = none
		}
	}
	switch panel.KeyName(msg) {
	case "esc":
		a.moveFocus(onComposer)
	case "enter", "up", "ctrl+f":
		next(-1, "no earlier match")
	case "down":
		next(+1, "no later match")
	default:
		if a.finder.field.Update(msg) {
			a.find()
		}
	}
}

// found is a run, and its position in the conversation.
type found struct {
	core.Record
	position int
}

// latestRuns returns the last few runs that hold text, or of all if it is empty, the oldest first.
func (s *session) latestRuns(text string, most int) (runs []found, err error) {
	var positions []int
	if text == "" {
		var n int
		n, err = s.conversation.Len(s.ctx)
		for i := max(n-most, 0); i < n; i++ {
			positions = append(positions, i)
		}
	} else {
		positions, err = s.conversation.Find(s.ctx, text)
	}
	for _, position := range positions[max(len(positions)-most, 0):] {
		records, err := s.conversation.Runs(s.ctx, position, 1)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			runs = append(runs, found{record, position})
		}
	}
	return runs, err
}

func (s *session) search(text string) (reply, error) {
	const most, enough = 20, 200
	runs, err := s.latestRuns(text, most)
	var rows []panel.Row
	for _, run := range runs {
		lines := strings.Split(run.Start.Message+"\n"+run.Text(), "\n")
		hit := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(strings.ToLower(line), strings.ToLower(text)) })
		rows = append(rows, panel.Row{Label: fmt.Sprint("message ", run.position+1), Detail: ansi.Truncate(safetext.Line(lines[max(hit, 0)]), enough, "…")})
	}
	return listOr("Nothing matches.", rows), err
}

// source is an answer as its author wrote it or, with a number, that code block of it.
func source(answer, number string) (string, error) {
	if answer == "" {
		return "", errors.New("there is no answer to copy yet")
	}
	if number == "" {
		return answer, nil
	}
	blocks := markdown.CodeBlocks(answer)
	n, err := strconv.Atoi(number)
	if err != nil || n < 1 || n > len(blocks) {
		return "", fmt.Errorf("the answer has %s, so there is no block %s", trace.Count(len(blocks), "code block"), number)
	}
	return blocks[n-1].Source, nil
}

func (s *session) printSource(number string) (reply, error) {
	text, err := source(s.last.Text(), number)
	return reply{text: text}, err
}

// openCopy copies from the answer in view, and asks which part if it has code blocks.
func (a *app) openCopy(number string) tea.Cmd {
	answer, inView := "", a.transcript.Len()-1
	if !a.transcript.Following() {
		inView = a.transcript.Middle()
	}
	for i := inView; i >= 0 && answer == ""; i-- {
		answer = a.transcript.Run(i).Answer()
	}
	blocks := markdown.CodeBlocks(answer)
	if number != "" || len(blocks) == 0 {
		return a.copy(source(answer, number))
	}
	rows := []panel.Row{{Label: "The whole answer", Detail: "as Markdown"}}
	for i, block := range blocks {
		first, _, _ := strings.Cut(strings.TrimSpace(block.Source), "\n")
		rows = append(rows, panel.Row{ID: strconv.Itoa(i + 1), Label: fmt.Sprint("Code block ", i+1, " ", block.Language), Detail: first})
	}
	a.panels.Open(&panel.Menu{
		Title: "Copy", Rows: panel.Static(rows...), Fixed: true, Verb: "copy",
		Pick: func(row panel.Row) tea.Cmd { return a.copy(source(answer, row.ID)) },
	})
	return nil
}

// copy goes through the terminal, so it works over SSH. Control sequences are left out, because
// the next stop for a clipboard is often a shell.
func (a *app) copy(text string, err error) tea.Cmd {
	if err != nil {
		a.report(err)
		return nil
	}
	a.say("Copied " + trace.Count(strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1, "line") + ".")
	return tea.SetClipboard(safetext.Strip(text))
}
