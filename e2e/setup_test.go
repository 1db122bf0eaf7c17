package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/ops"
	"amux/providers"
)

// examined has stand-ins for all the providers, so that the doctor runs none of the developer's own.
func examined(t *testing.T) *rig.Rig {
	t.Parallel()
	r := rig.New(t)
	var programs []string
	for _, p := range providers.All() {
		programs = append(programs, p.Name, "echo "+p.Tested)
	}
	return r.WithPrograms(programs...)
}

func diagnosis(r *rig.Rig) (all string) {
	for _, f := range r.JSON[[]ops.Finding]("doctor") {
		all += fmt.Sprintf("%s %s: %s\n", f.Level, f.Check, f.Detail)
	}
	return all
}

// everyFile lists all that is on the rig, with sizes and times.
func everyFile(r *rig.Rig) (all string) {
	_ = filepath.WalkDir(r.Root, func(path string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil {
			all += fmt.Sprintln(path, info.Size(), info.ModTime())
		}
		return nil
	})
	return all
}

func TestDoctorChangesNothing(t *testing.T) {
	r := examined(t)
	r.Eventually("git's housekeeping after the first commit is over", func() bool { return !r.Exists(r.Dir + "/.git/objects/maintenance.lock") })
	before := everyFile(r)
	r.Says(diagnosis(r), "ok tmux", "ok git", "ok store", "ok repository", "ok config", "ok claude", "ok codex", "unverified")
	r.Is("a new machine's files", everyFile(r), before)

	r.Team("bot")
	controller := r.Controller()
	r.Eventually("the doctor sees the controller", func() bool { return strings.Contains(diagnosis(r), "ok controller: running") })
	r.CrashServer()
	r.Eventually("nothing else runs", func() bool { return !controller.Alive() })
	r.Eventually("the doctor leaves the files of a crash as they are", func() bool {
		before = everyFile(r)
		r.Says(diagnosis(r), "run `amux restore`")
		return withoutSharedMemory(everyFile(r)) == withoutSharedMemory(before)
	})
}

// withoutSharedMemory leaves out the file in which SQLite's readers leave their marks.
func withoutSharedMemory(files string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(files, "\n"), func(line string) bool { return strings.Contains(line, "-shm ") }), "\n")
}

func TestDoctorSaysWhatToFix(t *testing.T) {
	r := examined(t)
	r.WithPrograms("claude", "echo 0.0.1", "codex", "exit 3", "copilot", "")
	r.Says(diagnosis(r.In(r.Home)), "warning repository", "git init", "warning claude: 0.0.1, and amux was tested with", "warning codex: it does not run", "warning copilot: launch only")
	r.Want(r.Try("doctor", "-p", "missing"), 1, "missing")

	path := r.Configure("acess = 1")
	r.Want(r.Try("doctor"), 1, path+":1")
	r.Remove(path)
	r.Write(filepath.Join(r.State, "context.db"), strings.Repeat("not a database", 1000))
	r.Want(r.Try("doctor"), 1, "context.db")
	r.Remove(r.State)
	r.Want(r.With("PATH=/nowhere").Try("doctor"), 1, "tmux", "git", "none is installed")
	r.Want(r.WithPrograms("tmux", "echo tmux 3.2a").Try("doctor"), 1, "3.2a is too old")
}

func TestDoctorFindsSilentHooks(t *testing.T) {
	r := examined(t)
	r.WithPrograms("claude", `[ "$1" != --version ] || exit; printf '────────\n❯\302\240\n────────\033[A\033[3G'; exec `+rig.Sleeper)
	a := r.Reach(r.Spawn("spw", "shop", "-a", "claude")[0].Name, agents.Idle)
	r.Says(diagnosis(r), "warning hooks: "+a.Name)
}

func TestCompletionOffersLiveNames(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Configure("profiles.reviewer.agent = 'claude'")
	a := r.Spawn("spw", "shop", "-a", rig.Sleeper)[0]
	b := r.Spawn("spg", "shop", "pay", "-a", rig.Sleeper)[0]
	c := r.Spawn("spw", "manual", "-a", rig.Sleeper)[0]
	offers := func(line string) string {
		var words []string
		for offer := range strings.Lines(r.Amux(append(strings.Fields("__complete "+line), "")...)) {
			if offer[0] != ':' {
				words = append(words, strings.Fields(offer)[0])
			}
		}
		return strings.Join(words, " ")
	}
	everyone := a.Name + " " + b.Name + " " + c.Name
	for line, want := range map[string]string{
		"attach": "shop manual", "kw": "shop manual", "spg": "shop manual", "kg shop": "task0 pay", "integrate manual": "task0",
		"send": everyone, "peek": everyone, "event wait": everyone, "ctx --pane": everyone, "notes --workspace": "shop manual",
		"spw": "", "spg shop": "", "send " + a.Name: "", "-L other attach": "", "spw x --access": "read-only edit full inherit",
	} {
		if got := offers(line); got != want {
			t.Errorf("amux %s offers %q, want %q", line, got, want)
		}
	}
	r.Says(offers("spw x -a"), "claude codex", "cursor", "reviewer")
	if _, err := exec.LookPath("fish"); err == nil {
		r.Says(r.Exec("", "fish", "-c", "amux completion fish | source; complete -C 'amux kg shop p'").Out, "pay")
	}
}

func TestHelpFitsAScreen(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Says(r.Amux("send", "--help"), "      --quiet          wake nobody")
	help := r.Amux("--help")
	r.Says(help, "Run agents:", "monitor", "completion", "amux spw shop")
	if lines := strings.Split(help, "\n"); len(lines) > 24 || slices.ContainsFunc(lines, func(l string) bool { return len([]rune(l)) > 80 }) {
		t.Errorf("the help is larger than 80 by 24:\n%s", help)
	}
	r.Says(r.Amux("help", "peek"), "LINES")
	typo := r.Try("help", "peak")
	r.Is("status of help for no command", typo.Code, 2)
	r.Says(typo.Err, "peek")
	r.Want(r.Try("help", "card", "nope"), 2, "nope")
}

func TestProgressShowsOnlyOnATerminalAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	gate := filepath.Join(r.Root, "gate")
	r.Hook("post-checkout", "until [ -e "+gate+" ]; do sleep 0.05; done")
	piped, _ := r.In(r.Dir).Background("spw", "piped", "-a", rig.Sleeper)
	term := r.Terminal(100, 24, "amux spw shop -a bot")
	term.Shows("making worktrees")
	if err := os.WriteFile(gate, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if left := term.Shows("shop/task0", "[exit 0]") + piped.Wait().Err; strings.Contains(left, "making worktrees") {
		t.Errorf("progress is left in:\n%s", left)
	}
}
