package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestOnlyALockFromACommandThatWasCutOffIsRemoved(t *testing.T) {
	t.Parallel()
	checkout, tree := configured(t, "true")
	lock := filepath.Join(string(checkout.Repo()), "packed-refs.lock")
	removes := func(age time.Duration) bool {
		must(t, errors.Join(os.WriteFile(lock, nil, 0o600), os.Chtimes(lock, time.Time{}, time.Now().Add(-age))))
		checkout.Repo().unlockPacked(t.Context())
		return os.Remove(lock) != nil
	}
	end := tree.markTaker(t.Context(), []string{"merge"})
	if removes(tableWait) {
		t.Error("it took the lock of a command that still runs")
	}
	if end(nil); removes(tableWait) {
		t.Error("it took a lock after a command that finished")
	}
	if tree.markTaker(t.Context(), []string{"log", "merge"})(context.Canceled); removes(tableWait) {
		t.Error("it took a lock after a command that takes none")
	}
	if tree.markTaker(t.Context(), []string{"-c", "a.b=c", "--literal-pathspecs", "merge"})(context.Canceled); removes(time.Hour) {
		t.Error("it took a lock from another time")
	}
	rewrite := strings.TrimSuffix(lock, "lock") + "new"
	if must(t, os.WriteFile(rewrite, nil, 0o600)); removes(tableWait) {
		t.Error("it took the lock of a git that is packing refs")
	}
	if must(t, os.Remove(rewrite)); !removes(tableWait) {
		t.Error("it left the lock of a command that was cut off")
	}
}
