//go:build !linux

package filewrite

import (
	"errors"
	"io/fs"
)

// Swap is never possible here, where a file's access lists cannot be copied.
func Swap(string, []byte) error { return ErrNeedsOverwrite }

func createWhole(string, []byte, fs.FileMode) error { return errors.ErrUnsupported }
