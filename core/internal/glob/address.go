package glob

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

// IsAddress reports whether text is a web address.
func IsAddress(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// splitAddress returns a pattern's host with any port, and the rest from the slash on.
func splitAddress(pattern string) (host, rest string) {
	if scheme, after, found := strings.Cut(pattern, "://"); found && !strings.Contains(scheme, "/") {
		pattern = after
	}
	if slash := strings.IndexByte(pattern, '/'); slash >= 0 {
		return pattern[:slash], pattern[slash:]
	}
	return pattern, ""
}

// MatchesHost reports whether the pattern's host is the address's. In [Match] a * may run on from
// the host into the path, or from example.com* into example.com.other.test.
func MatchesHost(pattern, address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	host, _ := splitAddress(pattern)
	stem := strings.TrimRight(host, "*")
	if stem != host && stem != "" && !strings.HasSuffix(stem, ".") && !strings.Contains(stem, ":") {
		return Match(stem, u.Hostname(), false)
	}
	return Match(host, u.Host, false)
}

// WithinAddress reports whether an address is at or below the host and path that the pattern
// names, by either scheme and, unless it names one, at any port. It is for rules that restrict.
func WithinAddress(pattern, address string) bool {
	host, rest := splitAddress(strings.TrimPrefix(Unquote(pattern), "domain:"))
	u, err := url.Parse(address)
	if err != nil || !IsAddress(address) || strings.Trim(host, "*") == "" {
		return false
	}
	if name, port, err := net.SplitHostPort(host); err == nil {
		usual := map[string]string{"http": "80", "https": "443"}
		if !Match(port, cmp.Or(u.Port(), usual[u.Scheme]), false) {
			return false
		}
		host = name
	}
	host = strings.ToLower(strings.Trim(host, "[]."))
	if !Match(host, u.Hostname(), false) && !Match("*."+host, u.Hostname(), false) {
		return false
	}
	below := strings.TrimSuffix(rest, "/") + "/*"
	return Match(below, u.Path+"/", false) || Match(rest, u.Path, false) || Match(rest, u.RequestURI(), false)
}
