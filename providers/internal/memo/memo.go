// Package memo spares work on a list that is mostly the same as last time, as
// each request of a run repeats the one before.
package memo

import (
	"slices"
	"strconv"
	"sync"
)

// List keeps what was made of each item of the last list, and so holds one
// list's worth of memory. Callers may share it: if their lists differ, they
// only save less. The zero value is ready for use.
type List[T any] struct {
	mu      sync.Mutex
	entries []entry[T]
}

type entry[T any] struct {
	key   Key
	value T
}

// Map returns work(i) for each i below n, and calls work only where the item's
// key differs from last time's. identify must add all that work depends on.
func (l *List[T]) Map(n int, identify func(i int, key *Key), work func(i int) T) []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = slices.Delete(l.entries, min(n, len(l.entries)), len(l.entries))
	values := make([]T, n)
	var key Key
	for i := range values {
		key = key[:0]
		identify(i, &key)
		if i == len(l.entries) {
			l.entries = append(l.entries, entry[T]{slices.Clone(key), work(i)})
		} else if !slices.Equal(key, l.entries[i].key) {
			l.entries[i] = entry[T]{slices.Clone(key), work(i)}
		}
		values[i] = l.entries[i].value
	}
	return values
}

// Key is what an item consists of. It is made of strings because nobody can
// change one, and a string is found equal to itself without being read.
type Key []string

// Add adds texts whose number never varies.
func (k *Key) Add(texts ...string) { *k = append(*k, texts...) }

// Count adds the length of a list, which must come before its items.
func (k *Key) Count(n int) { k.Add(strconv.Itoa(n)) }

// Flag adds a condition and returns it, for a part that may be absent.
func (k *Key) Flag(on bool) bool {
	k.Add(strconv.FormatBool(on))
	return on
}
