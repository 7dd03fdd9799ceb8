package tui

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/tui/internal/attach"
	"github.com/hemi/hemi/tui/internal/review"
)

// session is what both chats share: the open conversation, the settings in force, and the agent
// made from them. Only the chat's own goroutine uses it.
type session struct {
	ctx      context.Context
	opts     Options
	settings *settings.Settings

	connection Connection
	offline    error // why there is no connection
	link       *link // nil unless a new connection is being made

	conversation *conversation.Conversation
	// last is the latest run as it was shown, so a sign-off can only answer a request that was seen.
	last core.Record
	// setup is what a new conversation starts with.
	setup conversation.Setup

	reviewing *review.Review // the line chat's

	demo      *Demo
	demoStore *conversation.Store
}

// reply is what came of something that the user entered.
type reply struct {
	text string
	// run was started, or went on.
	run *activeRun
	// changed says that another conversation is open, or that this one's past has changed.
	changed bool
	quit    bool
}

// activeRun is a run that is under way.
type activeRun struct {
	*core.Run
	cancel context.CancelFunc
	// resumed says that it goes on from the conversation's last run.
	resumed bool
	// compacts says that it only compacts the conversation, so its answer and its end are old news.
	compacts bool
}

// input is something that the user entered. Files are attached only where they were named in
// typed, which leaves out the text of large pastes.
type input struct{ text, typed string }

func plainInput(text string) input { return input{text, text} }

// command parses the input as a slash command. A folded paste is never one, since it cannot be seen.
func (in input) command() (name, arg string, ok bool) {
	if _, _, typed := parseCommand(in.typed); !typed {
		return "", "", false
	}
	return parseCommand(in.text)
}

func newSession(ctx context.Context, opts Options) (*session, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	s := &session{ctx: ctx, opts: opts, settings: opts.Settings, setup: opts.Conversation.Setup()}
	if opts.Conversation.Stored() {
		s.setup = conversation.Setup{Policy: opts.Settings.Harness.Policy}
	}
	s.connection.Right, s.connection.Left = opts.Settings.Right.Model, "…"
	s.connect()
	return s, s.open(opts.Conversation, nil)
}

// opening is what the options ask to be entered first, if anything.
func (s *session) opening() string {
	if s.opts.Demo != "" {
		return "/demo " + s.opts.Demo
	}
	return s.opts.Message
}

func (s *session) close() error {
	if s.demoStore == nil {
		return nil
	}
	return s.demoStore.Close()
}

// open makes c the current conversation, as part of a demo or else nil.
func (s *session) open(c *conversation.Conversation, demo *Demo) error {
	last, err := c.Last(s.ctx)
	if err != nil {
		return err
	}
	s.conversation, s.last = c, last
	if demo != s.demo {
		s.demo = demo
		s.connect()
	}
	return nil
}

// save writes settings to the user's file and puts them into force. Where the shell or a flag
// would override them, they hold until hemi quits, and the warning says so.
func (s *session) save(changes map[string]string) (warning string, err error) {
	saved, overridden, err := s.settings.Save(changes)
	if err == nil && len(overridden) > 0 {
		saved, err = saved.With(changes)
	}
	if err != nil {
		return "", err
	}
	s.adopt(saved)
	var names []string
	for _, value := range overridden {
		names = append(names, fmt.Sprintf("%s (%s)", value.Name, value.Source))
	}
	if len(names) > 0 {
		warning = "Saved, and in force now. At the next start it is overridden: " + strings.Join(names, ", ") + "."
	}
	return warning, nil
}

// override changes a setting until hemi quits.
func (s *session) override(name, value string) error {
	changed, err := s.settings.With(map[string]string{name: value})
	if err == nil {
		s.adopt(changed)
	}
	return err
}

func (s *session) adopt(changed *settings.Settings) {
	if changed.Harness.Policy != s.settings.Harness.Policy {
		s.setup.Policy = changed.Harness.Policy
	}
	s.settings = changed
	s.connect()
}

func (s *session) themeFolder() string { return filepath.Join(s.settings.Paths.ConfigDir, "themes") }

func (s *session) place() attach.Place {
	return attach.Place{Folder: s.settings.Paths.WorkDir, Home: s.settings.Paths.Home, Encoding: s.opts.Encoding}
}

// enter carries out a slash command, or sends a message.
func (s *session) enter(in input) (reply, error) {
	name, arg, isCommand := in.command()
	if !isCommand {
		return s.compose(in)
	}
	c, err := findCommand(name)
	if err != nil {
		return reply{}, err
	}
	return c.run(s, arg)
}

func (s *session) compose(in input) (reply, error) {
	files, err := s.place().Read(in.typed)
	if err != nil {
		return reply{}, err
	}
	r, err := s.send(conversation.Message{
		Text:   strings.TrimRight(in.text, " \n") + files.Text + s.opts.Attached.Text,
		Images: append(files.Images, s.opts.Attached.Images...),
	})
	if err == nil {
		s.opts.Attached = conversation.Message{}
	}
	if len(files.Missing) > 0 {
		r.text = "Not attached, as there is no such file: " + strings.Join(files.Missing, ", ")
	}
	r.text = strings.TrimSpace(strings.Join(append(files.Doubts, r.text), "\n"))
	return r, err
}

func (s *session) send(message conversation.Message) (reply, error) {
	_, withdraws := s.last.Waiting()
	r, err := s.start(false, func(ctx context.Context, agent conversation.Agent) (*core.Run, error) {
		return s.conversation.Send(ctx, agent, message)
	})
	if err == nil && withdraws {
		r.text = "The sign-off was withdrawn: a reply is never an approval."
	}
	return r, err
}

func (s *session) resolve(signoff core.Signoff) (reply, error) {
	request, waiting := s.last.Waiting()
	if !waiting {
		return reply{}, errNoSignoff
	}
	signoff.Request = request.ID
	r, err := s.start(true, func(ctx context.Context, agent conversation.Agent) (*core.Run, error) {
		return s.conversation.Resolve(ctx, agent, signoff)
	})
	if errors.Is(err, conversation.ErrAnswered) {
		return reply{changed: true}, errors.Join(err, s.open(s.conversation, s.demo))
	}
	return r, err
}

func (s *session) start(resumed bool, begin func(context.Context, conversation.Agent) (*core.Run, error)) (reply, error) {
	if err := s.settle(); err != nil {
		return reply{}, fmt.Errorf("no model is connected: %w\n/settings connects one", err)
	}
	ctx, cancel := context.WithCancel(s.ctx)
	run, err := begin(ctx, s.connection.Agent)
	if err != nil {
		cancel()
		return reply{}, err
	}
	s.last = core.Record{}
	return reply{run: &activeRun{Run: run, cancel: cancel, resumed: resumed}}, nil
}

// finish waits for a run to end, and returns its record. How it ended is in there.
func (s *session) finish(run *activeRun) core.Record {
	s.last, _ = run.Wait()
	run.cancel()
	return s.last
}

// branch opens a copy of the conversation that ends before the run at position.
func (s *session) branch(position int) error {
	branch, err := s.conversation.Branch(s.ctx, position)
	if err != nil {
		return err
	}
	return s.open(branch, s.demo)
}

func (s *session) playDemo(name string) (r reply, err error) {
	i := slices.IndexFunc(s.opts.Demos, func(d Demo) bool { return d.Name == name })
	if i < 0 {
		return reply{text: "The demos:\n" + listRows(s.demoRows()) + "\nPlay one with /demo NAME."}, nil
	}
	if s.demoStore == nil {
		if s.demoStore, err = conversation.OpenInMemory(); err != nil {
			return r, err
		}
	}
	demo := &s.opts.Demos[i]
	if err := s.open(s.demoStore.New(demo.Setup), demo); err != nil {
		return r, err
	}
	r, err = s.send(conversation.Message{Text: demo.Message})
	r.changed = true
	return r, err
}

func (s *session) resumeHint() string {
	if s.demo != nil || !s.conversation.Stored() {
		return ""
	}
	hint := "Resume this conversation with: hemi --resume " + s.conversation.ID()
	if _, waiting := s.last.Waiting(); waiting {
		hint = "A sign-off is still waiting.\n" + hint
	}
	return hint
}
