package tools

import (
	"strings"

	"github.com/hemi/hemi/providers/tools/internal/undo"
)

// ErrNothingToUndo says that no file changes are on record.
var ErrNothingToUndo = undo.ErrNothing

// Undone is what [Toolbox.Undo] did. Paths are relative to the working folder.
type Undone struct {
	// Restored are the files that the run changed, and Removed those that it created.
	Restored, Removed []string
	// Kept are the files that changed again after the run, and were left alone.
	Kept []KeptFile
}

// KeptFile is a file that was not put back.
type KeptFile struct {
	Path string
	// Backup is where its earlier content is, unless the run created it.
	Backup string
}

// Undo puts back what the file tools changed in a conversation's last run that changed
// anything; with "", in any conversation in this folder. Each call goes one run further back.
func (b *Toolbox) Undo(conversation string) (Undone, error) {
	if b.journal == nil {
		return Undone{}, ErrNothingToUndo
	}
	outcomes, err := b.journal.Undo(conversation)
	var undone Undone
	for _, outcome := range outcomes {
		switch name := b.folder.Classify(outcome.Path).Name; {
		case outcome.Kept:
			undone.Kept = append(undone.Kept, KeptFile{name, outcome.Backup})
		case outcome.Existed:
			undone.Restored = append(undone.Restored, name)
		default:
			undone.Removed = append(undone.Removed, name)
		}
	}
	return undone, err
}

// String tells it to a person, a line for each kind of outcome.
func (u Undone) String() string {
	var lines []string
	if len(u.Restored) > 0 {
		lines = append(lines, "Restored "+strings.Join(u.Restored, ", ")+".")
	}
	if len(u.Removed) > 0 {
		lines = append(lines, "Removed "+strings.Join(u.Removed, ", ")+".")
	}
	for _, kept := range u.Kept {
		line := "Left " + kept.Path + " alone, because it has changed since."
		if kept.Backup != "" {
			line += " Its earlier content is in " + kept.Backup
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
