package cmd

import (
	"io"
	"time"

	"github.com/hemi/hemi/core"
	"github.com/hemi/hemi/core/sift"
)

// headPatience is how long a slow pipe is given to show what kind of text it carries.
const headPatience = time.Second

// A chunk is what one read gave.
type chunk struct {
	data []byte
	err  error
}

// arrived returns what a source gives of its start within a moment, and a reader for all of it.
func arrived(source io.Reader) (head []byte, all io.Reader) {
	r := &resumed{source: source}
	deadline := time.After(headPatience)
	for len(r.data) < sift.SampleBytes && r.err == nil {
		pending := make(chan chunk, 1)
		go func() {
			data, n := make([]byte, 4<<10), 0
			err := core.Contain(func() (err error) {
				n, err = source.Read(data)
				return err
			})
			pending <- chunk{data: data[:n], err: err}
		}()
		select {
		case next := <-pending:
			r.data, r.err = append(r.data, next.data...), next.err
		case <-deadline:
			r.pending = pending
			return r.data, r
		}
	}
	return r.data, r
}

// resumed gives what has been read, then what a read that is still under way brings, and then the rest.
type resumed struct {
	chunk
	pending <-chan chunk
	source  io.Reader
}

func (r *resumed) Read(p []byte) (int, error) {
	if len(r.data) == 0 && r.pending != nil {
		r.chunk, r.pending = <-r.pending, nil
	}
	switch {
	case len(r.data) > 0:
		n := copy(p, r.data)
		r.data = r.data[n:]
		return n, nil
	case r.err != nil:
		return 0, r.err
	}
	return r.source.Read(p)
}
