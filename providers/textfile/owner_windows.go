package textfile

import (
	"io/fs"
	"os"
)

// keepOwner leaves a new file with the rights that it inherits from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
