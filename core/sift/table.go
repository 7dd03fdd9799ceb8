package sift

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/hemi/hemi/core"
)

// What [NewTable] takes in place of the header's line.
const (
	FindHeader = 0
	NoHeader   = -1
)

// sampleRows is how many rows are looked at to find a table's layout.
const sampleRows = 200

// Table reads CSV as spreadsheets and people save it.
type Table struct {
	// Separator is a comma, semicolon, tab or bar.
	Separator byte
	// Header names the columns, each differently.
	Header []string
	// HeaderLine is where the header is, and 0 if there is none.
	HeaderLine int
	// Skipped counts the rows above the header, such as a title.
	Skipped int

	rows rowReader
	// single says that there is one column, so a separator in a row is only text.
	single bool
}

// NewTable reads r up to the end of its header, which is at the given line,
// counted from 1, or is [FindHeader] or [NoHeader].
func NewTable(r io.Reader, headerLine int) (*Table, error) {
	t := &Table{rows: rowReader{in: bufio.NewReaderSize(r, sampleBytes)}}
	sample, err := t.rows.in.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	separators := []byte(",;\t|")
	// Excel lets a first line such as "sep=;" name the separator.
	first, rest, _ := bytes.Cut(sample, []byte("\n"))
	if named, ok := bytes.CutPrefix(bytes.Trim(first, `"`), []byte("sep=")); ok && len(named) == 1 && bytes.Contains(separators, named) {
		_, _ = t.rows.in.Discard(len(sample) - len(rest)) // It was just seen.
		separators, sample, t.rows.lines = []byte{named[0]}, rest, 1
	}
	found := bestLayout(sample, separators, t.rows.lines)
	t.Separator, t.rows.separator = found.separator, found.separator
	if headerLine == NoHeader {
		t.single = found.width == 1
		t.Header = columnNames(make([]string, found.width))
		return t, nil
	}
	for want := cmp.Or(headerLine, found.headerLine()); ; t.Skipped++ {
		header, err := t.rows.next()
		switch {
		case errors.Is(err, io.EOF) && headerLine == FindHeader:
			return t, nil
		case errors.Is(err, io.EOF) || header.line > want && headerLine != FindHeader:
			return nil, fmt.Errorf("no row starts on line %d, so it cannot be the header", want)
		case err != nil:
			return nil, err
		case header.line >= want:
			t.Header, t.HeaderLine, t.single = columnNames(header.cells), header.line, len(header.cells) == 1
			return t, nil
		}
	}
}

// Records reads the rows below the header, leaving out the empty ones.
func (t *Table) Records() iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for {
			next, err := t.rows.next()
			if errors.Is(err, io.EOF) || !yield(t.record(next), err) || err != nil {
				return
			}
		}
	}
}

func (t *Table) record(r row) Record {
	if t.single {
		r.cells = []string{strings.Join(r.cells, string(rune(t.Separator)))}
	}
	var fields core.State
	var lines []string
	for i := range max(len(t.Header), len(r.cells)) {
		field := core.Field{Name: columnName(i)}
		if i < len(t.Header) {
			field.Name = t.Header[i]
		}
		if i < len(r.cells) {
			field.Text = r.cells[i]
		}
		text := strings.TrimSpace(field.Text)
		if text != "" {
			lines = append(lines, field.Name+": "+text)
		}
		if text != "" || i < len(t.Header) {
			fields = append(fields, field)
		}
	}
	record := Record{Line: r.line, Text: strings.Join(lines, "\n"), Cells: r.cells}
	record.JSON, _ = fields.MarshalJSON() // Text always encodes.
	if r.cut {
		record.Problem = tooLong
	}
	return record
}

func columnName(i int) string { return "column " + strconv.Itoa(i+1) }

func columnNames(cells []string) []string {
	names, taken := make([]string, len(cells)), map[string]bool{}
	for i, cell := range cells {
		name := cmp.Or(strings.TrimSpace(cell), columnName(i))
		for taken[name] {
			name += " (" + columnName(i) + ")"
		}
		names[i], taken[name] = name, true
	}
	return names
}

// layout is the start of a table, as one separator divides it.
type layout struct {
	separator byte
	rows      []row
	// width is the commonest number of cells above one, and regular is how many rows have it.
	width, regular int
}

// bestLayout picks the separator that gives the most rows of one width.
func bestLayout(sample []byte, separators []byte, linesBefore int) layout {
	var best layout
	for i, separator := range separators {
		l := layout{separator: separator, width: 1}
		reader := rowReader{in: bufio.NewReader(bytes.NewReader(sample)), separator: separator, lines: linesBefore}
		widths := map[int]int{}
		for len(l.rows) < sampleRows {
			r, err := reader.next()
			if err != nil {
				break
			}
			l.rows = append(l.rows, r)
			width := len(r.cells)
			if widths[width]++; width > 1 && widths[width] > l.regular {
				l.width, l.regular = width, widths[width]
			}
		}
		// A few commas in a list of sentences do not make columns.
		if len(separators) > 1 && l.ragged() {
			l.width, l.regular = 1, 0
		}
		if i == 0 || l.regular > best.regular || l.regular == best.regular && l.width > best.width {
			best = l
		}
	}
	return best
}

// ragged reports whether the rows start with one cell, and many stay so once others have more.
func (l layout) ragged() bool {
	wide := slices.IndexFunc(l.rows, func(r row) bool { return len(r.cells) > 1 })
	if wide <= 0 {
		return false
	}
	single := 0
	for _, r := range l.rows[wide:] {
		if len(r.cells) == 1 {
			single++
		}
	}
	// One closing line, such as a count of the rows, does not make a table ragged.
	footer := single == 1 && l.regular > 2 && len(l.rows[len(l.rows)-1].cells) == 1
	return l.regular < 2 || !footer && 4*single >= len(l.rows)-wide
}

// headerLine finds the first row that spans the table, which a title does not.
func (l layout) headerLine() int {
	used := 0
	for _, r := range l.rows {
		if len(r.cells) == l.width {
			used = max(used, r.filled())
		}
	}
	for _, r := range l.rows {
		unnamedIndex := len(r.cells) == l.width && r.cells[0] == "" && r.cells[l.width-1] != ""
		if unnamedIndex || len(r.cells) >= used && 2*r.filled() > used {
			return r.line
		}
	}
	return 1
}
