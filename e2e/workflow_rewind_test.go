package e2e

import (
	"strings"
	"testing"

	"amux/board"
	"amux/e2e/rig"
	"amux/worktree"
)

// clashScript changes TODO.md once "go" is opened, and resolves a conflict in it.
const clashScript = `case $turn in
build) await go; echo mine >TODO.md ;;
mend) echo both >TODO.md; git add TODO.md ;;
esac`

// stallMerge holds, once, the merge that brings the file "other" into an agent's worktree.
const stallMerge = `test -e other -a ! -e $BOT_LOG/hook -a "$(git branch --show-current)" != amux/repo/card-1/integration || exit 0; echo $$ >$BOT_LOG/hook; exec ` + rig.Sleeper

// savedFor is the ref that a card's history names for what amux has saved.
func savedFor(r *rig.Rig, card int) string {
	r.T.Helper()
	history := r.History(card)
	r.Says(history, "refs/amux/saved/")
	return strings.Fields(history[strings.Index(history, "refs/amux/saved/"):])[0]
}

func TestEditsDuringAMergeThatIsCutOffAreSaved(t *testing.T) {
	t.Parallel()
	r := piloted(t, clashScript, "--workflow mine")
	r.Amux("card", "start", "1")
	r.AwaitTurns(1, "build")
	dir := r.Agent(r.AllTurns()[0].Agent).Worktree
	r.Commit(r.Dir, "TODO.md", "theirs\n")
	r.Commit(r.Dir, "other", "")
	r.Hook("post-index-change", stallMerge)
	r.Open("go")
	r.ProcessIn(r.Root + "/hook")
	// Before the kill, since the successor starts at once.
	r.Write(dir+"/card-1.txt", "by a person\n")
	r.Crash(r.Controller())
	branch := r.AwaitStep(1, board.Reviewed).Branch
	r.Is("what was saved", r.Git("show", savedFor(r, 1)+":card-1.txt"), "by a person")
	r.Is("the work", r.Git("show", branch+":card-1.txt"), "1")
	r.Is("the turns", r.Turns(1), "build mend")
}

func TestACutOffMergeOfOthersWorkIsNotCommittedAsTheAgents(t *testing.T) {
	t.Parallel()
	r := piloted(t, `case $turn in build) await go ;; mend) echo both >TODO.md; git add TODO.md ;; esac`, "--workflow mine")
	r.Amux("card", "start", "1")
	r.AwaitTurns(1, "build")
	integration := r.Git("for-each-ref", "--format=%(worktreepath)", "refs/heads/amux/repo/card-1/integration")
	r.Commit(integration, "TODO.md", "a teammate's\n")
	r.Commit(integration, "other", "")
	r.Commit(r.Dir, "TODO.md", "theirs\n")
	r.Hook("post-index-change", stallMerge)
	r.Open("go")
	r.ProcessIn(r.Root + "/hook")
	r.Crash(r.Controller())
	branch := r.AwaitStep(1, board.Reviewed).Branch
	r.Is("the commits of the phase", strings.Count(r.Git("log", "--format=%s", branch), "Card 1 (build)"), 1)
	r.Is("the file", r.Git("show", branch+":TODO.md"), "both")
}

func TestEditsToSharedFilesOutlastAMergeOfTheBase(t *testing.T) {
	t.Parallel()
	r := piloted(t, `[ $turn = rules ] && { mkdir notes; echo tabs | tee notes/kept >notes/merged; }
[ $turn$card = build2 ] && echo edited | tee notes/kept >notes/merged
[ $card = 2 ] && `+clashScript, "--workflow mine", "--workflow mine")
	r.Workflow("mine", "[[phase]]\nname = 'rules'\nprompt = 'Write rules'\nshare = ['notes/*']\nonce = true\n"+buildPhase)
	r.Amux("card", "start", "1")
	r.AwaitStep(1, board.Reviewed)
	r.Amux("card", "start", "2")
	r.AwaitTurns(2, "build")
	dir := r.Agent(r.AllTurns()[2].Agent).Worktree
	r.Commit(r.Dir, "TODO.md", "theirs\n")
	r.Commit(r.Dir, "notes/merged", "the base's\n")
	r.Open("go")
	r.AwaitStep(2, board.Reviewed)
	r.Is("the file that the base lacks", r.Read(dir+"/notes/kept"), "edited\n")
	r.Is("the file that it has", r.Read(dir+"/notes/merged"), "the base's\n")
	r.Is("what was saved", r.Git("show", savedFor(r, 2)+":notes/merged"), "edited")
}

func TestUndoingAMergeSavesAnIgnoredFileThatItRemoves(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Commit(r.Dir, "local.conf", "theirs\n")
	commit := r.Git("rev-parse", "HEAD")
	r.Git("reset", "--quiet", "--hard", "HEAD~")
	r.Commit(r.Dir, ".gitignore", "local.conf\n")
	r.Write(r.Dir+"/local.conf", "mine\n")
	ref, err := worktree.Dir(r.Dir).UndoMerge(t.Context(), commit, "test")
	r.Is("the error", err, nil)
	r.Is("what was saved", r.Git("show", ref+":local.conf"), "mine")
	r.Is("what is left", r.Git("status", "--short", "--ignored"), "")
}

func TestALockThatAKilledCommitLeavesIsRemoved(t *testing.T) {
	t.Parallel()
	r := piloted(t, "", "--workflow mine")
	r.Hook("pre-commit", `test -e $BOT_LOG/hook && exit; touch "$(git rev-parse --git-dir)/index.lock"; echo $$ >$BOT_LOG/hook; exec `+rig.Sleeper)
	r.Amux("card", "start", "1")
	r.ProcessIn(r.Root + "/hook")
	r.Crash(r.Controller())
	r.Is("the branch", filesOn(r, r.AwaitStep(1, board.Reviewed).Branch), "TODO.md card-1.txt")
	r.Is("the turns", r.Turns(1), "build")
}

func TestALockThatIsNotAmuxsStays(t *testing.T) {
	t.Parallel()
	r := flowing(t, "returns = 1\n"+buildPhase, `[ $turn = build ] && touch "$(git rev-parse --git-dir)/index.lock"`)
	r.Says(r.AwaitStep(1, board.Stopped).Escalation, "the commit failed 2 times", "index.lock")
}
