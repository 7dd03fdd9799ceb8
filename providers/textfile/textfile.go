// Package textfile reads a user's text however it was saved. Whatever went in,
// what comes out is valid UTF-8 with no byte order mark and "\n" for line ends.
//
// It knows UTF-8, UTF-16 with or without a byte order mark, and UTF-32 with
// one. A byte that is not valid UTF-8 is read as Windows-1252, which is what
// older Windows editors and spreadsheets write.
//
// [Replace] writes a file back without risk to what it held.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

var (
	// ErrTooLarge is wrapped by the error for input over its limit.
	ErrTooLarge = errors.New("too large")
	// ErrNotText is wrapped by the error for input that holds a zero character.
	ErrNotText = errors.New("not text: it holds binary data")
)

// Read returns the text of the file at path, which may be a pipe. It refuses a
// file of more than limit bytes. Errors name the path.
func Read(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()

	text, err := ReadAll(file, limit)
	if _, named := errors.AsType[*fs.PathError](err); err != nil && !named {
		return "", fmt.Errorf("%s is %w", path, err)
	}
	return text, err
}

// ReadAll returns the text of r. It stops with [ErrTooLarge] after limit bytes.
func ReadAll(r io.Reader, limit int64) (string, error) {
	counted := &io.LimitedReader{R: r, N: limit + 1}
	text, err := io.ReadAll(NewReader(counted))
	switch {
	case err != nil:
		return "", err
	case counted.N == 0:
		return "", fmt.Errorf("%w: the limit is %s", ErrTooLarge, size(limit))
	}
	return string(text), nil
}

func size(bytes int64) string {
	switch {
	case bytes >= 1<<20 && bytes%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", bytes>>20)
	case bytes >= 1<<10 && bytes%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d bytes", bytes)
}
