package filewrite

import (
	"io/fs"
	"os"
)

// keepOwner leaves a new file with the rights that it inherits from its folder.
func keepOwner(*os.File, fs.FileInfo) error { return nil }

func hasOtherNames(fs.FileInfo) bool { return false }
