package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"path/filepath"

	"amux/internal/lock"
)

// A released migration is never edited: the file's position is the version it leads to.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (db *DB) migrate(ctx context.Context) error {
	steps, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	if version, err := db.version(len(steps)); err != nil || version == len(steps) {
		return err
	}
	// Switching to WAL ignores the busy timeout, so first users take turns outside SQLite.
	release, err := lock.Dir(ctx, filepath.Dir(db.path))
	if err != nil {
		return err
	}
	defer release()
	version, err := db.version(len(steps))
	if err != nil || version == len(steps) {
		return err
	}
	if _, err := db.Exec("PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return db.Tx(func(tx Querier) error {
		for i := version; i < len(steps); i++ {
			script, err := fs.ReadFile(migrations, "migrations/"+steps[i].Name())
			if err != nil {
				return err
			}
			if _, err := tx.Exec(fmt.Sprintf("%s\nPRAGMA user_version = %d", script, i+1)); err != nil {
				return fmt.Errorf("migrate to format %d: %w", i+1, err)
			}
		}
		return nil
	})
}

func (db *DB) version(newest int) (int, error) {
	var version int
	if err := db.Get(&version, "PRAGMA user_version"); err != nil {
		return 0, err
	}
	if version > newest || version < 0 {
		return 0, fmt.Errorf("the store %s has format %d, from a newer amux; this one reads up to %d and left it as it is, so upgrade amux", db.path, version, newest)
	}
	return version, nil
}
