package conversation

import (
	"context"
	"database/sql"

	"github.com/hemi/hemi/core"
)

// Send starts a run, and returns once the message is stored. A reply is never
// an approval: a sign-off that was waiting is withdrawn.
func (c *Conversation) Send(ctx context.Context, agent Agent, message Message) (*core.Run, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	in := core.Input{Message: message.Text, Images: message.Images, Context: c.setup.Context, Policy: c.setup.Policy}
	if err := in.Validate(); err != nil {
		return nil, err
	}
	last, err := c.idleRun(ctx)
	if err != nil {
		return nil, err
	}
	j := &journal{store: c.store, row: runRow{position: last.position + 1, folder: agent.Folder, terms: agent.Terms}}
	if in.Past, err = c.past(ctx, j.row); err != nil {
		return nil, err
	}
	grants, err := c.grantsIn(ctx, agent.Folder)
	if err != nil {
		return nil, err
	}
	j.open = func(tx *sql.Tx, start core.Event) error {
		return c.addRun(context.WithoutCancel(ctx), tx, last, &j.row, start.Data.(core.Start), grants)
	}
	h, err := agent.harness(j, grants)
	if err != nil {
		return nil, err
	}
	run := h.Start(ctx, in)
	if !j.opened.Load() {
		_, err := run.Wait()
		return nil, err
	}
	c.stored, c.folder, c.grants = true, agent.Folder, grants
	return run, nil
}

// idleRun returns the last run, unless it is still going on.
func (c *Conversation) idleRun(ctx context.Context) (runRow, error) {
	last, err := lastRun(ctx, c.store.db, c.id)
	if err == nil && c.store.running(last) {
		err = ErrBusy
	}
	return last, c.store.explain(err)
}

// stillLast checks, under the write lock, that nothing has happened since last was read.
func (c *Conversation) stillLast(ctx context.Context, tx *sql.Tx, last runRow) error {
	now, err := lastRun(ctx, tx, c.id)
	if err == nil && (now.key != last.key || now.seq != last.seq) {
		err = errOvertaken
	}
	return err
}

// addRun makes room for a new run after last, and sets row's key.
func (c *Conversation) addRun(ctx context.Context, tx *sql.Tx, last runRow, row *runRow, start core.Start, grants []core.Rule) error {
	if err := c.stillLast(ctx, tx, last); err != nil {
		return err
	}
	if last.request != "" {
		if err := c.store.amend(ctx, tx, last.key, core.Withdrawal{Request: last.request}); err != nil {
			return err
		}
	}
	if _, err := tx.ExecContext(ctx, `
		INSERT INTO conversations (id, title, folder, policy, context, grants, updated) VALUES (?, ?, ?, ?, ?, ?, 0)
		ON CONFLICT DO UPDATE SET folder = excluded.folder, grants = iif(folder = excluded.folder, grants, '[]')`,
		c.id, titleOf(start.Message), row.folder, start.Policy, start.Context, asJSON(&grants)); err != nil {
		return err
	}
	return tx.QueryRowContext(ctx, `
		INSERT INTO runs (conversation, position, folder, terms, owner, seq, status, request, flagged, unscreened, message, answer)
		VALUES (?, ?, ?, ?, '', 0, '', '', 0, 0, ?, '') RETURNING key`,
		c.id, row.position, row.folder, c.store.storable(row.terms), start.Message).Scan(&row.key)
}
