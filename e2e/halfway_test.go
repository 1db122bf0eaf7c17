package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"

	"amux/board"
	"amux/e2e/rig"
	"amux/messages"
)

// unreadable makes the queries that read a column fail, as a damaged page would, until the returned function is called.
func unreadable(r *rig.Rig, table, column string) (mend func()) {
	db := sqlx.MustOpen("sqlite3", filepath.Join(r.State, "context.db")+"?_busy_timeout=20000")
	r.T.Cleanup(func() { _ = db.Close() })
	rename := func(from, to string) { db.MustExec(fmt.Sprintf("ALTER TABLE %s RENAME %s TO %s", table, from, to)) }
	rename(column, "damaged")
	return func() { rename("damaged", column) }
}

func TestAFailedReadIsNoProofOfACommand(t *testing.T) {
	t.Parallel()
	r := flowing(t, "[[phase]]\nname = 'go'\nagent = 'bot -gate $BOT_LOG/gate'\ncommand = '/go'\n", "")
	r.Eventually("the command is typed", func() bool {
		sent := r.Messages()
		return len(sent) > 0 && len(r.Prompts(sent[0].To)) > 0
	})
	mend := unreadable(r, "events", "ts")
	logs, _ := filepath.Glob(filepath.Join(r.State, "run/*"))
	r.Eventually("the courier has failed", func() bool { return strings.Contains(r.Read(logs[0]+"/controller.log"), "message #1: ") })
	mend()
	r.Is("delivered", r.Messages()[0].Status == messages.Delivered, false)
}

func TestKwEndsNothingIfItCannotReadACard(t *testing.T) {
	t.Parallel()
	r, a := midBuild(t)
	running := r.PaneProcess(a.Pane)
	r.Amux("card", "move", "1", "review") // between phases, kw has to stop the card
	mend := unreadable(r, "cards", "body")
	r.Want(r.Try("kw", "repo"), 1, "damaged")
	mend()
	r.Is("the agent lives", running.Alive(), true)
	r.Amux("kw", "repo")
}

func TestAWorktreeThatCannotGetItsCopiesGetsNothingMore(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow("")
	// The branch has a file where the checkout now has a directory.
	r.Commit(r.Dir, "local", "")
	r.Remove(r.Dir + "/local")
	r.Write(r.Dir+"/local/key", "key\n")
	file := r.Workflow("mine", "copy = ['local']\nsetup = 'touch $BOT_LOG/set-up'\nskills = ['skills/tidy']\n"+buildPhase)
	r.Write(filepath.Dir(file)+"/skills/tidy/SKILL.md", "be tidy\n")
	r.Amux("card", "start", r.Amux("card", "add", "A card"), "--workflow", "mine")
	r.Says(r.AwaitStep(1, board.Stopped).Escalation, "local", "amux card start 1")
	skills, _ := filepath.Glob(filepath.Join(r.State, "skills/*"))
	r.Is("skills, setup, turns, worktrees", fmt.Sprint(skills, r.Exists(r.Root+"/set-up"), len(r.AllTurns()), r.Worktrees()), "[] false 0 0")

	r.Git("rm", "--quiet", "--cached", "local")
	r.Git("commit", "--quiet", "-m", "Make way")
	r.Amux("card", "start", "1")
	r.AwaitStep(1, board.Reviewed)
}
