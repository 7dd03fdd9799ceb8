package conversation

import (
	"context"
	"errors"
	"fmt"
)

// ErrNotOverwritten is a deletion that went through, but whose text is still in the store's files.
var ErrNotOverwritten = errors.New("it is deleted, but its text is not yet overwritten")

// erase deletes, and then empties the write-ahead log, which would keep copies of the text.
func (s *Store) erase(ctx context.Context, query string, args ...any) error {
	if err := s.exec(ctx, query, args...); err != nil {
		return err
	}
	blocked, err := s.emptyLog(ctx)
	if err == nil && blocked {
		return fmt.Errorf("%w, since another program is reading %s. End that program and run hemi again", ErrNotOverwritten, s.path)
	}
	return s.explain(err)
}

// emptyLog reports whether a reader stood in the way, which SQLite tells in a row and not by an error.
func (s *Store) emptyLog(ctx context.Context) (blocked bool, err error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	// hemi's own reads are over in moments, and another program's may last for days.
	if _, err := conn.ExecContext(ctx, `PRAGMA busy_timeout = 3000`); err != nil {
		return false, err
	}
	var pages, moved int
	err = conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(truncate)`).Scan(&blocked, &pages, &moved)
	_, restoring := conn.ExecContext(context.WithoutCancel(ctx), `PRAGMA busy_timeout = `+busyMillis)
	return blocked, errors.Join(err, restoring)
}
