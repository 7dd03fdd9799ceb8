package files

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\uFEFF"

// A document is a file's text together with the way that it was saved. The zero value is a new file.
type document struct {
	text     string // with its line ends as they are, and no byte order mark
	marked   bool
	encoding encoding.Encoding // nil for UTF-8
}

// decode accepts only what it can write back byte for byte.
func decode(data []byte) (document, error) {
	doc := document{encoding: guessEncoding(data)}
	decoded := data
	if doc.encoding != nil {
		decoded, _ = doc.encoding.NewDecoder().Bytes(data) // a failure shows in the round trip
	}
	doc.text, doc.marked = strings.CutPrefix(string(decoded), byteOrderMark)
	if again, err := doc.encode(doc.text); err != nil || !bytes.Equal(again, data) || strings.Contains(doc.text, "\x00") {
		return document{}, errors.New("it is not text in an encoding that can be kept")
	}
	return doc, nil
}

func guessEncoding(data []byte) encoding.Encoding {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	zero := bytes.IndexByte(data, 0)
	wide := zero >= 0 && bytes.Count(data, []byte{0}) >= len(data)/4
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe"), !starts("\xfe\xff") && wide && zero%2 == 1:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff"), wide:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case !utf8.Valid(data):
		return charmap.Windows1252
	}
	return nil
}

// encode saves text as the document was saved.
func (d document) encode(text string) ([]byte, error) {
	if d.marked {
		text = byteOrderMark + strings.TrimPrefix(text, byteOrderMark)
	}
	if d.encoding == nil {
		return []byte(text), nil
	}
	data, err := d.encoding.NewEncoder().Bytes([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("it is saved as %v, which cannot hold some of the new characters", d.encoding)
	}
	return data, nil
}

// withLineEnds gives text the line ends that most of the document has, if it has any.
func (d document) withLineEnds(text string) string {
	crlf, lf := strings.Count(d.text, "\r\n"), strings.Count(d.text, "\n")
	switch {
	case 2*crlf > lf:
		return strings.ReplaceAll(unixLines(text), "\n", "\r\n")
	case lf > 0:
		return unixLines(text)
	case strings.Contains(d.text, "\r"):
		return strings.ReplaceAll(unixLines(text), "\n", "\r")
	}
	return text
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
