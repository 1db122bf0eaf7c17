package proc

import (
	"context"
	"errors"
	"io"
	"os"
	"time"
)

// Talk runs a program for as long as talk works with its stdout and stdin. Then its stdin ends, which should end it.
func Talk(ctx context.Context, c Cmd, talk func(out io.ReadCloser, in io.WriteCloser) error) error {
	stdin, in, err := os.Pipe()
	if err != nil {
		return err
	}
	out, stdout, err := os.Pipe()
	if err != nil {
		return errors.Join(err, stdin.Close(), in.Close())
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		c.Stdin, c.Stdout = stdin, stdout
		_, err := Run(ctx, c)
		_, _ = stdin.Close(), stdout.Close()
		ended <- err
	}()
	err = talk(out, in)
	_, _ = in.Close(), out.Close()
	defer time.AfterFunc(termGrace, cancel).Stop()
	if runErr := <-ended; err != nil && ExitCode(runErr) > 0 {
		return errors.Join(err, runErr)
	}
	return err
}
