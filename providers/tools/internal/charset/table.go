package charset

import (
	"bufio"
	"compress/gzip"
	_ "embed" // for the tables
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"
)

// packed holds for each encoding a line of its labels, the number of its characters, their sequences
// in rising order, and then their runes. Each of these is a varint, less the one before it.
// "go test -update" writes it.
//
//go:embed tables.gz
var packed string

// A table is one encoding: the rune of each sequence of bytes, which is read as a big-endian number. ASCII is left out.
type table struct {
	labels    []string
	sequences []uint32
	runes     []rune
}

func tableFor(label string) (table, bool) {
	unzipped, err := gzip.NewReader(strings.NewReader(packed))
	if err != nil {
		return table{}, false
	}
	for r := bufio.NewReader(unzipped); ; {
		labels, err := r.ReadString('\n')
		if err != nil {
			return table{}, false
		}
		count, _ := binary.ReadVarint(r) // the tests read every table to its end
		t := table{strings.Fields(labels), readColumn[uint32](r, count), readColumn[rune](r, count)}
		if slices.Contains(t.labels, label) {
			return t, true
		}
	}
}

func readColumn[T uint32 | rune](r *bufio.Reader, count int64) []T {
	column, last := make([]T, count), int64(0)
	for i := range column {
		step, _ := binary.ReadVarint(r)
		last += step
		column[i] = T(last)
	}
	return column
}

func (t table) decode(data []byte) string {
	var text strings.Builder
	for len(data) > 0 {
		r, size := t.next(data)
		text.WriteRune(r)
		data = data[size:]
	}
	return text.String()
}

func (t table) next(data []byte) (r rune, size int) {
	if data[0] < utf8.RuneSelf {
		return rune(data[0]), 1
	}
	var sequence uint32
	for i, c := range data[:min(len(data), 4)] {
		sequence = sequence<<8 | uint32(c)
		if at, found := slices.BinarySearch(t.sequences, sequence); found {
			return t.runes[at], i + 1
		}
	}
	longest := t.sequences[len(t.sequences)-1]
	if r, ok := supplementary(data); ok && longest >= 1<<24 {
		return r, 4
	}
	if longest >= 1<<8 && len(data) > 1 && data[1] >= utf8.RuneSelf { // an unknown pair, whose second byte starts nothing
		return utf8.RuneError, 2
	}
	return utf8.RuneError, 1
}

// supplementary reads a character above U+FFFF in GB18030, the one encoding with sequences of four bytes. It counts them off in order.
func supplementary(data []byte) (rune, bool) {
	if len(data) < 4 || data[0] < 0x90 || data[1]-'0' > 9 || data[2]-0x81 > 125 || data[3]-'0' > 9 {
		return 0, false
	}
	return 0x10000 + ((rune(data[0]-0x90)*10+rune(data[1]-'0'))*126+rune(data[2]-0x81))*10 + rune(data[3]-'0'), true
}
