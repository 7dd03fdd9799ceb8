package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/tui/internal/attach"
	"github.com/hemi/hemi/tui/internal/panel"
	"github.com/hemi/hemi/tui/internal/trace"
)

// This file has the commands that move between conversations, and back within one.

func (s *session) startNew(string) (reply, error) {
	return reply{changed: true}, s.open(s.opts.Store.New(s.setup), nil)
}

func (s *session) resume(id string) (reply, error) {
	if id == "" {
		rows, err := s.conversationRows("")
		for i, row := range rows {
			rows[i].Label = row.ID + " " + row.Label
		}
		return listOr("There are no conversations yet.", rows), err
	}
	c, err := s.opts.Store.Get(s.ctx, id)
	if err != nil {
		return reply{}, err
	}
	return reply{changed: true}, s.open(c, nil)
}

func (s *session) rename(title string) (reply, error) {
	return reply{text: "Renamed."}, s.conversation.Rename(s.ctx, title)
}

func (s *session) goOn(string) (reply, error) {
	return s.start(true, func(ctx context.Context, agent conversation.Agent) (*core.Run, error) {
		return s.conversation.Continue(ctx, agent)
	})
}

func (s *session) compact(focus string) (reply, error) {
	r, err := s.start(true, func(ctx context.Context, agent conversation.Agent) (*core.Run, error) {
		return s.conversation.Compact(ctx, agent, focus)
	})
	if err == nil {
		r.run.compacts = true
	}
	return r, err
}

func (s *session) retry(string) (reply, error) {
	start := s.last.Start
	if start.Message == "" {
		return reply{}, errors.New("there is no message to send again")
	}
	return s.send(conversation.Message{Text: start.Message, Images: start.Images})
}

func (s *session) edit(arg string) (reply, error) {
	number, text, _ := strings.Cut(arg, " ")
	n, err := strconv.Atoi(number)
	if err != nil || text == "" {
		return reply{}, errors.New("give the message's number and its new text, as in /edit 1 Hello; /search shows the numbers")
	}
	if err := s.branch(n - 1); err != nil {
		return reply{}, err
	}
	r, err := s.compose(plainInput(text))
	r.changed = true
	return r, err
}

func (s *session) demoRows() (rows []panel.Row) {
	for _, demo := range s.opts.Demos {
		rows = append(rows, panel.Row{ID: demo.Name, Label: demo.Name, Detail: demo.Title, Help: demo.Title})
	}
	return rows
}

func (s *session) conversationRows(query string) ([]panel.Row, error) {
	const most = 200
	summaries, err := s.opts.Store.List(s.ctx, conversation.Filter{Query: query, Limit: most})
	rows := make([]panel.Row, len(summaries))
	for i, c := range summaries {
		rows[i] = panel.Row{ID: c.ID, Label: c.Title, Detail: ago(time.Since(c.Updated)) + " · " + trace.Count(c.Runs, "message"), Help: c.ID + " · " + c.Folder}
		switch c.Status {
		case core.StatusNeedsHuman:
			rows[i].Badge = "● sign-off waiting"
		case conversation.StatusInterrupted, conversation.StatusRunning:
			rows[i].Badge = string(c.Status)
		}
	}
	return rows, err
}

func ago(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%d min ago", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%d h ago", d/time.Hour)
	}
	return trace.Count(int(d/day), "day") + " ago"
}

func (a *app) openDemos(string) tea.Cmd {
	a.panels.Open(&panel.Menu{
		Title: "Demos", Intro: "Scripted hemispheres go through the real loop and gate. Nothing leaves this machine.",
		Rows: panel.Static(a.demoRows()...), Fixed: true, Verb: "play",
		Pick: func(row panel.Row) tea.Cmd { return a.apply(a.playDemo(row.ID)) },
	})
	return nil
}

func (a *app) openPicker(string) tea.Cmd {
	menu := &panel.Menu{
		Title: "Conversations", Empty: "There are no conversations yet.", Verb: "open",
		Rows: func(query string) []panel.Row {
			rows, err := a.conversationRows(query)
			a.report(err)
			return rows
		},
		Pick: func(row panel.Row) tea.Cmd { return a.apply(a.resume(row.ID)) },
	}
	menu.Actions = []panel.Action{
		{Hint: panel.Hint{Key: "ctrl+r", Does: "rename"}, Do: func(row panel.Row) tea.Cmd { return a.askTitle(row, menu) }},
		{Hint: panel.Hint{Key: "ctrl+x", Does: "delete"}, Do: func(row panel.Row) tea.Cmd { return a.askDelete(row, menu) }},
	}
	a.panels.Open(menu)
	return nil
}

func (a *app) askTitle(row panel.Row, picker *panel.Menu) tea.Cmd {
	prompt := &panel.Prompt{Title: "Rename", Submit: func(title string) (tea.Cmd, error) {
		c, err := a.opts.Store.Get(a.ctx, row.ID)
		if err == nil {
			err = c.Rename(a.ctx, title)
		}
		picker.Reload()
		a.readSummary()
		return nil, err
	}}
	prompt.Field.SetText(row.Label)
	a.panels.Open(prompt)
	return nil
}

func (a *app) askDelete(row panel.Row, picker *panel.Menu) tea.Cmd {
	a.panels.Open(&panel.Menu{
		Title: "Delete", Intro: fmt.Sprintf("Delete “%s” for good?", row.Label), Fixed: true, Verb: "choose",
		Rows: panel.Static(panel.Row{Label: "Keep it"}, panel.Row{ID: row.ID, Label: "Delete it"}),
		Pick: func(choice panel.Row) tea.Cmd {
			if choice.ID == "" {
				return nil
			}
			defer picker.Reload()
			c, err := a.opts.Store.Get(a.ctx, choice.ID)
			if err == nil {
				err = c.Delete(a.ctx)
			}
			if err != nil || choice.ID != a.conversation.ID() {
				return a.apply(reply{}, err)
			}
			return a.apply(a.startNew(""))
		},
	})
	return nil
}

func (a *app) openEdit(string) tea.Cmd {
	const most, enough = 50, 400
	written := map[string]string{} // by row
	rows := func(query string) (rows []panel.Row) {
		runs, err := a.latestRuns(strings.TrimSpace(query), most)
		a.report(err)
		for _, run := range slices.Backward(runs) {
			id := strconv.Itoa(run.position)
			written[id], _ = attach.Split(run.Start.Message)
			rows = append(rows, panel.Row{ID: id, Label: written[id][:min(len(written[id]), enough)], Detail: fmt.Sprint("message ", run.position+1)})
		}
		return rows
	}
	a.panels.Open(&panel.Menu{
		Title: "Edit a message", Empty: "There is no message to edit yet.", Rows: rows, Verb: "edit in a branch",
		Pick: func(row panel.Row) tea.Cmd {
			position, _ := strconv.Atoi(row.ID)
			original := a.conversation.ID()
			err := a.branch(position)
			cmd := a.apply(reply{changed: err == nil, text: "This is a branch. The original is kept: /resume " + original}, err)
			if err == nil {
				a.composer.SetText(written[row.ID])
			}
			return cmd
		},
	})
	return nil
}

func (a *app) readSummary() {
	summary, err := a.conversation.Summary(a.ctx)
	a.report(err)
	if summary.Status == conversation.StatusRunning && a.last.Seq > 0 {
		a.warn("The last run is still going on in another terminal.")
	}
	if a.title = summary.Title; a.demo != nil {
		a.title = "The " + a.demo.Name + " demo"
	}
}
