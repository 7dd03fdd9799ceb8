package cmd

import (
	"context"

	"github.com/hemi/hemi/conversation"
	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/providers"
	"github.com/hemi/hemi/providers/settings"
	"github.com/hemi/hemi/providers/tools"
)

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
		Harness: func(folder string) (core.Harness, error) { return a.equip(base, s, folder) },
		Verifier: func(folder, command string) func(context.Context) error {
			box, err := a.toolbox(s, folder)
			if err != nil {
				return func(context.Context) error { return err }
			}
			return box.Verifier(command)
		},
	}, base.Left, nil
}

// baseHarness has all that does not depend on the folder.
func (a *app) baseHarness(ctx context.Context, s *settings.Settings) (h core.Harness, err error) {
	h = core.Harness{MaxSteps: s.Harness.MaxSteps, SkipCheck: !s.Harness.CheckAnswers}
	h.Secrets, h.Blank = s.Secrets(), s.Blank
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

// chosenMaxSteps is 0 unless the user set a limit, for work whose default is not the chat's.
func chosenMaxSteps(s *settings.Settings) int {
	if s.Value("HARNESS_MAX_STEPS").Source.Origin == settings.FromDefault {
		return 0
	}
	return s.Harness.MaxSteps
}

// equip adds a folder's tools for a run that is about to start, and reads its rules afresh.
func (a *app) equip(h core.Harness, s *settings.Settings, folder string) (core.Harness, error) {
	a.toolboxes.running.Store(false) // The last run is over, even if its end could not be stored.
	box, err := a.toolbox(s, folder)
	if err != nil {
		return h, err
	}
	h.Tools, h.Folder, h.Surroundings, h.Blank = box, box.Folder(), box.Surroundings(), box.Blank
	h.Journal = runWatch{&a.toolboxes, h.Journal}
	if h.Gate.Rules, err = box.Rules(); err != nil {
		return h, usageError{err}
	}
	return h, nil
}

// leftAlone connects the left, for a command that needs no right. All that it is asked is blanked.
func (a *app) leftAlone(ctx context.Context) (*settings.Settings, core.Left, error) {
	s, err := a.settings()
	if err != nil {
		return nil, nil, err
	}
	left, err := providers.NewLeft(ctx, s)
	if err != nil {
		return s, nil, err
	}
	return s, blankedLeft{left, s.Blank}, nil
}
