package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/tui/internal/transcript"
)

const (
	// frameInterval is the least time between two frames of a run. Drawing costs far more than
	// receiving, so all events that come within it are drawn together.
	frameInterval = 65 * time.Millisecond
	// longRun is how long a run must take for its end to be announced.
	longRun = 10 * time.Second
	// runsPerPage is how many runs are read from the store at a time.
	runsPerPage = 30
)

// feed brings a run's events to the screen.
type feed struct {
	*activeRun
	shown *transcript.Run
	began time.Time
}

// runEvents is the events since the last frame. It is empty when only time has passed.
type runEvents struct {
	events []core.Event
	ended  bool
}

// await waits out the pause, and then returns as soon as there is something to draw.
func (f *feed) await(pause time.Duration) tea.Cmd {
	const most = 1024
	events := f.Events()
	return func() tea.Msg {
		time.Sleep(pause)
		var batch runEvents
		spin := time.After(transcript.SpinInterval - pause)
		for len(batch.events) == 0 || len(events) > 0 && len(batch.events) < most {
			select {
			case event, open := <-events:
				if batch.ended = !open; batch.ended {
					return batch
				}
				batch.events = append(batch.events, event)
			case <-spin:
				return batch
			}
		}
		return batch
	}
}

// apply shows what came of a command or a message.
func (a *app) apply(r reply, err error) tea.Cmd {
	if r.changed {
		a.showConversation()
	}
	if a.themeName != a.settings.Screen.Theme {
		a.report(a.wear(a.settings.Screen.Theme))
	}
	if err != nil {
		a.report(err)
		return nil
	}
	a.readSummary()
	a.say(r.text)
	switch {
	case r.quit:
		return tea.Quit
	case r.run != nil:
		return a.follow(r.run)
	}
	return nil
}

func (a *app) follow(run *activeRun) tea.Cmd {
	last := a.transcript.Last()
	shown := last != nil && last.Record.ID == run.ID()
	switch {
	case run.resumed && !shown: // another terminal has added runs
		a.showConversation()
	case run.resumed:
	case shown: // it was read from the store as it began, and all its events are still to come
		*last = transcript.Run{}
	default:
		if a.dialog != nil { // the store withdraws the request, and sends no event for it
			last.Apply(last.Record.Next(core.Withdrawal{Request: a.dialog.Request.ID}))
		}
		a.transcript.Append(transcript.NewRun(core.Record{}))
	}
	a.feed = &feed{activeRun: run, shown: a.transcript.Last(), began: time.Now()}
	a.feed.shown.Running = true
	a.dismissDialog()
	a.transcript.Follow()
	if len(a.queue) > 0 {
		run.SkipCheck()
	}
	return a.feed.await(0)
}

func (a *app) receive(batch runEvents) tea.Cmd {
	feed := a.feed
	for _, event := range batch.events {
		if event.Transient() || event.Seq > feed.shown.Record.Seq {
			feed.shown.Apply(event)
		}
		if _, ends := event.Data.(core.End); ends {
			batch.ended = true
		}
	}
	if !batch.ended {
		return feed.await(frameInterval)
	}
	record := a.finish(feed.activeRun)
	feed.shown.Running, a.feed = false, nil
	var alert tea.Cmd
	if _, waiting := record.Waiting(); waiting {
		alert = a.alert("a sign-off needs you")
	} else if time.Since(feed.began) >= longRun {
		alert = a.alert("the run has ended")
	}
	done := record.End != nil && record.End.Status == core.StatusDone
	next := a.drainQueue(done)
	if a.feed == nil {
		a.askIfWaiting()
	}
	return tea.Batch(alert, next)
}

// alert rings and notifies, if the user is looking at something else.
func (a *app) alert(text string) tea.Cmd {
	if !a.terminal.blurred || !a.settings.Screen.Notify {
		return nil
	}
	return tea.Raw(ansi.Notify("hemi: "+text) + "\a")
}

// showConversation reads the end of the open conversation from the store.
func (a *app) showConversation() {
	a.swapDraft()
	var err error
	a.unloaded, err = a.conversation.Len(a.ctx)
	a.report(err)
	a.transcript.Reset(nil)
	a.loadOlder(runsPerPage)
	a.moveFocus(onComposer)
	a.readSummary()
	a.askIfWaiting()
}

// loadOlder adds up to count runs to the top of the transcript.
func (a *app) loadOlder(count int) {
	if count = min(count, a.unloaded); count == 0 {
		return
	}
	records, err := a.conversation.Runs(a.ctx, a.unloaded-count, count)
	if err != nil {
		a.report(err)
		return
	}
	runs := make([]*transcript.Run, len(records))
	for i, record := range records {
		runs[i] = transcript.NewRun(record)
	}
	a.unloaded -= count
	a.transcript.Prepend(runs)
}
