package glob

import (
	"cmp"
	"slices"
	"strings"
)

// IsAddress reports whether text is a web address.
func IsAddress(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// An address is the parts of a web address, or of a pattern for some.
type address struct {
	scheme, host, port string
	// rest is all from the first slash on.
	rest string
}

func splitAddress(text string) (a address) {
	if scheme, after, found := strings.Cut(text, "://"); found && !strings.Contains(scheme, "/") {
		a.scheme, text = scheme, after
	}
	a.host, _, _ = strings.Cut(text, "/")
	a.rest = text[len(a.host):]
	if colon := strings.LastIndexByte(a.host, ':'); colon > strings.LastIndexByte(a.host, ']') {
		a.host, a.port = a.host[:colon], a.host[colon+1:]
	}
	return a
}

// MatchesHost reports whether the pattern's host is the address's. In [Match] a * may run on from
// the host into the path, or from example.com* into example.com.other.test.
func MatchesHost(pattern, text string) bool {
	want := splitAddress(pattern).host
	if stem := strings.TrimRight(want, "*"); stem != "" && !strings.HasSuffix(stem, ".") {
		want = stem
	}
	return Match(want, splitAddress(text).host, false)
}

// WithinAddress reports whether an address is at or below the host and path that the pattern names, by either
// scheme and, unless it names one, at any port. The aliases may spell its path otherwise.
func WithinAddress(pattern, text string, aliases []string) bool {
	want, got := splitAddress(strings.TrimPrefix(Unquote(pattern), "domain:")), splitAddress(text)
	host := strings.ToLower(strings.TrimRight(want.host, "."))
	usualPorts := map[string]string{"http": "80", "https": "443"}
	switch {
	case strings.Trim(host, "*") == "",
		want.port != "" && !Match(want.port, cmp.Or(got.port, usualPorts[got.scheme]), false),
		!Match(host, got.host, false) && !Match("*."+host, got.host, false):
		return false
	}
	below := strings.TrimSuffix(want.rest, "/") + "/*"
	return slices.ContainsFunc(append([]string{text}, aliases...), func(spelling string) bool {
		rest := splitAddress(spelling).rest
		path, _, _ := strings.Cut(rest, "?")
		return IsAddress(spelling) &&
			(Match(below, path+"/", false) || Match(want.rest, path, false) || Match(want.rest, rest, false))
	})
}
