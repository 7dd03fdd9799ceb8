package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/hemi/hemi/providers/textfile"
)

const (
	guidanceName = "AGENTS.md"
	maxGuidance  = 128 << 10
)

// Guidance returns the working folder's AGENTS.md for [core.Harness.Guidance], or ""
// if there is none. An error is worth a notice, and no reason to stop.
func (b *Toolbox) Guidance() (string, error) {
	p := b.folder.Judge(guidanceName)
	info, err := os.Stat(p.Abs)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case p.Danger(false) != "": // a cloned repository could link it to a key
		return "", fmt.Errorf("%s was not read: it is a link, and %s", guidanceName, p.Danger(false))
	case err != nil || !info.Mode().IsRegular():
		return "", fmt.Errorf("%s was not read: it is not a plain file", guidanceName)
	}
	text, err := textfile.Read(p.Abs, maxGuidance)
	if err != nil {
		return "", fmt.Errorf("%s was not read: %w", guidanceName, err)
	}
	return b.secrets.Redact(strings.TrimSpace(text)), nil
}
