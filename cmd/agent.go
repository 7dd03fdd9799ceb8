package cmd

import (
	"context"
	"fmt"
	"time"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools"
)

// serverPatience is how long a headless run lets MCP servers list their tools before it starts.
const serverPatience = 5 * time.Second

// toolbox returns the tools for a folder, which stay open until hemi ends.
func (a *app) toolbox(s *settings.Settings, folder string) (*tools.Toolbox, error) {
	if box := a.toolboxes[folder]; box != nil {
		box.Withhold(s.Secrets())
		return box, nil
	}
	opts := tools.OptionsFrom(s)
	opts.Folder, opts.Notify = folder, a.notify
	opts.Remember = func(ctx context.Context, text string) error {
		_, err := a.store.Remember(ctx, text)
		return err
	}
	box, err := a.openToolbox(folder, opts)
	if err == nil {
		a.toolboxes[box.Folder()] = box
	}
	return box, err
}

// openToolbox keeps a new toolbox under a key, to be closed when hemi ends.
func (a *app) openToolbox(key string, opts tools.Options) (*tools.Toolbox, error) {
	box, err := tools.Open(opts)
	if err != nil {
		return nil, usageError{err}
	}
	if a.toolboxes == nil {
		a.toolboxes = map[string]*tools.Toolbox{}
	}
	a.toolboxes[key] = box
	return box, nil
}

func gateOf(s *settings.Settings) core.Gate {
	return core.Gate{
		Thresholds: core.Thresholds{Commit: s.Harness.Commit, PermitYes: s.Harness.PermitYes, PermitNo: s.Harness.PermitNo},
		Autonomy:   core.Autonomy(s.Harness.Autonomy),
	}
}

// agent connects both hemispheres, the tools and the store. It also returns the left, to be named on screen.
// An agent that could not connect still has its terms, which the chat lists.
func (a *app) agent(ctx context.Context, s *settings.Settings, terms conversation.Terms) (conversation.Agent, core.Left, error) {
	base, err := a.baseHarness(ctx, s)
	if err != nil {
		return conversation.Agent{Terms: terms}, nil, err
	}
	box, err := a.toolbox(s, s.Paths.WorkDir)
	if err != nil {
		return conversation.Agent{Terms: terms}, nil, err
	}
	return conversation.Agent{
		Folder: box.Folder(), Terms: terms,
		Harness:  func(folder string) (core.Harness, error) { return a.equip(base, s, folder) },
		Verifier: func(folder, command string) func(context.Context) error { return a.toolboxes[folder].Verifier(command) },
	}, base.Left, nil
}

// baseHarness has all that does not depend on the folder.
func (a *app) baseHarness(ctx context.Context, s *settings.Settings) (h core.Harness, err error) {
	h = core.Harness{MaxSteps: s.Harness.MaxSteps, SkipCheck: !s.Harness.CheckAnswers, Secrets: s.Secrets()}
	if h.Right, err = providers.NewRight(s); err != nil {
		return h, err
	}
	if h.Left, err = providers.NewLeft(ctx, s); err != nil {
		return h, err
	}
	if h.Lookup, err = tools.NewLookup(s.Web, s.Network); err != nil {
		return h, usageError{err}
	}
	if h.Gate, err = a.calibratedGate(ctx, s); err != nil {
		return h, err
	}
	h.Memory = a.store
	if url := string(s.Harness.WebhookURL); url != "" {
		h.Journal = signoffBell{a, tools.Webhook{URL: url, Network: s.Network}}
	}
	return h, nil
}

// equip adds a folder's tools, and reads its rules and guidance afresh.
func (a *app) equip(h core.Harness, s *settings.Settings, folder string) (core.Harness, error) {
	box, err := a.toolbox(s, folder)
	if err != nil {
		return h, err
	}
	h.Tools, h.Folder = box, box.Folder()
	if h.Gate.Rules, err = box.Rules(); err != nil {
		return h, usageError{err}
	}
	if h.Guidance, err = box.Guidance(); err != nil {
		a.notify(err.Error())
	}
	return h, nil
}

// awaitServers gives MCP servers a moment to list their tools, and names those that need longer.
func (a *app) awaitServers(ctx context.Context, box *tools.Toolbox) {
	ctx, cancel := context.WithTimeout(ctx, serverPatience)
	defer cancel()
	for _, server := range box.WaitForServers(ctx) {
		if server.State == tools.ServerStarting {
			a.notify(fmt.Sprintf("the MCP server %s is still starting, so its tools are not offered yet", server.Name))
		}
	}
}

// signoffBell is a journal that rings a webhook when a run stops for a person.
type signoffBell struct {
	app  *app
	hook tools.Webhook
}

func (b signoffBell) Append(ctx context.Context, event core.Event) error {
	if end, ok := event.Data.(core.End); ok && end.Status == core.StatusNeedsHuman {
		record, err := b.lastRun(ctx, event.Conversation)
		b.app.background.Go(func() {
			if err == nil {
				err = b.hook.Notify(ctx, record)
			}
			if err != nil {
				b.app.notify(err.Error())
			}
		})
	}
	return nil
}

func (b signoffBell) lastRun(ctx context.Context, id string) (core.Record, error) {
	c, err := b.app.store.Get(ctx, id)
	if err != nil {
		return core.Record{}, err
	}
	return c.Last(ctx)
}
