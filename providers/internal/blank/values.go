package blank

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// minKey is the length under which a key is a placeholder such as "none", which would match much that is harmless.
const minKey = 8

// A value is a secret that has been learnt.
type value struct {
	text string
	// before and after, if set, must stand around the text. They are for one that could as well be an ordinary word.
	before, after string
	// whole keeps it from matching inside a longer word.
	whole bool
}

// AddKeys has each key blanked wherever it stands, whatever it looks like.
func (b *Blanker) AddKeys(keys []string) {
	for _, key := range keys {
		if len(key) >= minKey {
			b.add(append(spellings(key), value{text: key}))
		}
	}
}

// AddEnviron learns the credentials among variables of the form NAME=value.
func (b *Blanker) AddEnviron(environ []string) {
	for _, entry := range environ {
		name, text, _ := strings.Cut(entry, "=")
		b.add(passwordsIn(text))
		if roleOf(name) == credential && !isWeak(text) {
			b.add(secretsOf(credential, text))
		}
	}
}

func (b *Blanker) add(values []value) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.known == nil {
		b.known = map[value]bool{}
	}
	for _, v := range values {
		if !b.known[v] && !strings.Contains(Mark, v.text) {
			b.known[v] = true
			b.values = append(b.values, v)
		}
	}
}

func (b *Blanker) learnt() []value {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clip(b.values)
}

// spellings are the ways in which programs print a secret: as it is, in a quoted string and in an address.
func spellings(text string) []value {
	// A secret as long as this is part of no other word by chance.
	const unmistakable = 12
	quoted, _ := json.Marshal(text) // Strings always encode.
	all := []string{
		text, string(quoted[1 : len(quoted)-1]), url.QueryEscape(text), url.PathEscape(text),
		strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text), strings.ReplaceAll(text, `\`, `\\`),
	}
	var values []value
	for _, spelling := range all {
		values = append(values, value{text: spelling, whole: len(text) < unmistakable})
	}
	return values
}

func valuesIn(text string, values []value) []span {
	var spans []span
	for _, v := range values {
		for _, at := range offsets(text, v.before+v.text+v.after) {
			s := span{at + len(v.before), at + len(v.before) + len(v.text)}
			if !v.whole || standsAlone(text, s) {
				spans = append(spans, s)
			}
		}
	}
	return spans
}

func standsAlone(text string, s span) bool {
	// The letter of an escape such as \n is no part of the word that follows it.
	startsWord := s.from == 0 || !isAlphanumeric(text[s.from-1]) || s.from > 1 && text[s.from-2] == '\\'
	return startsWord && (s.to == len(text) || !isAlphanumeric(text[s.to]))
}
