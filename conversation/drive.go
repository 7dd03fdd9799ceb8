package conversation

import (
	"context"
	"database/sql"

	"github.com/hemi/hemi/core"
)

// Drive starts a conversation with a run that plain code drives, such as an
// errand, and returns once its goal is stored. The agent needs no right.
func (s *Store) Drive(ctx context.Context, agent Agent, setup Setup, goal string, work core.Work) (*core.Run, error) {
	c := s.New(setup)
	j := &journal{store: s, row: runRow{folder: agent.Folder, terms: agent.Terms}}
	j.open = func(tx *sql.Tx, start core.Event) error {
		return c.addRun(context.WithoutCancel(ctx), tx, runRow{}, &j.row, start.Data.(core.Start), nil)
	}
	h, err := agent.harness(j, nil)
	if err != nil {
		return nil, err
	}
	run := h.Drive(ctx, core.Input{Message: goal, Context: setup.Context, Policy: setup.Policy, Past: core.Past{Conversation: c.id}}, work)
	if !j.opened.Load() {
		_, err := run.Wait()
		return nil, err
	}
	return run, nil
}
