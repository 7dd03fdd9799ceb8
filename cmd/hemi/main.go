// Command hemi is a terminal chat client whose every action passes a gate that you can read.
package main

import (
	"os"

	"github.com/hemi/hemi/cmd"
)

func main() { os.Exit(cmd.Main()) }
