// Package spelling guesses what a misspelt name was meant to be.
package spelling

import "strings"

// Hint returns "; did you mean NAME?" for the known name nearest to word, or
// nothing if none is near.
func Hint(word string, known []string) string {
	best, nearest := "", min(3, len(word)/4+1)+1
	for _, name := range known {
		d := nearest
		switch word, name := strings.ToLower(word), strings.ToLower(name); {
		case len(word) > len(name)+nearest:
		case len(word) > len(name)/2 && strings.HasPrefix(name, word):
			d = min(2, len(name)-len(word))
		default:
			d = distance(word, name)
		}
		if d < nearest {
			best, nearest = name, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// distance counts the insertions, deletions and substitutions that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			substitute := diagonal
			if a[i] != b[j] {
				substitute++
			}
			diagonal, row[j+1] = row[j+1], min(substitute, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Same reports whether two names differ only in letter case and punctuation.
func Same(a, b string) bool {
	bare := strings.NewReplacer("-", "", "_", "", ".", "", " ", "")
	return strings.EqualFold(bare.Replace(a), bare.Replace(b))
}
