package shell

import (
	"bytes"
	"slices"
)

// A splitter hands on each record that is written to it, so that a long listing need not be kept.
type splitter struct {
	end     byte
	each    func(record string)
	pending []byte
}

func (s *splitter) Write(p []byte) (int, error) {
	rest := slices.Concat(s.pending, p)
	for {
		record, after, ended := bytes.Cut(rest, []byte{s.end})
		if !ended {
			s.pending = rest
			return len(p), nil
		}
		s.each(string(record))
		rest = after
	}
}
