package proc

import (
	"os"
	"os/exec"
	"syscall"

	"github.com/creack/pty"
)

// OnTerminal is a program that runs on a terminal of its own.
type OnTerminal struct {
	*os.File // the terminal's master side
	ID       ID
	TTY      string
	cmd      *exec.Cmd
}

// StartOnTerminal starts a program as the leader of a new session.
func StartOnTerminal(argv []string, dir string, rows, cols int) (*OnTerminal, error) {
	master, tty, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer tty.Close()
	t := &OnTerminal{File: master, TTY: tty.Name(), cmd: exec.Command(argv[0], argv[1:]...)}
	t.Resize(rows, cols)
	t.cmd.Dir, t.cmd.Stdin, t.cmd.Stdout, t.cmd.Stderr = dir, tty, tty, tty
	t.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := t.cmd.Start(); err != nil {
		return nil, err
	}
	t.ID = Identify(t.cmd.Process.Pid)
	return t, nil
}

// Resize sets the terminal's size.
func (t *OnTerminal) Resize(rows, cols int) {
	_ = pty.Setsize(t.File, &pty.Winsize{Rows: uint16(rows), Cols: uint16(cols)}) // fails only once it is closed
}

// Wait returns the program's exit status as a shell would give it.
func (t *OnTerminal) Wait() int {
	_ = t.cmd.Wait()
	if status, ok := t.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return t.cmd.ProcessState.ExitCode()
}
