//go:build !unix

package lineinput

import "context"

// readBurst finds none on a Windows console, so each pasted line is a message there.
func readBurst(context.Context, uintptr, int) string { return "" }
