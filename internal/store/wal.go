package store

import (
	"os"
	"time"
)

// walLimit is the size past which the write-ahead log is emptied. SQLite reuses it at 4 MB, unless readers never let it.
const walLimit = 16 << 20

func (db *DB) wal() (os.FileInfo, error) { return os.Stat(db.path + "-wal") }

// TrimWAL empties the write-ahead log if it has grown past its limit.
func (db *DB) TrimWAL() error {
	if info, err := db.wal(); err != nil || info.Size() <= walLimit {
		return nil
	}
	// Writers wait while this waits for readers, so it gives up soon and is tried again.
	// It has a connection of its own, since a pooled one would keep that timeout after a failure.
	conn, err := connect(db.path, "mode=rw&_busy_timeout=200")
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	_, err = conn.Exec(`PRAGMA wal_checkpoint(PASSIVE); PRAGMA wal_checkpoint(TRUNCATE)`)
	return err
}

// WrittenSince reports whether any process may have written to the store since a time. It costs one stat.
func (db *DB) WrittenSince(t time.Time) bool {
	const coarsest = 2 * time.Second // of file systems' clocks
	info, err := db.wal()
	return err != nil || info.ModTime().After(t.Add(-coarsest))
}
