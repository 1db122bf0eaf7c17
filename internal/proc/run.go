// Package proc starts, inspects and ends processes. Nothing else imports os/exec.
package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Cmd describes one run of a program.
type Cmd struct {
	Name   string
	Args   []string
	Dir    string
	Env    []string // nil inherits
	Stdin  io.Reader
	Stdout io.Writer // nil collects it for Run's result
	Stderr io.Writer // nil collects it for the error
	// Finish is for a brief program that must not be cut short: not by the context, the terminal or this process's death.
	Finish bool
}

// ExitError is a program that ran and failed.
type ExitError struct {
	Name   string
	Code   int // -1 after a signal
	Stderr string
}

func (e *ExitError) Error() string {
	return e.Name + ": " + cmp.Or(e.Stderr, fmt.Sprintf("exit status %d", e.Code))
}

// ExitCode is the status of the failed program behind err, or -1.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*ExitError](err); ok {
		return exit.Code
	}
	return -1
}

// Run waits for the program and returns its output, also when it fails.
// When ctx ends, so do the program and its descendants.
func Run(ctx context.Context, c Cmd) (string, error) {
	var stdout output
	var stderr Tail
	tie := dieWithParent()
	if c.Finish {
		ctx, tie = context.WithoutCancel(ctx), &syscall.SysProcAttr{Setsid: true}
	}
	cmd := exec.CommandContext(ctx, c.Name, c.Args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.SysProcAttr = c.Dir, c.Env, c.Stdin, tie
	cmd.Stdout = cmp.Or[io.Writer](c.Stdout, &stdout)
	cmd.Stderr = cmp.Or[io.Writer](c.Stderr, &stderr)
	cmd.Cancel = func() error { return End([]ID{Identify(cmd.Process.Pid)}, nil) }

	err := runWhole(cmd)
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case stdout.over:
		return "", fmt.Errorf("%s printed over %d MB, which is more than amux reads; run it yourself to see why", c.Name, outputLimit>>20)
	case err == nil:
	case ctx.Err() != nil:
		err = fmt.Errorf("%s: %w", c.Name, context.Cause(ctx))
	case exited:
		if !exit.Exited() {
			stderr = append(stderr, exit.String()...) // the signal may be all there is to say
		}
		err = &ExitError{Name: c.Name, Code: exit.ExitCode(), Stderr: strings.TrimSpace(string(stderr))}
	case errors.Is(err, exec.ErrNotFound):
		err = notInstalled(c.Name)
	}
	return strings.Join(stdout.parts, ""), err
}

// Quiet is Run for a program whose output and status nobody wants, killed after limit.
// It spares a hook the pipes, threads and probing that os/exec sets up.
func Quiet(c Cmd, limit time.Duration) error {
	path, err := Find(c.Name)
	if err != nil {
		return err
	}
	null, err := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	fd := uintptr(null)
	pid, err := syscall.ForkExec(path, append([]string{c.Name}, c.Args...), &syscall.ProcAttr{Env: c.Env, Files: []uintptr{fd, fd, fd}})
	if _ = syscall.Close(null); err != nil {
		return err
	}
	defer time.AfterFunc(limit, func() { _ = syscall.Kill(pid, syscall.SIGKILL) }).Stop()
	for {
		if _, err := syscall.Wait4(pid, nil, 0, nil); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// Find returns the path of a program on PATH.
func Find(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", notInstalled(name)
	}
	return path, nil
}

// Installed fails unless a process with that environment would find a program.
func Installed(name string, env []string) error {
	for dir := range strings.SplitSeq(Getenv(env, "PATH"), ":") {
		if strings.Contains(name, "/") {
			dir = ""
		}
		if _, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return nil
		}
	}
	return notInstalled(name)
}

// Replace turns this process into another program. It returns only on failure.
func Replace(argv, env []string) error {
	path, err := Find(argv[0])
	if err != nil {
		return err
	}
	return fmt.Errorf("run %s: %w", path, syscall.Exec(path, argv, env))
}

func notInstalled(name string) error {
	return fmt.Errorf("%s is not on PATH; install it and try again", name)
}
