// Package slots is a small private cache on disk, shared between processes. A
// key can only live in one of a fixed number of files, so it never needs pruning.
package slots

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hemi/hemi/providers/textfile"
)

const (
	count    = 1024
	maxValue = 16 << 10
	// lifetime keeps an answer from long outliving the model behind a name such as jev-latest.
	lifetime = 24 * time.Hour
)

// Cache keeps values in Dir. A value that cannot be kept or read is only a miss.
type Cache struct {
	Dir string
	// Scope is part of every key.
	Scope string
}

func (c Cache) locate(key string) (path string, tag []byte) {
	sum := sha256.Sum256([]byte(c.Scope + "\x00" + key))
	return filepath.Join(c.Dir, fmt.Sprintf("%03x", (int(sum[0])<<8|int(sum[1]))%count)), fmt.Appendf(nil, "%x\n", sum)
}

// Get returns what was last put under key, if it is still there.
func (c Cache) Get(key string) ([]byte, bool) {
	path, tag := c.locate(key)
	if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()) > lifetime {
		return nil, false
	}
	content, _ := os.ReadFile(path)
	return bytes.CutPrefix(content, tag)
}

// Put keeps value, in place of whatever had its slot.
func (c Cache) Put(key string, value []byte) {
	path, tag := c.locate(key)
	if len(value) <= maxValue && os.MkdirAll(c.Dir, 0o700) == nil {
		_ = textfile.Replace(path, append(tag, value...), 0o600) // A value that is not kept is a miss.
	}
}
