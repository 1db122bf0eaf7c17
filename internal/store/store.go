// Package store opens, migrates and transacts the SQLite database. Each package owns its own SQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/jmoiron/sqlx"

	"amux/internal/lock"
)

// Querier is the database or one of its transactions.
type Querier interface {
	Get(dest any, query string, args ...any) error
	Select(dest any, query string, args ...any) error
	Exec(query string, args ...any) (sql.Result, error)
	NamedExec(query string, arg any) (sql.Result, error)
}

// DB is an open store.
type DB struct {
	*sqlx.DB
	path string
	file os.FileInfo
}

// Open opens the store at path, creating and migrating it as needed.
func Open(ctx context.Context, path string) (*DB, error) {
	file, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		file, err = create(ctx, path)
	}
	if err != nil {
		return nil, fmt.Errorf("open the store: %w; make its directory writable, or set XDG_STATE_HOME", err)
	}
	// Immediate transactions wait for the write lock; a deferred one fails when it upgrades.
	conn, err := connect(path, fmt.Sprint("mode=rw&_txlock=immediate&_sync=NORMAL&_busy_timeout=", busyTimeout.Milliseconds()))
	if err != nil {
		return nil, err
	}
	db := &DB{DB: conn, path: path, file: file}
	if err := db.migrate(ctx); err != nil {
		_ = conn.Close()
		return nil, Explain(err, path)
	}
	return db, nil
}

func connect(path, options string) (*sqlx.DB, error) {
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: options}
	return sqlx.Open("sqlite3", dsn.String())
}

// create makes the file private before SQLite sees it; the WAL takes its mode.
func create(ctx context.Context, path string) (os.FileInfo, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	release, err := lock.Dir(ctx, filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer release()
	if file, err := os.Stat(path); err == nil {
		return file, nil
	}
	// SQLite would trust the index of a removed store for as long as any process has that open.
	_ = os.Remove(path + "-shm")
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Stat()
}

// Tx runs f in a write transaction, which it commits unless f fails.
func (db *DB) Tx(f func(tx Querier) error) error {
	tx, err := db.inTurn(db.Beginx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Replaced reports whether the path no longer leads to the file that was opened.
func (db *DB) Replaced() bool {
	now, err := os.Stat(db.path)
	return err != nil || !os.SameFile(now, db.file)
}

// One returns the first row of a query, or nil if there is none.
func One[T any](q Querier, query string, args ...any) (*T, error) {
	var row T
	if err := q.Get(&row, query, args...); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &row, nil
}

// All returns the rows of a query. The slice is never nil, so it prints as [] in JSON.
func All[T any](q Querier, query string, args ...any) ([]T, error) {
	rows := []T{}
	err := q.Select(&rows, query, args...)
	return rows, err
}

// Changed runs a statement and reports whether it touched a row.
func Changed(q Querier, query string, args ...any) (bool, error) {
	result, err := q.Exec(query, args...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}
