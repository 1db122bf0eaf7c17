package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"amux/e2e/rig"
)

// withReftable is a machine whose repository keeps its refs in a reftable.
func withReftable(t *testing.T) *rig.Rig {
	t.Parallel()
	r := rig.New(t)
	if res := r.Exec("", "git", "refs", "migrate", "--ref-format=reftable"); res.Code != 0 {
		t.Skip("a repository is migrated to a reftable by git 2.46 and later; this one says: " + res.Err)
	}
	return r
}

func TestIntegrateGoesOnAfterGitIsKilledInAReftable(t *testing.T) {
	t.Parallel()
	for _, ref := range []string{"ORIG_HEAD", integration} { // the worktree's own table is locked for one, and all branches' too for the other
		t.Run(filepath.Base(ref), func(t *testing.T) {
			r := withReftable(t)
			team, dir := committedTeam(r, 1)
			// As a power cut would, it leaves neither git nor amux a moment to tidy up.
			hook := r.Hook("reference-transaction", fmt.Sprintf(`[ $1 = prepared ] && grep -q %s || exit 0
amux=$(ps -o ppid= -p $PPID); kill -STOP $amux; kill -KILL $PPID $amux`, ref))
			r.Is("the exit code", r.Try(queueArgs()...).Code, -1)
			r.Remove(hook)
			r.Amux(queueArgs()...)
			mergedOnce(r, team, dir)
			r.Commit(r.Dir, "mine", "")
		})
	}
}

func TestAnotherGitsLockOnAReftableIsNamedAndKept(t *testing.T) {
	r := withReftable(t)
	team, dir := committedTeam(r, 1)
	lock := filepath.Join(r.Dir, ".git/reftable/tables.list.lock")
	r.Write(lock, "")
	r.Want(r.Try(queueArgs()...), 1, lock)
	r.Is("the lock", r.Exists(lock), true)
	r.Remove(lock)
	r.Amux(queueArgs()...)
	mergedOnce(r, team, dir)
}
