package charset

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/hemi/hemi/providers/internal/scratch"
)

var update = flag.Bool("update", false, "write tables.gz")

// webLabels are the Encoding Standard's names for the encodings that have a table.
const webLabels = `
	866 cp866 csibm866 ibm866 csisolatin2 iso-8859-2 iso-ir-101 iso8859-2 iso88592 iso_8859-2 iso_8859-2:1987 l2 latin2 csisolatin3
	iso-8859-3 iso-ir-109 iso8859-3 iso88593 iso_8859-3 iso_8859-3:1988 l3 latin3 csisolatin4 iso-8859-4 iso-ir-110 iso8859-4
	iso88594 iso_8859-4 iso_8859-4:1988 l4 latin4 csisolatincyrillic cyrillic iso-8859-5 iso-ir-144 iso8859-5 iso88595 iso_8859-5
	iso_8859-5:1988 arabic asmo-708 csiso88596e csiso88596i csisolatinarabic ecma-114 iso-8859-6 iso-8859-6-e iso-8859-6-i iso-ir-127
	iso8859-6 iso88596 iso_8859-6 iso_8859-6:1987 csisolatingreek ecma-118 elot_928 greek greek8 iso-8859-7 iso-ir-126 iso8859-7
	iso88597 iso_8859-7 iso_8859-7:1987 sun_eu_greek csiso88598e csisolatinhebrew hebrew iso-8859-8 iso-8859-8-e iso-ir-138 iso8859-8
	iso88598 iso_8859-8 iso_8859-8:1988 visual csiso88598i iso-8859-8-i logical csisolatin6 iso-8859-10 iso-ir-157 iso8859-10
	iso885910 l6 latin6 iso-8859-13 iso8859-13 iso885913 iso-8859-14 iso8859-14 iso885914 csisolatin9 iso-8859-15 iso8859-15
	iso885915 iso_8859-15 l9 iso-8859-16 cskoi8r koi koi8 koi8-r koi8_r koi8-ru koi8-u csmacintosh mac macintosh x-mac-roman dos-874
	iso-8859-11 iso8859-11 iso885911 tis-620 windows-874 cp1250 windows-1250 x-cp1250 cp1251 windows-1251 x-cp1251 ansi_x3.4-1968
	ascii cp1252 cp819 csisolatin1 ibm819 iso-8859-1 iso-ir-100 iso8859-1 iso88591 iso_8859-1 iso_8859-1:1987 l1 latin1 us-ascii
	windows-1252 x-cp1252 cp1253 windows-1253 x-cp1253 cp1254 csisolatin5 iso-8859-9 iso-ir-148 iso8859-9 iso88599 iso_8859-9
	iso_8859-9:1989 l5 latin5 windows-1254 x-cp1254 cp1255 windows-1255 x-cp1255 cp1256 windows-1256 x-cp1256 cp1257 windows-1257
	x-cp1257 cp1258 windows-1258 x-cp1258 x-mac-cyrillic x-mac-ukrainian chinese csgb2312 csiso58gb231280 gb2312 gb_2312 gb_2312-80
	gbk iso-ir-58 x-gbk gb18030 big5 big5-hkscs cn-big5 csbig5 x-x-big5 cseucpkdfmtjapanese euc-jp x-euc-jp csshiftjis ms932 ms_kanji
	shift-jis shift_jis sjis windows-31j x-sjis cseuckr csksc56011987 euc-kr iso-ir-149 korean ks_c_5601-1987 ks_c_5601-1989 ksc5601
	ksc_5601 windows-949`

// labelsByEncoding takes GBK for GB18030, which includes it, as browsers do.
func labelsByEncoding() map[string][]string {
	labels := map[string][]string{}
	for label := range strings.FieldsSeq(webLabels) {
		name := strings.Replace(scratch.Must(htmlindex.Name(scratch.Must(htmlindex.Get(label)))), "gbk", "gb18030", 1)
		labels[name] = append(labels[name], label)
	}
	return labels
}

// derive asks the reference decoder about every sequence that could be one character.
func derive(name string, labels []string) table {
	t, decoder := table{labels: labels}, scratch.Must(htmlindex.Get(name)).NewDecoder()
	try := func(first, last uint32) {
		for sequence := first; sequence <= last; sequence++ {
			text := scratch.Must(decoder.Bytes(bytesOf(sequence)))
			if r, size := utf8.DecodeRune(text); r != utf8.RuneError && size == len(text) {
				t.sequences, t.runes = append(t.sequences, sequence), append(t.runes, r)
			}
		}
	}
	if try(0x80, 0xff); len(t.runes) < 70 { // the others start longer sequences
		try(0x8100, 0xffff)
	}
	switch name {
	case "euc-jp":
		try(0x8fa1a1, 0x8ffefe)
	case "gb18030":
		for lead := range uint32(4 * 10 * 126) {
			first := (0x81+lead/1260)<<24 | ('0'+lead/126%10)<<16 | (0x81+lead%126)<<8 | '0'
			try(first, first+9)
		}
	}
	return t
}

func bytesOf(sequence uint32) []byte {
	return bytes.TrimLeft(binary.BigEndian.AppendUint32(nil, sequence), "\x00")
}

func appendColumn[T uint32 | rune](data []byte, column []T) []byte {
	var last T
	for _, value := range column {
		data, last = binary.AppendVarint(data, int64(value)-int64(last)), value
	}
	return data
}

func pack(tables []table) string {
	var data []byte
	for _, t := range tables {
		data = append(data, strings.Join(t.labels, " ")+"\n"...)
		data = appendColumn(appendColumn(binary.AppendVarint(data, int64(len(t.runes))), t.sequences), t.runes)
	}
	var file strings.Builder
	zipped := scratch.Must(gzip.NewWriterLevel(&file, gzip.BestCompression))
	scratch.Must(zipped.Write(data))
	scratch.Must(0, zipped.Close())
	return file.String()
}

func TestEveryCharacterIsReadAsTheReferenceReadsIt(t *testing.T) {
	labels := labelsByEncoding()
	var tables []table
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		tables = append(tables, derive(name, labels[name]))
	}
	if *update {
		packed = pack(tables)
		scratch.Must(0, os.WriteFile("tables.gz", []byte(packed), 0o644))
	}
	for _, want := range tables {
		var page []byte
		for _, sequence := range want.sequences {
			page = append(page, bytesOf(sequence)...)
		}
		got, _ := tableFor(want.labels[0])
		if !slices.Equal(got.labels, want.labels) || Decode(append([]byte("a"), page...), want.labels[0]) != "a"+string(want.runes) {
			t.Errorf("%s is misread; go test -update writes the tables again", want.labels[0])
		}
	}
}

func TestDecode(t *testing.T) {
	for _, c := range []struct{ page, label, want string }{
		{"caf\xe9", "", "café"},
		{"caf\xe9", "unheard-of", "café"},
		{"\xef\xbb\xbfcafé", "latin1", "café"},
		{"\xff\xfeh\x00i\x00", "", "hi"},
		{"\x00h\x00i", "UTF-16BE", "hi"},
		{"<meta charset=latin1>café", "", "café"},
		{"<meta charset=utf-8>é \xff.", "", "é \ufffd."},
		{"日本\xe8\xaa", "", "日本\ufffd"},
		{"<META http-equiv=Content-Type content='text/html; charset=GB2312'>\xd6\xd0\xce\xc4", "", "中文"},
		{"<?xml version='1.0' encoding='koi8-r'?>\xc4\xc1", "", "да"},
		{"<meta charset=big5>\xc7\xd1\xb1\xdb", "EUC-KR", "한글"},
		{"\x94\x39\xfc\x36", "gb18030", "😀"},
		{"\xc9\xa1\xc7\xd1\xc7", "euc-kr", "\ufffd한\ufffd"},
		{"<meta charset=iso-2022-jp>\x1b$BF|K\\\x1b(I1\x1b(B.", "", "日本ｱ."},
	} {
		if got := Decode([]byte(c.page), c.label); !strings.HasSuffix(got, c.want) || strings.HasPrefix(got, "\ufeff") {
			t.Errorf("%q as %q is %q, want %q", c.page, c.label, got, c.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xfe\x39\xfe\x39\x81"), "gbk")
	f.Add([]byte("\x1b$B\x1b"), "iso-2022-jp")
	f.Fuzz(func(t *testing.T, page []byte, label string) {
		if got := Decode(page, label); !utf8.ValidString(got) {
			t.Errorf("got %q", got)
		}
	})
}
