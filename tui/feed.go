package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/tui/internal/transcript"
)

const (
	// frameInterval is the least time between two frames of a run. Drawing costs far more than
	// receiving, so all events that come within it are drawn together.
	frameInterval = 65 * time.Millisecond
	// From rushRate bytes a second, text comes by the line and faster than anyone reads, and frames
	// are rushInterval apart.
	rushRate, rushInterval = 1000, 140 * time.Millisecond
	// longRun is how long a run must take for its end to be announced.
	longRun = 10 * time.Second
)

// feed brings a run's events to the screen.
type feed struct {
	*activeRun
	shown *transcript.Run
	began time.Time
	pause time.Duration // before the latest frame
	// settings are those that the run began under.
	settings *settings.Settings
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

// pace returns how long to wait for the next frame, given the events of this one.
func (f *feed) pace(events []core.Event) time.Duration {
	bytes := 0
	for _, event := range events {
		if delta, ok := event.Data.(core.Delta); ok {
			bytes += len(delta.Text)
		}
	}
	rushing := float64(bytes) >= rushRate*max(f.pause, frameInterval).Seconds()
	if f.pause = frameInterval; rushing {
		f.pause = rushInterval
	}
	return f.pause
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
	if r.run != nil && r.run.resumed {
		a.dropRemarks() // they were about the stop that is now over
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
	a.feed = &feed{activeRun: run, shown: a.transcript.Last(), began: time.Now(), settings: a.settings}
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
		if model := leftModel(event); model != "" && feed.settings == a.settings {
			a.connection.Left = model
		}
		if _, ends := event.Data.(core.End); ends {
			batch.ended = true
		}
	}
	if !batch.ended {
		return feed.await(feed.pace(batch.events))
	}
	record := a.finish(feed.activeRun)
	feed.shown.Running, a.feed = false, nil
	// The user must see why first: a message sent now would withdraw a sign-off, or bury an error.
	if !feed.compacts && (record.End == nil || record.End.Status != core.StatusDone) {
		a.takeBackQueue()
	}
	a.askIfWaiting()
	switch {
	case a.dialog != nil:
		return a.alert("a sign-off needs you")
	case time.Since(feed.began) >= longRun:
		return a.alert("the run has ended")
	}
	return nil
}

// alert rings and notifies, if the user is looking at something else.
func (a *app) alert(text string) tea.Cmd {
	if !a.terminal.blurred || !a.settings.Screen.Notify {
		return nil
	}
	return tea.Raw(ansi.Notify("hemi: "+text) + "\a")
}

// showConversation puts the open conversation on screen.
func (a *app) showConversation() {
	a.swapDraft()
	a.transcript.Reset(a.archive(a.conversation))
	a.earlier = &earlierUsage{uncounted: a.transcript.Len() - 1}
	a.moveFocus(onComposer)
	a.readSummary()
	a.askIfWaiting()
}

func (a *app) archive(c *conversation.Conversation) transcript.Archive {
	length, err := c.Len(a.ctx)
	a.report(err)
	return transcript.Archive{
		Len: length,
		Read: func(from, count int) []core.Record {
			records, err := c.Runs(a.ctx, from, count)
			a.report(err)
			return records
		},
		Find: func(text string) []int {
			positions, err := c.Find(a.ctx, text)
			a.report(err)
			return positions
		},
	}
}
