package cmd

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"os"
	"sync/atomic"

	"github.com/hemi/hemi/core/sift"
	"github.com/hemi/hemi/providers/textfile"
)

const byteOrderMark = "\ufeff"

// siftInput is a file that is being read.
type siftInput struct {
	io.Closer
	name    string
	raw     io.Reader
	size    int64
	read    atomic.Int64
	records iter.Seq2[sift.Record, error]
	// reached is how many records have been read.
	reached atomic.Int64
	table   *sift.Table
	text    *textfile.Reader
	// marked says that it came with a byte order mark, which Excel needs in the output too.
	marked atomic.Bool
}

func (in *siftInput) Read(p []byte) (int, error) {
	n, err := in.raw.Read(p)
	if in.read.Add(int64(n)) == int64(n) {
		in.marked.Store(bytes.HasPrefix(p[:n], []byte(byteOrderMark)) || bytes.HasPrefix(p[:n], []byte("\xff\xfe")))
	}
	return n, err
}

func (a *app) openSiftInput(opts siftOptions, path string) (*siftInput, error) {
	in := &siftInput{Closer: io.NopCloser(a.in), name: "standard input", raw: a.in}
	if path == "" && isTerminal(a.in) {
		return nil, usagef("name a file to sift, or pipe one in")
	}
	if path != "" && path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, usageError{err}
		}
		in.Closer, in.name, in.raw = file, path, file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			in.size = info.Size()
		}
	}
	in.text = a.encoding.NewReader(in)
	text, format := io.Reader(in.text), cmp.Or(sift.Format(opts.format), sift.FormatOf(path))
	if opts.namesHeader() {
		format = sift.CSV
	}
	if format == "" {
		var head []byte
		head, text = arrived(text)
		switch sift.LikenessOf(head) {
		case sift.SurelyTable:
			format = sift.CSV
		case sift.MaybeTable:
			a.notify(in.name + " looks like a table, and is read as lines of text; --format csv reads it by its columns")
		case sift.NoTable:
		}
	}
	if format != sift.CSV {
		in.records = sift.Lines(text, format)
		return in, nil
	}
	if opts.noHeader {
		opts.header = sift.NoHeader
	}
	var err error
	if in.table, err = sift.NewTable(text, opts.header); err != nil {
		in.Close()
		return nil, usagef("%s: %w", in.name, err)
	}
	in.records = in.table.Records()
	return in, nil
}

func (a *app) siftRecords(in *siftInput) iter.Seq2[sift.Record, error] {
	return func(yield func(sift.Record, error) bool) {
		for record, err := range in.records {
			if in.reached.Add(1); err != nil {
				err = usagef("%s: %w", in.name, err)
			}
			if !yield(record, err) {
				return
			}
		}
	}
}
