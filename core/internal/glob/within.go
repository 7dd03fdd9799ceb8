package glob

import (
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// The functions here read a pattern as its writer may have meant it. They are for rules that restrict.

// WithinPath reports whether a path matches the pattern, or lies in a folder that the pattern names.
// It overlooks what some file systems do: letter case, the form of accents, and the direction of slashes.
func WithinPath(pattern, name string) bool {
	pattern, isFolder := foldPathPattern(pattern)
	if isFolder {
		pattern = strings.TrimSuffix(pattern, "/") + "/**"
	}
	return Match(pattern, foldPath(name), true)
}

// MayMatchBelow reports whether the pattern could match something in the folder.
func MayMatchBelow(pattern, folder string) bool {
	pattern, _ = foldPathPattern(pattern)
	stem, _, hasWildcard := strings.Cut(pattern, "*")
	goesDown := strings.Contains(pattern, "/") || strings.Contains(pattern, "**")
	prefix := strings.TrimSuffix(foldPath(folder), "/") + "/"
	return folder == "." || strings.HasPrefix(stem, prefix) ||
		hasWildcard && goesDown && strings.HasPrefix(prefix, stem)
}

// foldPathPattern takes a pattern for a folder's unless its last part has a wildcard, as in docs/*.
func foldPathPattern(pattern string) (folded string, isFolder bool) {
	pattern = strings.ReplaceAll(foldPath(Unquote(pattern)), `\`, "/")
	_, last := path.Split(pattern)
	if path.Clean(pattern) == "." {
		return "**", false
	}
	return path.Clean(pattern), !strings.Contains(last, "*")
}

func foldPath(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// WithinCommand reports whether a command starts as the pattern says. It overlooks
// spacing and the program's folder, and takes a last ":*", as Claude Code writes it, for " *".
func WithinCommand(pattern, command string) bool {
	words := commandWords(strings.TrimSuffix(Unquote(pattern), ":*"))
	if len(words) == 0 {
		return false
	}
	command = strings.Join(commandWords(command), " ")
	starts := func() bool { return Match(strings.Join(words, " ")+" *", command, false) }
	if starts() {
		return true
	}
	if strings.Contains(words[0], "*") || !strings.Contains(words[0], "/") {
		return false
	}
	words[0] = path.Base(words[0])
	return starts()
}

func commandWords(command string) []string {
	for _, operator := range []string{"|", "&", ";"} {
		command = strings.ReplaceAll(command, operator, " "+operator+" ")
	}
	return strings.Fields(command)
}

// Unquote drops quotes that enclose all of a pattern.
func Unquote(pattern string) string {
	for _, quote := range []string{`"`, "'"} {
		inside, opens := strings.CutPrefix(pattern, quote)
		inside, closes := strings.CutSuffix(inside, quote)
		if opens && closes && !strings.Contains(inside, quote) {
			return inside
		}
	}
	return pattern
}
