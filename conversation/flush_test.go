package conversation

import "testing"

// Only macOS acts on this setting, so elsewhere no behaviour can show it.
func TestAFlushReachesTheDrive(t *testing.T) {
	store, err := Open(t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	if on, err := optional[bool](t.Context(), store.db, `PRAGMA fullfsync`); !on || err != nil {
		t.Errorf("fullfsync is %t: %v", on, err)
	}
}
