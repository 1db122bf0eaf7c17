//go:build cgo

package store

import (
	"errors"
	"fmt"

	"github.com/mattn/go-sqlite3"
)

var errDamaged error = sqlite3.Error{Code: sqlite3.ErrCorrupt}

func busy(err error) bool {
	cause, ok := errors.AsType[sqlite3.Error](err)
	return ok && cause.Code == sqlite3.ErrBusy
}

// Explain adds the cause and the next step to an error from the store at path.
func Explain(err error, path string) error {
	cause, ok := errors.AsType[sqlite3.Error](err)
	if !ok {
		return err
	}
	switch cause.Code {
	case sqlite3.ErrFull, sqlite3.ErrIoErr:
		return fmt.Errorf("the store %s cannot be written (%v): its disk is full or failing; free some space and try again", path, err)
	case sqlite3.ErrReadonly, sqlite3.ErrCantOpen, sqlite3.ErrPerm:
		return fmt.Errorf("the store %s is read-only (%v); make it and its directory writable, or set XDG_STATE_HOME", path, err)
	case sqlite3.ErrCorrupt, sqlite3.ErrNotADB:
		return fmt.Errorf("the store %s is damaged (%v) and was left as it is; move it aside with its -wal and -shm files, and running agents will join a new one", path, err)
	case sqlite3.ErrBusy, sqlite3.ErrLocked:
		return fmt.Errorf("another program has kept the store %s locked (%v); close it and try again", path, err)
	}
	return fmt.Errorf("store %s: %v", path, err)
}
