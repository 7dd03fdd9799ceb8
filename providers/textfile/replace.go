package textfile

import (
	"io/fs"

	"github.com/hemi/hemi/providers/internal/host/filewrite"
)

// Replace writes the file at path so that a reader, or a crash, finds all of the old or all of
// the new. Only a file with hard links is written in place, so that they stay. A file keeps its mode
// and, where it may, its owner and attributes. A new one gets mode, less the umask. A symbolic link at
// path is itself replaced.
func Replace(path string, data []byte, mode fs.FileMode) error {
	return filewrite.Replace(path, data, mode)
}
