package conversation

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// beginner is a database or one of its connections.
type beginner interface {
	BeginTx(ctx context.Context, opts *sql.TxOptions) (*sql.Tx, error)
}

// transact runs change with the write lock held from the start.
func transact(ctx context.Context, db beginner, change func(*sql.Tx) error) error {
	// Cancelling a transaction would discard the connection, and an in-memory store with it.
	tx, err := db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (s *Store) write(ctx context.Context, change func(*sql.Tx) error) error {
	return s.explain(transact(ctx, s.db, change))
}

// writeDurably returns once the change would survive a power cut. Other writes
// survive the death of the process, and do not wait for the disk.
func (s *Store) writeDurably(ctx context.Context, change func(*sql.Tx) error) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return s.explain(err)
	}
	defer conn.Close()
	if _, err = conn.ExecContext(ctx, `PRAGMA synchronous = full`); err == nil {
		err = transact(ctx, conn, change)
		// Failing to relax again only costs speed.
		_, _ = conn.ExecContext(ctx, `PRAGMA synchronous = normal`)
	}
	return s.explain(err)
}

func (s *Store) exec(ctx context.Context, query string, args ...any) error {
	_, err := s.db.ExecContext(ctx, query, args...)
	return s.explain(err)
}

// collect reads all rows before it returns, since an open result holds the only connection.
// columns says where a row's values go.
func collect[T any](ctx context.Context, q querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(columns(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// oneColumn is the columns of a row with a single value.
func oneColumn[T any](value *T) []any { return []any{value} }

// optional reads a single value that may be absent, in which case it is zero.
func optional[T any](ctx context.Context, q querier, query string, args ...any) (value T, err error) {
	if err = q.QueryRowContext(ctx, query, args...).Scan(&value); errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return value, err
}

// jsonColumn stores a value as JSON text.
type jsonColumn[T any] struct{ value *T }

func asJSON[T any](value *T) jsonColumn[T] { return jsonColumn[T]{value} }

func (c jsonColumn[T]) Value() (driver.Value, error) {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	err := enc.Encode(c.value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

func (c jsonColumn[T]) Scan(src any) error {
	text, _ := src.(string)
	if err := json.Unmarshal([]byte(text), c.value); err != nil {
		return fmt.Errorf("the store is damaged: %w", err)
	}
	return nil
}
