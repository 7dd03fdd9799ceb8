package tui

import (
	"sync"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/core"
)

// link is a connection that is still being made. That can take seconds, if a local server hangs.
type link struct {
	// await makes it, or waits for whoever is making it. Any goroutine may call it.
	await func() (Connection, error)
	// watched says that the screen is waiting for it in the background.
	watched bool
}

// connect begins to bring the connection into line with the settings. The old one stays on show
// until [session.settle].
func (s *session) connect() {
	connect, settings := s.opts.Connect, s.settings
	if s.demo != nil {
		connect = s.demo.Connect
	}
	s.link = &link{await: sync.OnceValues(func() (c Connection, err error) {
		err = core.Contain(func() error { c, err = connect(settings); return err })
		return c, err
	})}
}

// settle waits for the connection, if it is being made, and returns why there is none.
func (s *session) settle() error {
	if s.link != nil {
		s.connection, s.offline = s.link.await()
		s.link = nil
	}
	return s.offline
}

// watchLink makes a new connection in the background.
func (a *app) watchLink() tea.Cmd {
	link := a.link
	if link == nil || link.watched {
		return nil
	}
	link.watched = true
	return func() tea.Msg {
		_, _ = link.await()
		return followUp(func() tea.Cmd {
			if a.link != nil && a.link != link {
				return nil
			}
			// The welcome screen says it for itself.
			if err := a.settle(); a.transcript.Last() != nil && a.settings.Right.Model != "" {
				a.report(err)
			}
			return a.discover()
		})
	}
}
