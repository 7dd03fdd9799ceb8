package tui

import (
	"context"
	"errors"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/hemi/hemi/themes"
	"github.com/hemi/hemi/tui/internal/composer"
	"github.com/hemi/hemi/tui/internal/panel"
	"github.com/hemi/hemi/tui/internal/signoff"
	"github.com/hemi/hemi/tui/internal/trace"
	"github.com/hemi/hemi/tui/internal/transcript"
)

// focus is the pane that has the keyboard while no panel is open.
type focus int

const (
	onComposer focus = iota
	onDialog
	onTrace
	onSearch
)

// app is the one Bubble Tea model. It holds the panes and routes messages to them; each pane's
// handlers are in that pane's file.
type app struct {
	*session

	width, height int
	terminal      terminal
	theme         *themes.Theme
	themeName     string
	automatic     bool // the theme follows the terminal's background
	title         string
	earlier       *earlierUsage

	focus      focus
	transcript *transcript.Transcript
	reasoning  bool // unfolded
	trace      tracePane
	composer   *composer.Composer
	completion completion
	paths      pathIndex
	finder     searchLine
	welcome    welcome
	dialog     *signoff.Dialog // nil unless a sign-off is waiting
	setAside   bool
	panels     panel.Stack
	notes      []note

	feed  *feed // nil unless a run is under way
	queue []input
	draft draftKeeper
	// quitting is set for a moment after a key that quits when it is pressed again.
	quitting *quitOffer
}

// followUp is what remains to be done on the screen's goroutine once work in the background is over.
type followUp func() tea.Cmd

// after does something on the screen's goroutine once a time has passed.
func after(wait time.Duration, do func()) tea.Cmd {
	return tea.Tick(wait, func(time.Time) tea.Msg {
		return followUp(func() tea.Cmd {
			do()
			return nil
		})
	})
}

func newApp(ctx context.Context, opts Options) (*app, error) {
	s, err := newSession(ctx, opts)
	if err != nil {
		return nil, err
	}
	a := &app{
		session:    s,
		transcript: transcript.New(),
		trace:      tracePane{Pane: trace.NewPane()},
		composer:   composer.New(),
	}
	if err := a.wear(s.settings.Screen.Theme); err != nil {
		return nil, s.settings.Errorf("HEMI_THEME", "cannot be used: %v", err)
	}
	for _, warning := range s.settings.Warnings {
		a.warn(warning)
	}
	if opts.Message == "" && (opts.Attached.Text != "" || len(opts.Attached.Images) > 0) {
		a.say("The attachments go with your first message.")
	}
	// The opening message, or a key typed ahead, may search or scroll before the first frame.
	a.transcript.Arrange(a.look(maxTextWidth), minHeight)
	a.recallHistory()
	a.showConversation()
	return a, nil
}

func (a *app) Init() tea.Cmd {
	var first tea.Cmd
	if text := a.opening(); text != "" {
		first = a.submit(plainInput(text))
	}
	return tea.Batch(tea.RequestBackgroundColor, first, a.watchLink(), a.awaitNotice())
}

func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		cmd = tea.Batch(a.press(msg), a.keepDraftSoon())
	case tea.PasteMsg:
		cmd = tea.Batch(a.route(msg), a.keepDraftSoon())
	case tea.MouseWheelMsg:
		a.wheel(msg)
	case runEvents:
		cmd = a.receive(msg)
	case followUp:
		cmd = msg()
	case tea.WindowSizeMsg:
		a.width, a.height = msg.Width, msg.Height
	case tea.FocusMsg:
		a.terminal.blurred = false
	case tea.BlurMsg:
		a.terminal.blurred = true
		a.disarm()
	case tea.ColorProfileMsg:
		a.terminal.profile = msg.Profile
		a.report(a.wear(a.themeName))
	case tea.BackgroundColorMsg:
		a.terminal.light = !msg.IsDark()
		a.report(a.wear(a.themeName))
	}
	cmd = tea.Batch(cmd, a.drainQueue())
	// A button stays chosen only while it is in sight.
	if !a.dialogShown() {
		a.disarm()
	}
	return a, tea.Batch(cmd, a.watchLink(), a.countEarlier(), a.indexPaths())
}

// moveFocus gives a pane the keyboard, and tidies up the one that had it.
func (a *app) moveFocus(to focus) {
	switch a.focus {
	case onDialog:
		a.dialog.Disarm()
	case onSearch:
		a.transcript.Search("")
	case onTrace:
		a.trace.back, a.trace.step, a.trace.trial = 0, 0, trace.Trial{}
		a.transcript.Follow()
	}
	a.focus = to
}

// route hands a key or a paste to whatever has the keyboard.
func (a *app) route(msg tea.Msg) tea.Cmd {
	switch {
	case a.tooSmall(): // nothing can be seen, so nothing may be chosen
		return nil
	case a.panels.Top() != nil:
		return a.panels.Update(msg)
	case a.focus == onDialog:
		return a.updateDialog(msg)
	case a.focus == onTrace:
		return a.updateTrace(msg)
	case a.focus == onSearch:
		a.updateSearch(msg)
		return nil
	}
	return a.updateComposer(msg)
}

func (a *app) close() error {
	if a.feed != nil {
		a.feed.cancel()
		a.finish(a.feed.activeRun)
	}
	if a.dialog != nil {
		a.leaveDialog() // which makes its note the draft
	}
	return errors.Join(a.keepDraft(), a.session.close())
}
