package transcript

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

// The tools that belong to the conversation itself, and pass no gate of their own.
const (
	// ChooseTool offers alternatives, of which one runs.
	ChooseTool = "choose"
	// PlanTool says where things stand.
	PlanTool = "plan"
)

// serverSeparator stands for the dot in server.tool, which services refuse in a name.
const serverSeparator = "__"

var (
	acceptedName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	refusedRune  = regexp.MustCompile(`[^A-Za-z0-9_-]`)
)

// WireName returns the name under which a tool is declared to a service: server.tool
// becomes server__tool. A name that would be refused, or could be taken for another
// tool's, is cleaned and ends in a digest, so no two tools ever share one.
func WireName(name string) string {
	const longestStem = 54
	wire := strings.Replace(name, ".", serverSeparator, 1)
	if acceptedName.MatchString(wire) && OwnName(wire) == name && name != ChooseTool && name != PlanTool {
		return wire
	}
	stem := refusedRune.ReplaceAllString(wire, "_")
	stem = stem[:min(len(stem), longestStem)]
	if !acceptedName.MatchString(stem) {
		stem = "_" + stem
	}
	return fmt.Sprintf("%s_%.4x", stem, sha256.Sum256([]byte(name)))
}

// OwnName undoes [WireName], for a name that needed no digest.
func OwnName(wire string) string { return strings.Replace(wire, serverSeparator, ".", 1) }
