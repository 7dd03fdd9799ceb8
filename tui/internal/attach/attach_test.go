package attach

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func placeWith(t *testing.T, files map[string]string) Place {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Place{Folder: dir, Home: dir}
}

func TestRead(t *testing.T) {
	place := placeWith(t, map[string]string{"a.txt": "\ufeffalpha\n", "my notes": "beta", "pic": "\x89PNG\r\n\x1a\n", "b.test": "unasked"})
	const message = `See @a.txt, @"my notes" and @~/pic; ask @sam or me@b.test about @types/node @a.txt`
	files, err := place.Read(message)
	if err != nil {
		t.Fatal(err)
	}
	written, names := Split(message + files.Text)
	if written != message || !slices.Equal(names, []string{"a.txt", "my notes"}) || !strings.Contains(files.Text, ">\nalpha\n<") {
		t.Errorf("attached %q as %q", names, files.Text)
	}
	if len(files.Images) != 1 || files.Images[0].MediaType != "image/png" || !slices.Equal(files.Missing, []string{"types/node"}) {
		t.Errorf("images are %v, and missing %v", files.Images, files.Missing)
	}
}

func TestRefusalsNameTheFile(t *testing.T) {
	place := placeWith(t, map[string]string{"program": "\x7fELF\x00\x00\x01", "huge": strings.Repeat("x", maxTextBytes+1)})
	for _, name := range []string{"program", "huge"} {
		if _, err := place.Read("@" + name); err == nil || !strings.Contains(err.Error(), "attach "+name) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestComplete(t *testing.T) {
	place := placeWith(t, map[string]string{"README.md": "", "read me": "", ".hidden": "", "main.go": ""})
	if got := place.Complete("@re"); !slices.Equal(got, []string{"@README.md", `@"read me"`}) {
		t.Errorf("got %q", got)
	}
	if got := place.Complete("@"); len(got) != 3 {
		t.Errorf("got %q", got)
	}
}
