//go:build unix

package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// watchdog waits on a pipe, the leash, that only this program holds open. The kernel
	// closes it even after kill -9, when no code of ours could clean up.
	watchdog = `read -r group || exit; read -r _; kill -s KILL -- "-$group"`
	// announcer names its group to the watchdog, lets go of the leash, and becomes the command.
	// This program could not do that for it: it may be killed as soon as the command has started.
	announcer = `echo $$ >&3; exec "$@" 3>&-`
)

func startGroup(cmd *exec.Cmd, confine Confiner) (kill func(), err error) {
	collar, leash, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	dog := exec.Command("/bin/sh", "-c", watchdog)
	dog.Stdin, dog.Dir, dog.Env, dog.SysProcAttr = collar, "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	// A system without a shell can still run commands, only unwatched.
	watched := dog.Start() == nil
	collar.Close()
	dismiss := func() {
		if watched {
			_ = dog.Process.Kill()
			_ = dog.Wait()
		}
		leash.Close()
	}

	announced := watched && announce(cmd, leash)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := confine.start(cmd); err != nil {
		dismiss()
		return nil, err
	}
	if watched && !announced {
		fmt.Fprintln(leash, cmd.Process.Pid)
	}
	return func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // fails if the group is already empty
		dismiss()
	}, nil
}

// announce puts the announcer in front of cmd. It does not where that would hide
// why the command cannot start, or lose a variable whose name a shell drops.
func announce(cmd *exec.Cmd, leash *os.File) bool {
	program := cmd.Path
	if !filepath.IsAbs(program) && cmd.Dir != "" {
		program = cmd.Dir + "/" + program
	}
	isOdd := func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !syntax.ValidName(name)
	}
	if _, err := exec.LookPath(program); err != nil || cmd.Err != nil || slices.ContainsFunc(cmd.Environ(), isOdd) {
		return false
	}
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", announcer, "sh", program}, cmd.Args[1:]...)
	// The leash is descriptor 3, which a command with more files leaves free.
	cmd.ExtraFiles = append([]*os.File{leash}, cmd.ExtraFiles[min(1, len(cmd.ExtraFiles)):]...)
	return true
}

func terminate(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
