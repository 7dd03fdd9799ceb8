package textfile

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// A normaliser mends line ends and marks stray bytes. It drops a byte order mark at the
// start of any line, because files get joined with cat.
type normaliser struct {
	afterReturn, midLine bool
	// strayed and replaced say that it met a byte that is not UTF-8, and the character that stands for one.
	strayed, replaced bool
}

func (n *normaliser) Reset() { *n = normaliser{} }

// sawDamage reports whether there were bytes that the encoding has no character for.
func (n *normaliser) sawDamage(e Encoding) bool { return n.strayed || n.replaced && e.name != utf8Name }

// Transform takes nothing more once dst is full, which tells an edit where it is in the source.
func (n *normaliser) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		char, width := utf8.DecodeRune(src[read:])
		switch {
		case char == 0:
			return written, read, ErrNotText
		case !atEOF && !utf8.FullRune(src[read:]):
			return written, read, transform.ErrShortSrc
		case char == '\n' && n.afterReturn, char == '\uFEFF' && !n.midLine:
		case len(dst)-written < utf8.RuneLen(char):
			return written, read, transform.ErrShortDst
		case char == '\r' || char == '\n':
			dst[written] = '\n'
			written++
			n.midLine = false
		default:
			written += utf8.EncodeRune(dst[written:], char)
			n.midLine = true
		}
		if char == utf8.RuneError {
			n.replaced, n.strayed = true, n.strayed || width == 1
		}
		n.afterReturn = char == '\r'
		read += width
	}
	return written, read, nil
}

// isNormal reports whether a normaliser would find nothing to do or to tell.
func isNormal(data []byte) bool {
	for _, part := range []string{"\x00", "\r", byteOrderMark, "\uFFFD"} {
		if bytes.Contains(data, []byte(part)) {
			return false
		}
	}
	return utf8.Valid(data)
}
