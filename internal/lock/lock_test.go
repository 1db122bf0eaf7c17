package lock

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
)

func TestLockExcludesUntilItsLastHolderReleases(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	held := func(release Release, err error) Release {
		t.Helper()
		if release == nil || err != nil {
			t.Fatalf("no lock: %v", err)
		}
		return release
	}
	first, second := held(Shared(t.Context(), path)), held(Shared(t.Context(), path))
	first()
	first()
	if release, err := Try(path); release != nil || err != nil {
		t.Fatalf("took a held lock: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Exclusive(ctx, path); !errors.Is(err, context.Canceled) {
		t.Fatalf("a cancelled wait gave %v", err)
	}
	second()
	held(Exclusive(t.Context(), path))() // so the cancelled waiter has not kept it
}
