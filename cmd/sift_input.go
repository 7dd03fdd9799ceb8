package cmd

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"iter"
	"os"
	"strings"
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
	// mark is the byte order mark for a table that came with one, since Excel needs it.
	mark string
}

func (in *siftInput) Read(p []byte) (int, error) {
	n, err := in.raw.Read(p)
	in.read.Add(int64(n))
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
	buffered, format := bufio.NewReader(in), cmp.Or(sift.Format(opts.format), sift.FormatOf(path))
	if format != sift.CSV && !opts.namesHeader() {
		if format == "" && looksLikeTable(buffered) {
			a.notify(in.name + " looks like a table, and is read as lines of text; --format csv reads it by its columns")
		}
		in.records = sift.Lines(textfile.NewReader(buffered), format)
		return in, nil
	}
	if head, _ := buffered.Peek(3); string(head) == byteOrderMark || strings.HasPrefix(string(head), "\xff\xfe") {
		in.mark = byteOrderMark
	}
	if opts.noHeader {
		opts.header = sift.NoHeader
	}
	var err error
	if in.table, err = sift.NewTable(textfile.NewReader(buffered), opts.header); err != nil {
		in.Close()
		return nil, usagef("%s: %w", in.name, err)
	}
	in.records = in.table.Records()
	return in, nil
}

// looksLikeTable goes by what has arrived, so that it never waits for a slow pipe to fill.
func looksLikeTable(source *bufio.Reader) bool {
	const fewestRows = 2
	_, _ = source.Peek(1) // Reading meets the error again.
	head, _ := source.Peek(source.Buffered())
	head = head[:bytes.LastIndexByte(head, '\n')+1]
	table, err := sift.NewTable(textfile.NewReader(bytes.NewReader(head)), sift.FindHeader)
	if err != nil || len(table.Header) < 2 || table.Skipped > 0 || bytes.HasPrefix(head, []byte("{")) {
		return false
	}
	rows := 0
	for record, err := range table.Records() {
		if err != nil {
			break // The head may end inside a quoted value.
		}
		if rows++; len(record.Cells) != len(table.Header) {
			return false
		}
	}
	return rows >= fewestRows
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
