package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"amux/board"
	"amux/e2e/rig"
	"amux/grid"
	"amux/messages"
)

func TestGCRemovesWhatEndedTasksLeftAndKeepsWork(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	running := r.Spawn("spw", "shop", "-a", "cat")[0]
	done := r.Spawn("spg", "shop", "done", "-a", "cat:2")
	dirty := r.Spawn("spg", "shop", "dirty", "-a", "cat:2")
	merged, unmerged := done[0], done[1]
	r.Commit(merged.Worktree, "cart.go", "merged\n")
	r.Commit(unmerged.Worktree, "other.go", "only here\n")
	r.Git("merge", "--quiet", merged.Branch)
	r.Write(filepath.Join(dirty[0].Worktree, "draft.txt"), "only here\n")
	r.Amux("kg", "shop", "done")
	r.Amux("kg", "shop", "dirty")

	branches := r.Branches()
	planned := r.JSON[[]grid.Leftover]("gc", "--dry-run")
	r.Says(r.Amux("gc", "--dry-run"), "would remove worktree "+merged.Worktree, "would remove branch "+merged.Branch, "kept worktree "+dirty[0].Worktree, "draft.txt", "--clean --force")
	r.Whole(done...)
	r.Is("branches are unchanged", slices.Equal(r.Branches(), branches), true)

	r.Is("it does what the dry run said", slices.Equal(r.JSON[[]grid.Leftover]("gc"), planned), true)
	r.Is("the clean worktrees", r.Exists(merged.Worktree) || r.Exists(unmerged.Worktree), false)
	r.Is("the merged branch", slices.Contains(r.Branches(), merged.Branch), false)
	r.Is("the unmerged commit", r.Git("show", unmerged.Branch+":other.go"), "only here")
	r.Is("the uncommitted file", r.Read(filepath.Join(dirty[0].Worktree, "draft.txt")), "only here\n")
	r.Whole(running, dirty[1])

	r.Remove(filepath.Join(dirty[0].Worktree, "draft.txt"))
	r.Says(r.Amux("gc", "shop"), "removed worktree "+dirty[0].Worktree)
	r.Is("a third run", r.Amux("gc"), "nothing to remove")
	r.Spawn("spg", "shop", "done", "-a", "cat")
}

func TestGCCopesWithAGuardedAndThenALostRepository(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Spawn("spw", "shop", "-a", "cat")[0]
	r.Amux("kw", "shop", "--clean")
	r.Git("config", "--global", "safe.bareRepository", "explicit")
	r.Says(r.Amux("gc"), a.Branch)
	r.Is("its branch", r.Git("branch", "--list", a.Branch), "")
	r.Remove(filepath.Join(r.Dir, ".git", "HEAD"))
	r.Amux("gc")
}

func TestGCLeavesARunningTaskOfTheSameNameAlone(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Spawn("spw", "shop", "-a", "cat")
	old := r.Spawn("spg", "shop", "docs", "-a", "cat")[0]
	r.Amux("kg", "shop", "docs")
	again := r.Spawn("spg", "shop", "docs", "-a", "bot")[0]
	r.Says(r.Amux("gc"), "removed worktree "+old.Worktree)
	r.Commit(again.Worktree, "guide.md", "text\n")
	r.Says(r.Amux("integrate", "shop", "docs"), "merged "+again.Name)
	r.Amux("send", "--no-wait", again.Name, "still there?")
	r.Outcome(1, messages.Delivered)
}

func TestGCKeepsTheTaskOfACardUntilItIsDone(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write(filepath.Join(r.Home, ".config/amux/workflows/one.toml"), "[[phase]]\nname = 'work'\nagent = 'bot'\nprompt = 'Work'\n")
	r.Amux("card", "start", r.Amux("card", "add", "Total the cart"), "--workflow", "one")
	r.Eventually("the card's task has ended", func() bool {
		left := r.JSON[[]grid.Leftover]("gc")
		return len(left) == 1 && left[0].Kept != ""
	})
	r.Says(r.Amux("gc"), "card #1 is not done")
	r.Amux("card", "done", "1")
	r.Says(r.Amux("gc"), "removed worktree")
	r.Is("worktrees", r.Worktrees(), 0)
}

func TestOldEventsLogsAndLaunchFilesArePruned(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	db := sqlx.MustOpen("sqlite3", filepath.Join(r.State, "context.db")+"?_busy_timeout=20000")
	t.Cleanup(func() { _ = db.Close() })
	long := time.Now().AddDate(0, -2, 0)
	db.MustExec(`UPDATE events SET ts = ?`, long.UnixMilli())
	r.Is("a small log, however old", r.Amux("gc"), "nothing to remove")

	db.MustExec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 103000)
		INSERT INTO events (ts, agent_id, pane, kind, state, detail) SELECT ?, ?, '', 'info', 'idle', '' FROM n`, long.UnixMilli(), a.ID)
	stray, recent := filepath.Join(r.State, "agents/0123/settings.json"), filepath.Join(r.State, "agents/4567/settings.json")
	log := func(n int) string { return filepath.Join(r.State, fmt.Sprintf("logs/task/%03d-check.log", n)) }
	for n := range 102 {
		r.Write(log(n), "output")
	}
	r.Write(stray, "{}")
	r.Write(recent, "{}")
	for _, path := range []string{filepath.Dir(stray), log(50)} {
		if err := os.Chtimes(path, long, long); err != nil {
			t.Fatal(err)
		}
	}
	r.Amux("gc")
	var kept int
	if err := db.Get(&kept, `SELECT count(*) FROM events`); err != nil || kept != 100_000 {
		t.Errorf("kept %d events: %v", kept, err)
	}
	for path, want := range map[string]bool{stray: false, recent: true, log(1): false, log(2): true, log(50): false, log(101): true} {
		r.Is(path, r.Exists(path), want)
	}
	r.Amux("send", a.Name, "still there?")
}

func TestSixtyFourAgentsFiringHooksLoseNoEvent(t *testing.T) {
	t.Parallel()
	rig.New(t).Storm(64, 6)
}

func TestWhatTheStoreHoldsOfACleanedTaskIsPruned(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow("")
	r.Write(filepath.Dir(r.Workflow("mine", "skills = ['tidy']\n"+buildPhase))+"/tidy/SKILL.md", "be tidy\n")
	r.Amux("card", "start", r.Amux("card", "add", "A card"), "--workflow", "mine")
	r.AwaitStep(1, board.Reviewed)
	r.AwaitNoServer()
	db := sqlx.MustOpen("sqlite3", filepath.Join(r.State, "context.db")+"?_busy_timeout=20000")
	t.Cleanup(func() { _ = db.Close() })
	db.MustExec(`INSERT INTO transcripts (agent_id, path) SELECT id, 'x' FROM agents;
		INSERT OR IGNORE INTO standings SELECT id, '', '', 0, 0, '' FROM agents; INSERT INTO forecasts SELECT id, 'a', 'b', '', '' FROM tasks`)
	held := func() (kinds string) {
		r.Amux("gc")
		r.Is("the query", db.Get(&kinds, `SELECT EXISTS (SELECT 1 FROM texts) || EXISTS (SELECT 1 FROM transcripts) || EXISTS (SELECT 1 FROM standings)
			|| EXISTS (SELECT 1 FROM forecasts) || EXISTS (SELECT 1 FROM runs WHERE definition LIKE '%be tidy%')`), nil)
		return kinds
	}
	r.Is("while the card is in review", held(), "11111")
	r.Amux("card", "done", "1")
	r.Is("once it is done", held(), "00000")

	r.Fails("amux card start 1", "card", "move", "1", "build")
	r.Amux("card", "drop", "1")
	r.Amux("card", "start", "1")
	r.AwaitTurns(1, "build build")
}
