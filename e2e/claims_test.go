package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"amux/e2e/rig"
	"amux/ops"
)

func TestClaimsNameTheirHolderAndEndWithTheCardOrAgent(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := r.Team("claude", "codex")
	ann, bob := team[0], team[1]
	r.Amux("card", "add", "Cart", "--paths", "cart/", "--to", ann.Name)
	r.Amux("card", "add", "Total", "--paths", "cart/total.go")
	r.Is("the claims before a pick", r.Amux("claim", "--json"), `{"claims":[],"overlaps":[]}`)
	r.Want(r.As(ann, `amux card pick && amux claim cart/own.go "$PWD/README.md"`), 0, "README.md, claimed by "+ann.Name)

	held := "cart/**, claimed by " + ann.Name + " for card #1"
	r.Want(r.As(bob, "amux claim docs/ '**/*.css'"), 1, "**/*.css overlaps "+held, "nothing was claimed")
	r.Want(r.As(bob, "amux claim --json cart/a.css"), 1, fmt.Sprintf(`"overlaps":[{"path":"cart/a.css","claim":{"path":"cart/**","holder":%q,"card":1}}]`, ann.Name))
	r.Want(r.As(bob, "amux ctx"), 0, held)
	r.Want(r.As(bob, "amux card pick"), 0, "#2 Total", "cart/total.go overlaps "+held)
	r.Want(r.As(bob, "amux claim ../up"), 1, "inside the repository")
	r.Want(r.As(bob, "amux claim --release README.md"), 0, "no such claim")
	r.Fails("only an agent", "claim", "a.go")
	paths := func() (list []string) {
		for _, c := range r.JSON[ops.ClaimResult]("claim").Claims {
			if c.Holder == ann.Name {
				list = append(list, c.Path)
			}
		}
		return list
	}
	for _, step := range [][2]string{
		{"true", "[README.md cart/own.go cart/**]"}, {"amux claim --release ./cart/own.go", "[README.md cart/**]"}, {"amux card edit 1 --paths a.go", "[README.md a.go]"},
		{"amux card done 1", "[README.md]"}, {"amux claim b.go && amux claim --release", "[]"}, {"amux claim c.go", "[c.go]"},
	} {
		r.Want(r.As(ann, step[0]), 0)
		r.Is("the claims after "+step[0], fmt.Sprint(paths()), step[1])
	}
	r.Amux("ka", ann.Name)
	r.Want(r.As(bob, "amux claim c.go"), 0)
	process := r.PaneProcess(bob.Pane)
	r.Crash(r.Controller())
	r.Crash(process)
	r.Is("the claims once both have ended", r.Amux("claim"), "")
}

func TestEditingAClaimedFileIsAnsweredThroughTheHook(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	// A hook is a child of the CLI itself, so this agent is a script that runs them.
	const edit = `printf '{"hook_event_name":"PostToolUse","tool_name":"Edit","tool_input":{"file_path":"%%s"}}' "%s" | amux event emit >>%s/replies` + "\n"
	script := "#!/bin/sh\namux event emit stop\nread go\namux claim mine.go\n"
	for _, file := range []string{"$PWD/mine.go", "$PWD/free.go", "/cart/a.go", "$PWD/cart/a.go"} {
		script += fmt.Sprintf(edit, file, r.Root)
	}
	r.Write(filepath.Join(r.Root, "editor"), script+"echo >"+r.Root+"/done\nexec "+rig.Sleeper)
	team := r.Team("bot", filepath.Join(r.Root, "editor"))
	r.Amux("card", "add", "Cart", "--paths", "cart")
	r.Amux("card", "pick", "--pane", team[0].Name)
	r.Tmux("send-keys", "-t", team[1].Pane, "Enter")
	r.AwaitFile(filepath.Join(r.Root, "done"))
	var reply struct {
		Output struct {
			Event   string `json:"hookEventName"`
			Context string `json:"additionalContext"`
		} `json:"hookSpecificOutput"`
	}
	if out := r.Read(filepath.Join(r.Root, "replies")); json.Unmarshal([]byte(out), &reply) != nil {
		t.Fatalf("want one reply, got %q", out)
	}
	r.Says(reply.Output.Event+" "+reply.Output.Context, "PostToolUse ", "cart/a.go", team[0].Name+" for card #1")
}

func TestAPreCommitHookKeepsOffClaimedFiles(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	r.Hook("pre-commit", "exec amux claim --check --staged")
	r.Commit(r.Dir, "sub/free é.go", "before any workspace\n")
	r.In(r.Home).Fails("no git checkout", "claim", "--check", "--staged")
	team := r.Team("claude:2")
	owner, other := team[0], team[1]
	r.Want(r.As(owner, "amux claim TODO.md && echo mine >>TODO.md && git commit -qam Mine"), 0)

	held := "TODO.md, claimed by " + owner.Name
	r.Want(r.As(other, "echo no >>TODO.md && amux claim --check --staged"), 0)
	r.Want(r.As(other, "cd sub && amux claim --check"), 1, held)
	r.Want(r.As(other, "amux claim --check ./TODO.md"), 1, held)
	r.Want(r.As(other, "cd sub && git commit -qam No"), 1, held)
	r.Want(r.As(other, "echo ok >>'sub/free é.go' && git commit -qm Free sub"), 0)
	r.Want(r.As(other, "git checkout -q TODO.md && git mv TODO.md DONE.md && git commit -qm Moved"), 1, held)

	commit := func(dir string) rig.Result {
		return r.In(dir).Exec("", "sh", "-c", "echo person >>TODO.md && git commit -qam Person")
	}
	r.Want(commit(r.Dir), 1, held)
	r.Want(commit(owner.Worktree), 0)
	link := filepath.Join(r.Root, "link")
	if err := os.Symlink(r.Dir, link); err != nil {
		t.Fatal(err)
	}
	r.Fails(held, "claim", "--check", link+"/TODO.md")
	r.Says(r.In(owner.Worktree).Amux("claim"), held)
	r.Amux("kw", "shop")
	r.Want(commit(r.Dir), 0)
	r.Is("the commits", strings.Count(r.Git("log", "--oneline"), "Person"), 1)
}
