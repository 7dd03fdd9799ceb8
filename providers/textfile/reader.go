package textfile

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// NewReader decodes r as it is read, in constant memory and with no limit on
// size. It reads nothing from r before its own first Read.
func NewReader(r io.Reader) io.Reader { return &reader{source: r} }

type reader struct {
	source, decoded io.Reader
}

func (r *reader) Read(p []byte) (int, error) {
	if r.decoded == nil {
		buffered := bufio.NewReader(r.source)
		// Two plain bytes settle it, and a short line from a pipe may be all there is for now.
		head, err := buffered.Peek(2)
		if err == nil && (head[0] == 0 || head[1] == 0 || head[0] >= 0xfe) {
			head, err = buffered.Peek(4)
		}
		var raw io.Reader = buffered
		switch {
		case err == io.EOF: // Reading on would make a terminal wait for a second end of input.
			raw = bytes.NewReader(head)
		case err != nil:
			return 0, err
		}
		r.decoded = transform.NewReader(detect(head).NewDecoder().Reader(raw), &normaliser{})
	}
	return r.decoded.Read(p)
}

func detect(head []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	// Without a mark, UTF-16 shows itself by two ASCII characters, each beside a zero.
	unmarked := func(char, zero int) bool {
		ascii := func(b byte) bool { return b >= '\t' && b < utf8.RuneSelf }
		return len(head) == 4 && head[zero] == 0 && head[zero+2] == 0 && ascii(head[char]) && ascii(head[char+2])
	}
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\xff\xfe"), starts("\xfe\xff"), unmarked(0, 1):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case unmarked(1, 0):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}

// normaliser mends line ends and stray bytes. It drops a byte order mark at the
// start of any line, because files get joined with cat.
type normaliser struct {
	afterReturn, midLine bool
}

func (n *normaliser) Reset() { *n = normaliser{} }

func (n *normaliser) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		char, width := utf8.DecodeRune(src[read:])
		if char == utf8.RuneError && width == 1 {
			if !atEOF && !utf8.FullRune(src[read:]) {
				return written, read, transform.ErrShortSrc
			}
			char = charmap.Windows1252.DecodeByte(src[read])
		}
		switch {
		case char == 0:
			return written, read, ErrNotText
		case char == '\n' && n.afterReturn, char == '\ufeff' && !n.midLine:
		case char == '\r' || char == '\n':
			dst[written] = '\n'
			written++
			n.midLine = false
		default:
			written += utf8.EncodeRune(dst[written:], char)
			n.midLine = true
		}
		n.afterReturn = char == '\r'
		read += width
	}
	return written, read, nil
}
