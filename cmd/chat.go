package cmd

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/demo"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools"
	"github.com/hemi/hemi/tui"
)

const (
	// demoPause is about how long a scripted hemisphere takes on screen.
	demoPause = 600 * time.Millisecond
	// noticeBacklog is how many notices can wait for the chat to show them.
	noticeBacklog = 64
)

type chatOptions struct {
	conversationFlags
	trace   bool
	message string
	demo    string
}

func (a *app) chatCommand() *cobra.Command {
	var opts chatOptions
	command := &cobra.Command{
		Use:   "chat [MESSAGE]",
		Short: "Chat on the full screen or, without a terminal, a line at a time",
		Args:  arguments(0, unlimited),
		RunE: func(c *cobra.Command, args []string) error {
			if opts.message = strings.Join(args, " "); len(args) > 0 && strings.TrimSpace(opts.message) == "" {
				return core.ErrEmptyMessage
			}
			return a.chat(c.Context(), opts)
		},
	}
	command.Flags().BoolVar(&opts.trace, "trace", false, "chat a line at a time, with every step logged")
	opts.add(a, command.Flags())
	return command
}

func (a *app) chat(ctx context.Context, opts chatOptions) error {
	screen := a.hasScreen() && !opts.trace
	a.notices = make(chan string, noticeBacklog)
	s, err := a.settings()
	if untrusted := new(settings.Error); screen && errors.As(err, &untrusted) && untrusted.Untrusted != nil {
		s, err = a.askTrust(ctx, untrusted.Untrusted)
	}
	if err != nil {
		return err
	}
	if opts.demo == "" {
		if err := a.bindChatRules(ctx, s, &opts.terms.Rules); err != nil {
			return err
		}
	}
	options, err := a.chatOptions(ctx, s, opts)
	if err != nil {
		return err
	}
	if screen {
		return tui.Run(ctx, options)
	}
	return a.lineChat(ctx, options, opts.trace)
}

func (a *app) chatOptions(ctx context.Context, s *settings.Settings, opts chatOptions) (tui.Options, error) {
	attached, err := a.attach("", opts.attach)
	if err != nil {
		return tui.Options{}, usageError{err}
	}
	c, err := opts.open(ctx, a)
	if err != nil {
		return tui.Options{}, err
	}
	toolbox := func(s *settings.Settings) (*tools.Toolbox, error) { return a.toolbox(s, s.Paths.WorkDir) }
	if _, err := toolbox(s); err != nil {
		return tui.Options{}, err
	}
	var connecting sync.Mutex // so that a slow, earlier call is over before a run begins
	options := tui.Options{
		In: a.in, Out: a.out, Settings: s, Store: a.store, Conversation: c, Message: opts.message, Demo: opts.demo,
		Attached: attached, Encoding: a.encoding, Toolbox: toolbox, Notices: a.notices,
		Connect: func(s *settings.Settings) (tui.Connection, error) {
			a.current.Store(s)
			connecting.Lock()
			defer connecting.Unlock()
			agent, left, err := a.agent(ctx, s, opts.terms)
			return tui.Connection{Agent: agent, Right: s.Right.Model, Left: cmp.Or(core.ProfileOf(left).Name, s.Left.Model)}, err
		},
	}
	for _, d := range demo.All() {
		options.Demos = append(options.Demos, tui.Demo{
			Name: d.Name, Title: d.Title, Message: d.Message, Setup: opts.over(conversation.Setup{Policy: d.Policy, Context: d.Context}, s),
			Connect: func(s *settings.Settings) (tui.Connection, error) {
				pause := demoPause
				if !s.Screen.Animation || !a.hasScreen() {
					pause = 0
				}
				return tui.Connection{Agent: demoAgent(d, s, opts.terms, pause), Right: "scripted", Left: "scripted"}, nil
			},
		})
	}
	return options, nil
}

// lineChat exits as its last run did. It has no welcome screen, so it needs a model from the start.
func (a *app) lineChat(ctx context.Context, options tui.Options, trace bool) error {
	if _, err := providers.NewRight(options.Settings); err != nil {
		return err
	}
	lines := tui.LineOptions{Echo: !isTerminal(a.in)}
	if lines.Echo {
		if _, err := a.readyToolbox(ctx, options.Settings); err != nil {
			return err
		}
	}
	if trace {
		earlier, err := options.Conversation.Last(ctx)
		if err != nil {
			return err
		}
		log := newLog(a.out)
		log.GoOnFrom(earlier)
		// If the output has closed, the next prompt finds out.
		lines.Log = func(event core.Event) { _ = log.Print(event) }
	}
	record, err := tui.RunLines(ctx, options, lines)
	if err != nil || record.End == nil {
		return err
	}
	return exitFor(record.End.Status)
}
