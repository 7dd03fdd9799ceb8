package conversation

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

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
	if in.Past, err = c.past(ctx, j.row.position); err != nil {
		return nil, err
	}
	grants := c.grantsIn(agent.Folder)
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

func (c *Conversation) grantsIn(folder string) []core.Rule {
	if c.stored && folder != c.folder {
		return nil
	}
	return c.grants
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
		ON CONFLICT DO UPDATE SET folder = excluded.folder, grants = excluded.grants`,
		c.id, titleOf(start.Message), row.folder, start.Policy, start.Context, asJSON(&grants)); err != nil {
		return err
	}
	terms := row.terms
	terms.Verify = c.store.redact(terms.Verify)
	return tx.QueryRowContext(ctx, `
		INSERT INTO runs (conversation, position, folder, terms, owner, seq, status, request, flagged, unscreened, message, answer)
		VALUES (?, ?, ?, ?, '', 0, '', '', 0, 0, ?, '') RETURNING key`,
		c.id, row.position, row.folder, asJSON(&terms), start.Message).Scan(&row.key)
}

// past returns what the run at a position inherits.
func (c *Conversation) past(ctx context.Context, position int) (core.Past, error) {
	past := core.Past{Conversation: c.id}
	first := max(0, position-core.HistoryLength)
	records, err := c.Runs(ctx, first, position-first)
	if err != nil {
		return past, err
	}
	for _, record := range records {
		past.History = append(past.History, record.Exchange())
	}
	err = c.store.db.QueryRowContext(ctx, `
		SELECT coalesce(max(flagged), 0), coalesce(max(unscreened), 0) FROM runs INDEXED BY tainted_runs
		WHERE conversation = ? AND position < ? AND (flagged OR unscreened)`, c.id, position).Scan(&past.Flagged, &past.Unscreened)
	return past, c.store.explain(err)
}

// Resolve answers the sign-off that is waiting, and goes on with its run. Of all
// who try, in any process, one succeeds and the rest get [ErrAnswered]. Set
// signoff.Request, so that a late answer cannot land on a newer request.
func (c *Conversation) Resolve(ctx context.Context, agent Agent, signoff core.Signoff) (*core.Run, error) {
	run, err := c.reopen(ctx, agent, func(last runRow) error {
		if last.request == "" || signoff.Request != "" && signoff.Request != last.request {
			return c.WhyNotWaiting(ctx)
		}
		return nil
	}, func(h *core.Harness, record core.Record, past core.Past) (*core.Run, error) {
		return h.Resolve(ctx, record, past, signoff)
	})
	if errors.Is(err, errOvertaken) {
		return nil, ErrAnswered
	}
	return run, err
}

// WhyNotWaiting returns the error for a sign-off that is not open: [ErrAnswered]
// if the conversation ever asked for one, and otherwise [core.ErrNotWaiting].
func (c *Conversation) WhyNotWaiting(ctx context.Context) error {
	asked, err := optional[bool](ctx, c.store.db, `SELECT 1 FROM requests JOIN runs ON run = key WHERE conversation = ? LIMIT 1`, c.id)
	switch {
	case err != nil:
		return c.store.explain(err)
	case asked:
		return ErrAnswered
	}
	return fmt.Errorf("%w in this conversation", core.ErrNotWaiting)
}

// Continue goes on with the last run, after a limit, a failure or an interruption.
func (c *Conversation) Continue(ctx context.Context, agent Agent) (*core.Run, error) {
	return c.reopen(ctx, agent, func(last runRow) error {
		if last.position < 0 {
			return errors.New("there is no run to go on with")
		}
		return nil
	}, func(h *core.Harness, record core.Record, past core.Past) (*core.Run, error) {
		return h.Continue(ctx, record, past)
	})
}

// reopen has the last run go on, if it is fit to, in its own folder and under its own terms.
func (c *Conversation) reopen(
	ctx context.Context, agent Agent, fit func(runRow) error, goOn func(*core.Harness, core.Record, core.Past) (*core.Run, error),
) (*core.Run, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last, err := lastRun(ctx, c.store.db, c.id)
	if err != nil {
		return nil, c.store.explain(err)
	}
	if err := fit(last); err != nil {
		return nil, err
	}
	if c.store.running(last) {
		return nil, ErrBusy
	}
	record, err := loadRecord(ctx, c.store.db, last.key)
	if err != nil {
		return nil, c.store.explain(err)
	}
	if record.Seq != last.seq {
		return nil, errOvertaken
	}
	past, err := c.past(ctx, last.position)
	if err != nil {
		return nil, err
	}
	j := &journal{store: c.store, row: last, record: record.Clone()}
	j.row.terms = agent.Terms.over(last.terms)
	j.open = func(tx *sql.Tx, _ core.Event) error { return c.stillLast(context.WithoutCancel(ctx), tx, last) }
	h, err := agent.harness(j, c.grantsIn(last.folder))
	if err != nil {
		return nil, err
	}
	return goOn(&h, record, past)
}

// titleOf makes a title of a message's first words.
func titleOf(message string) string {
	const longest = 60
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	title := []rune(strings.Join(strings.Fields(line[:min(len(line), 8*longest)]), " "))
	if len(title) <= longest {
		return string(title)
	}
	return strings.TrimSpace(string(title[:longest-1])) + "…"
}
