package store

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// The log's time stands for other writers, which a test could not make win every time.
func TestAWriterWaitsForAsLongAsOthersGetThrough(t *testing.T) {
	defer func(usual time.Duration) { busyTimeout = usual }(busyTimeout)
	busyTimeout = 10 * time.Millisecond
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db := opened(t, filepath.Join(t.TempDir(), "store"))
	_, err := db.Exec(`CREATE TABLE turns (n)`)
	must(err)
	insert := func(q Querier) error { _, err := q.Exec(`INSERT INTO turns VALUES (1)`); return err }
	for name, write := range map[string]func() error{
		"a transaction": func() error { return db.Tx(insert) },
		"a statement":   func() error { return insert(db) },
	} {
		holder, err := db.Beginx()
		must(err)
		must(os.Chtimes(db.path+"-wal", time.Time{}, time.Now().Add(-time.Hour)))
		if err := write(); !busy(err) {
			t.Errorf("%s behind a holder that is stuck: %v", name, err)
		}
		must(os.Chtimes(db.path+"-wal", time.Time{}, time.Now().Add(time.Hour)))
		time.AfterFunc(20*busyTimeout, func() { _ = holder.Rollback() })
		if err := write(); err != nil {
			t.Errorf("%s among others that get through: %v", name, err)
		}
	}
	var written int
	if must(db.Get(&written, `SELECT count(*) FROM turns`)); written != 2 {
		t.Errorf("%d rows were written, want 2", written)
	}
}
