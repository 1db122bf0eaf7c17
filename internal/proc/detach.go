package proc

import (
	"os/exec"
	"syscall"
)

// Detach starts a program that outlives this process and its terminal, and is no descendant of either.
func Detach(argv, env []string) error {
	cmd := exec.Command("/bin/sh", append([]string{"-c", `"$@" &`, "sh"}, argv...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", env, &syscall.SysProcAttr{Setsid: true}
	return cmd.Run()
}
