package hook

import (
	"net/url"
	"strings"

	"github.com/hemi/hemi/core"
)

// WithHostNames adds each deny and confirm rule for an MCP tool as a host would spell it.
// Hosts put an underscore for all but ASCII letters, digits and hyphens, so a call has lost the server's spelling.
func WithHostNames(rules core.Rules) core.Rules {
	return rules.Join(core.Rules{Confirm: respelt(rules.Confirm), Deny: respelt(rules.Deny)})
}

func respelt(rules []core.Rule) (added []core.Rule) {
	for _, rule := range rules {
		name, err := url.PathUnescape(rule.Tool)
		if err != nil {
			name = rule.Tool
		}
		// Any dot may be the one that ends the server's name.
		for i, char := range name {
			if char == '.' {
				tool := "mcp__" + hostName(name[:i]) + "__" + hostName(name[i+1:])
				added = append(added, core.Rule{Tool: tool, Pattern: rule.Pattern})
			}
		}
	}
	return added
}

func hostName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '*' {
			return r
		}
		return '_'
	}, name)
}
