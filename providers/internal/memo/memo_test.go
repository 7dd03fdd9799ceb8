package memo

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyWhatChangedIsWorkedOutAndOnlyTheLastListIsKept(t *testing.T) {
	var list List[string]
	for _, test := range []struct{ items, worked string }{
		{"a b", "a b"}, {"a b c", "c"}, {"a x c", "x"}, {"a", ""}, {"a x", "x"}, {"", ""}, {"a", "a"},
	} {
		items := strings.Fields(test.items)
		var worked []string
		got := list.Map(len(items), func(i int, key *Key) { key.Add(items[i]) }, func(i int) string {
			worked = append(worked, items[i])
			return strings.ToUpper(items[i])
		})
		if strings.Join(got, " ") != strings.ToUpper(test.items) || !slices.Equal(worked, strings.Fields(test.worked)) {
			t.Errorf("%q: got %q, and worked out %q", test.items, got, worked)
		}
	}
}
