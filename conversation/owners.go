package conversation

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/hemi/hemi/core"
)

// owners tells a run that is going on from one whose process died. Each process
// with runs holds a lock on a file of its own, which the system drops however
// the process ends; a process id could have been reused by then.
type owners struct {
	dir string // empty for a store in memory
	me  string

	mu     sync.Mutex
	lock   *flock.Flock
	closed bool
	// mine holds the keys of this process's runs that can still write.
	mine map[int64]bool
}

func newOwners(storePath string) *owners {
	o := &owners{me: core.NewID(), mine: map[int64]bool{}}
	if storePath != "" {
		o.dir = filepath.Join(filepath.Dir(storePath), "running")
	}
	return o
}

// announce takes this process's lock, before it first writes its name to a run.
func (o *owners) announce() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.dir == "" || o.lock != nil || o.closed {
		return nil
	}
	lock := flock.New(filepath.Join(o.dir, o.me))
	err := os.MkdirAll(o.dir, 0o700)
	// Another process may sweep the file away between its making and its locking.
	for held := false; err == nil && !held; {
		if err = errors.Join(lock.Unlock(), lock.Lock()); err == nil {
			_, missing := os.Stat(lock.Path())
			held = !errors.Is(missing, os.ErrNotExist)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write to the data folder; the disk may be full: %w", err)
	}
	o.lock = lock
	o.sweep()
	return nil
}

func (o *owners) set(run int64, running bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if running {
		o.mine[run] = true
	} else {
		delete(o.mine, run)
	}
}

// running reports whether owner is still at work on a run that has not ended.
func (o *owners) running(owner string, run int64) bool {
	if owner == o.me {
		o.mu.Lock()
		defer o.mu.Unlock()
		return o.mine[run]
	}
	return o.dir != "" && owner != "" && o.alive(owner)
}

// sweep removes the files of processes that died.
func (o *owners) sweep() {
	entries, _ := os.ReadDir(o.dir)
	for _, entry := range entries {
		o.alive(entry.Name())
	}
}

// alive reports whether owner holds its lock, and removes its file if it does not.
func (o *owners) alive(owner string) bool {
	path := filepath.Join(o.dir, filepath.Base(owner))
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	if free {
		_ = os.Remove(path)
	}
	return err == nil && !free
}

func (o *owners) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed = true; o.lock == nil {
		return nil
	}
	lock := o.lock
	o.lock = nil
	err := lock.Close()
	if removeErr := os.Remove(lock.Path()); !errors.Is(removeErr, os.ErrNotExist) {
		err = errors.Join(err, removeErr)
	}
	return err
}
