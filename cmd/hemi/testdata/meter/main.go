// Meter runs a command, and prints its CPU time in microseconds and its peak memory in KiB.
// Linux counts a parent's memory in its child's peak, so the parent has to be this small.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
)

func main() {
	command := exec.Command(os.Args[1], os.Args[2:]...)
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		log.Fatal(err)
	}
	state := command.ProcessState
	fmt.Println((state.UserTime() + state.SystemTime()).Microseconds(), state.SysUsage().(*syscall.Rusage).Maxrss)
}
