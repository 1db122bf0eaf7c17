// Package lock takes file locks, which the kernel releases when their holder is killed.
package lock

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Release gives a lock up. Calling it again does nothing.
type Release func()

// Exclusive waits for the lock at path, a file that it creates.
func Exclusive(ctx context.Context, path string) (Release, error) {
	l, err := file(path)
	if err != nil {
		return nil, err
	}
	return wait(ctx, l, l.Lock)
}

// Shared waits until nobody holds the lock at path exclusively.
func Shared(ctx context.Context, path string) (Release, error) {
	l, err := file(path)
	if err != nil {
		return nil, err
	}
	return wait(ctx, l, l.RLock)
}

// Dir waits for the lock on an existing directory, and leaves no trace in it.
func Dir(ctx context.Context, path string) (Release, error) {
	l := flock.New(path, flock.SetFlag(os.O_RDONLY))
	return wait(ctx, l, l.Lock)
}

// Try takes the lock at path if it is free. Release is nil if it is not.
func Try(path string) (Release, error) {
	l, err := file(path)
	if err != nil {
		return nil, err
	}
	if ok, err := l.TryLock(); !ok {
		return nil, err
	}
	return release(l), nil
}

func file(path string) (*flock.Flock, error) {
	return flock.New(path), os.MkdirAll(filepath.Dir(path), 0o700)
}

func release(l *flock.Flock) Release { return func() { _ = l.Close() } }

// wait blocks in the kernel, where a waiter wakes at once; the library's cancellable form polls.
func wait(ctx context.Context, l *flock.Flock, take func() error) (Release, error) {
	taken := make(chan error, 1)
	go func() { taken <- take() }()
	select {
	case err := <-taken:
		if err != nil {
			return nil, fmt.Errorf("lock %s: %w", l.Path(), err)
		}
		return release(l), nil
	case <-ctx.Done():
		go func() {
			if <-taken == nil {
				release(l)()
			}
		}()
		return nil, context.Cause(ctx)
	}
}
