//go:build unix

package process

import (
	"os/exec"
	"strconv"
	"syscall"
)

// watchdog waits on a pipe that only this program holds open. The kernel closes
// it even after kill -9, when no code of ours could clean up.
const watchdog = `read -r group || exit; read -r _; kill -s KILL -- "-$group"`

func startGroup(cmd *exec.Cmd) (kill func(), err error) {
	dog := exec.Command("/bin/sh", "-c", watchdog)
	dog.Dir, dog.Env, dog.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	leash, err := dog.StdinPipe()
	if err != nil {
		return nil, err
	}
	// A system without a shell can still run commands, only unwatched.
	watched := dog.Start() == nil
	dismiss := func() {
		if watched {
			_ = dog.Process.Kill()
			_ = dog.Wait()
		}
	}

	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	if err := cmd.Start(); err != nil {
		dismiss()
		return nil, err
	}
	_, _ = leash.Write([]byte(strconv.Itoa(cmd.Process.Pid) + "\n"))
	return func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // fails if the group is already empty
		dismiss()
	}, nil
}

func terminate(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
