package proc

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// pipeGrace bounds the wait for a finished child's pipes, which a daemon it started may hold for ever.
	pipeGrace = 500 * time.Millisecond
	// pipeSize is the most that a pipe holds.
	pipeSize = 1 << 20
)

// runWhole is cmd.Run that keeps all that the program wrote. When its WaitDelay ends, os/exec drops
// what it has not read yet, so on a loaded machine a full list could come back short or empty.
func runWhole(cmd *exec.Cmd) error {
	var copies errgroup.Group
	var ours, theirs []*os.File
	pipe := func(to io.Writer) (io.Writer, error) {
		if _, direct := to.(*os.File); direct {
			return to, nil
		}
		r, w, err := os.Pipe()
		if err == nil {
			ours, theirs = append(ours, r), append(theirs, w)
			copies.Go(func() error { return drain(to, r) })
		}
		return w, err
	}
	var err error
	shared := cmd.Stdout == cmd.Stderr
	if cmd.Stdout, err = pipe(cmd.Stdout); shared {
		cmd.Stderr = cmd.Stdout
	} else if err == nil {
		cmd.Stderr, err = pipe(cmd.Stderr)
	}
	if cmd.WaitDelay = pipeGrace; err == nil {
		err = cmd.Start()
	}
	for _, w := range theirs {
		_ = w.Close()
	}
	if err == nil {
		err = cmd.Wait()
	}
	if errors.Is(err, exec.ErrWaitDelay) { // only input was left
		err = nil
	}
	for _, r := range ours {
		_ = r.SetReadDeadline(time.Now().Add(pipeGrace)) // one that is done is closed
	}
	return cmp.Or(err, copies.Wait())
}

// drain copies a pipe to its end, or to its deadline and then what it still holds.
func drain(to io.Writer, pipe *os.File) error {
	defer pipe.Close()
	if _, err := io.Copy(to, pipe); !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	raw, err := pipe.SyscallConn()
	if err != nil {
		return err
	}
	rest, n := make([]byte, pipeSize), 0
	if err = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), rest) }); n > 0 { // it fails if the pipe is empty
		_, err = to.Write(rest[:n])
	}
	return err
}
