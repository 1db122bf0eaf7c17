package store

import (
	"database/sql"
	"time"
)

// busyTimeout is how long a writer waits for a lock under which nothing is written.
var busyTimeout = 20 * time.Second

// inTurn repeats a write that found the store locked, for as long as other writers get through.
// SQLite's waiters poll and form no queue, so on a loaded machine one can lose every time.
func (db *DB) inTurn[T any](write func() (T, error)) (T, error) {
	for {
		result, err := write()
		if !busy(err) {
			return result, err
		}
		if wal, statErr := db.wal(); statErr != nil || time.Since(wal.ModTime()) > busyTimeout/2 {
			return result, err
		}
	}
}

// Exec runs one statement as its own transaction.
func (db *DB) Exec(query string, args ...any) (sql.Result, error) {
	return db.inTurn(func() (sql.Result, error) { return db.DB.Exec(query, args...) })
}

// NamedExec is Exec with a struct's fields as the arguments.
func (db *DB) NamedExec(query string, arg any) (sql.Result, error) {
	return db.inTurn(func() (sql.Result, error) { return db.DB.NamedExec(query, arg) })
}
