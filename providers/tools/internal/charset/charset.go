// Package charset turns a web page in any of the web's encodings into UTF-8.
//
// It does the work of golang.org/x/net/html/charset from tables that are compressed
// and only decode, which keeps half a megabyte out of the binary. The tests derive
// the tables from that package's, and hold the two to the same results.
package charset

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// declaration finds the encoding that a page names for itself.
var declaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<(?:meta\s[^>]*charset|\?xml\s[^>]*encoding)\s*=\s*["']?([\w:.-]+)`)
})

// Decode returns a page's text. Its encoding is the first known of: that of a byte order mark,
// the label from its header, UTF-8 if that is what it holds, the one that it names, and Windows-1252.
func Decode(page []byte, label string) string {
	if !bytes.HasPrefix(page, []byte("\xef\xbb\xbf")) && !bytes.HasPrefix(page, []byte("\xff\xfe")) && !bytes.HasPrefix(page, []byte("\xfe\xff")) {
		labels := []string{label, "", "windows-1252"}
		if named := declaration().FindSubmatch(page[:min(len(page), 4<<10)]); named != nil && !bytes.HasPrefix(bytes.ToLower(named[1]), []byte("utf-16")) {
			labels[1] = string(named[1])
		}
		if isUTF8(page) && !bytes.Contains(page, []byte("\x1b$")) { // ISO-2022-JP passes for ASCII
			labels[1] = "utf-8"
		}
		for _, label := range labels {
			if text, known := decodeAs(strings.ToLower(strings.TrimSpace(label)), page); known {
				return text
			}
		}
	}
	return decodeWith(unicode.BOMOverride(unicode.UTF8.NewDecoder()), page)
}

// isUTF8 allows for a page that was cut in the middle of a character.
func isUTF8(page []byte) bool {
	for cut := range min(utf8.UTFMax, len(page)+1) {
		if whole := len(page) - cut; utf8.Valid(page[:whole]) {
			return cut == 0 || !utf8.FullRune(page[whole:]) && utf8.RuneCount(page[:whole]) < whole
		}
	}
	return false
}

func decodeAs(label string, page []byte) (text string, known bool) {
	switch label {
	case "":
		return "", false
	case "utf-8", "utf8":
		return decodeWith(unicode.UTF8.NewDecoder(), page), true
	case "utf-16", "utf-16le":
		return decodeWith(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder(), page), true
	case "utf-16be":
		return decodeWith(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder(), page), true
	case "iso-2022-jp", "csiso2022jp":
		return decodeAs("euc-jp", eucFromISO2022(page))
	}
	t, known := tableFor(label)
	if !known {
		return "", false
	}
	return t.decode(page), true
}

func decodeWith(decoder transform.Transformer, page []byte) string {
	text, _, _ := transform.Bytes(decoder, page) // these decoders mark what they cannot read, and go on
	return string(text)
}

// eucFromISO2022 rewrites text that switches between sets of characters as text that marks each one.
func eucFromISO2022(page []byte) []byte {
	parts := bytes.Split(page, []byte{0x1b})
	euc := bytes.Clone(parts[0])
	for _, part := range parts[1:] {
		set := string(part[:min(len(part), 2)])
		for _, c := range part[len(set):] {
			switch {
			case c <= ' ':
			case set == "$B" || set == "$@": // kanji and kana
				c |= 0x80
			case set == "(I": // half-width kana
				euc, c = append(euc, 0x8e), c|0x80
			}
			euc = append(euc, c)
		}
	}
	return euc
}
