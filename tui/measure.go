package tui

import (
	"errors"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/panel"
	"github.com/hemi/hemi/tui/internal/review"
	"github.com/hemi/hemi/tui/internal/stats"
)

// This file has the commands that measure the gate.

// review begins a review or, given a key, goes on with it.
func (s *session) review(key string) (r reply, err error) {
	switch {
	case key == "":
		s.reviewing, err = review.Begin(s.ctx, s.opts.Store)
	case s.reviewing == nil:
		err = errors.New("no question is open; /review draws one")
	default:
		err = s.reviewing.Press(s.ctx, key)
	}
	if err != nil {
		return r, err
	}
	r.text = plainText(s.reviewing.Lines)
	if !s.reviewing.Over() {
		r.text += "\n/review KEY answers, /review s skips, and /review u takes the last answer back."
	}
	return r, nil
}

func (a *app) openReview(string) tea.Cmd {
	r, err := review.Begin(a.ctx, a.opts.Store)
	if a.report(err); err == nil {
		a.panels.Open(r.Screen(a.ctx, a.report))
	}
	return nil
}

func (s *session) printStats(string) (reply, error) {
	figures, err := stats.Read(s.ctx, s.opts.Store)
	return reply{text: plainText(figures.Lines)}, err
}

// openStats reads in the background, because it reads every conversation.
func (a *app) openStats(string) tea.Cmd {
	pager := &panel.Pager{Title: "Stats", Content: func(theme *themes.Theme, _ int) []string {
		return []string{theme.Muted.Render("Reading all conversations…")}
	}}
	a.panels.Open(pager)
	ctx, store := a.ctx, a.opts.Store
	return func() tea.Msg {
		figures, err := stats.Read(ctx, store)
		return followUp(func() tea.Cmd {
			pager.Content = figures.Lines
			pager.Reload()
			if a.report(err); err != nil {
				a.panels.Close(pager)
			}
			return nil
		})
	}
}
