package textfile

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace writes the file at path so that a reader, or a crash, finds all of
// the old or all of the new. A file keeps its mode and, where it may, its
// owner. A new one gets mode, less the umask. A link at path is itself replaced.
func Replace(path string, data []byte, mode fs.FileMode) error {
	old, err := os.Stat(path)
	if err == nil {
		mode = 0o600 // nobody else sees the content before it has the old mode
	}
	temp, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".hemi-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err == nil && old != nil {
		keepOwner(temp, old)
		err = temp.Chmod(old.Mode())
	}
	if err := cmp.Or(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
