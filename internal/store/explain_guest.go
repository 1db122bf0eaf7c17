//go:build !cgo

package store

import "errors"

// The client for guests is built without SQLite, and opens no store.

var errDamaged = errors.ErrUnsupported

// Explain returns err.
func Explain(err error, _ string) error { return err }

func busy(error) bool { return false }
