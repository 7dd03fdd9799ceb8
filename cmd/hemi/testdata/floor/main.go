// Floor is the least that a program which links Glamour can cost.
package main

import (
	"fmt"

	_ "charm.land/glamour/v2"
)

func main() { fmt.Println("hemi's floor") }
