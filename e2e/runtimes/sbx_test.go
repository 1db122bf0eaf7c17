//go:build runtimes

package runtimes

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/sandbox"
)

// only sets up a new machine for one runtime.
func only(t *testing.T, name string) *host {
	t.Parallel()
	for _, k := range kinds {
		if k.name == name {
			return setUp(rig.New(t), k)
		}
	}
	panic("no runtime " + name)
}

func (h *host) doctor() rig.Result { return h.Try(append([]string{"doctor"}, h.flags...)...) }

// followAdvice runs the command that a failing doctor prints.
func (h *host) followAdvice(want string) {
	h.T.Helper()
	h.Want(h.doctor(), 1, "`"+h.program+" "+want+"`")
	h.Fails(want, h.command("spw", "shop", "-a", "bot")...)
	h.runtime(want)
}

func TestSandboxDoctorsCommandsMakeItReady(t *testing.T) {
	h := only(t, sbx.name)
	h.Remove(h.Home + "/.sbx")
	h.flags = []string{"--runtime", sbx.name}
	h.followAdvice("policy init balanced")
	h.followAdvice("policy allow network localhost:47317")
	h.Want(h.doctor(), 0, "127.0.0.1:47317")
	h.lacks("amux's calls", h.calls(), "policy init", "policy allow", "create")
	a := h.bots(1)[0]
	h.Says(h.does(a, "amux ctx; cat "+sandbox.AddressFile), a.Name, "http://host.docker.internal:47317")
}

func TestSandboxPortIsOnLoopbackOnly(t *testing.T) {
	h := only(t, sbx.name)
	a := h.bots(1)[0]
	h.start("spg", "shop", "docs", "-a", "bot") // amux's own port is not a taken one
	var listening []string
	for line := range strings.Lines(h.Exec("", "ss", "--no-header", "--listening", "--tcp", "--numeric", "sport", fmt.Sprint(":", h.port)).Out) {
		listening = append(listening, strings.Fields(line)[3])
	}
	h.Is("listeners", strings.Join(listening, " "), sandbox.Loopback(h.port))

	h.runtime(fmt.Sprint("policy rm network --id @localhost:", h.port))
	h.Want(h.as(a, "amux ctx"), 1, "403")
}

func TestSandboxPortThatIsTaken(t *testing.T) {
	h := only(t, sbx.name)
	other, err := net.Listen("tcp4", sandbox.Loopback(h.port))
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close() //nolint:errcheck // the test is over
	h.Want(h.doctor(), 1, "--context-port")
	h.Fails("--context-port", h.command("spw", "shop", "-a", "bot")...)
	h.lacks("amux's calls", h.calls(), "create")
	h.Bare()
}

func TestSandboxPortPassesToAnotherServer(t *testing.T) {
	h := only(t, sbx.name)
	h.bots(1)
	defer h.Exec("", "tmux", "-L", "second", "kill-server")
	a := h.Spawn(h.command("-L", "second", "spw", "bank", "-a", rig.Remote)...)[0]
	h.Says(h.does(a, "amux ctx"), "bank")
	h.Amux("kw", "shop", "--clean")
	h.Eventually("the second server answers", func() bool { return h.as(a, "amux ctx").Code == 0 })
}

func TestSandboxFromALinkedWorktree(t *testing.T) {
	h := only(t, sbx.name)
	linked := h.Root + "/linked"
	h.Git("worktree", "add", "--quiet", "-b", "feature", linked)
	h.Commit(linked, "feature", "x\n")
	h.Commit(h.Dir, "only-on-main", "x\n")
	a := h.bots(1, "-p", linked)[0]
	h.Is("user, branch, files", h.does(a, "id -un; git branch --show-current; ls"), "agent\n"+a.Branch+"\nTODO.md\nfeature")

	// With the server gone the VM stops, and its remote with it.
	tip := h.commit(a, "cart")
	h.CrashServer()
	h.Eventually("the VM has stopped", func() bool { return strings.Contains(h.runtime("ls"), "stopped") })
	h.Want(h.Exec("", "git", "fetch", "sandbox-"+a.SandboxName), 128, "refused")
	h.Amux("kw", "shop", "--clean")
	h.Is("tip and remotes", h.Git("rev-parse", a.Branch)+h.Git("remote"), tip)
}

func TestSandboxIsNotShownTheStore(t *testing.T) {
	h := only(t, sbx.name)
	h.In(h.Home).Git("init", "--quiet")
	h.Commit(h.Home, ".profile", "")
	h.Fails("XDG_STATE_HOME", h.command("spw", "dots", "-a", "bot", "-p", h.Home)...)
	h.lacks("amux's calls", h.calls(), "create")
}

func TestSandboxIsNotGoneWhenItsListIsBroken(t *testing.T) {
	h := only(t, sbx.name)
	a := h.bots(1)[0]
	tip := h.commit(a, "cart")
	for _, answer := range []string{"{}", "Starting the daemon"} {
		mend := h.fault(`[ "$1" != ls ] || exec echo ` + answer)
		h.Fails("sbx daemon restart", "kw", "shop", "--clean", "--force")
		mend()
	}
	h.Reach(a.Name, agents.Idle)
	h.Amux("kw", "shop", "--clean")
	h.Is("tip", h.Git("rev-parse", a.Branch), tip)
}

func TestStandInsRefuseWhatIsNotDocumented(t *testing.T) {
	h := only(t, sbx.name)
	h.Git("worktree", "add", "--quiet", "../linked")
	defer h.Exec("", h.real, "rm", "-f", "ok")
	h.runtime("create --clone --name ok shell .")
	for line, want := range map[string]string{
		"sbx create --name a_b shell .": "invalid", "sbx create --name default shell .": "invalid", "sbx create --name ok shell .": "exists",
		"sbx create --name ab pi .": "unknown agent", "sbx create --clone --name ab shell ../linked": "linked worktree",
		"sbx create --branch b --name ab shell .": "unknown flag", "sbx exec -d ok true": "unknown shorthand", "sbx rm ok": "--force",
		"sbx cp TODO.md ok:relative": "absolute", "sbx start ok": "unknown command",
		"container run --name a x": "invalid", "container run --name ab -m 100M x": "200 MiB", "container run --name ab --network none x": "unknown flag",
		"container run --name ab -v home:/h x": "named volume", "container run --name ab -v /missing:/m x": "no such file",
		"container run --name ab --mount type=bind,source=TODO.md,target=/t x": "not a directory", "container system start": "kernel",
	} {
		words := strings.Fields(line)
		h.Want(h.Exec("", rig.Bin+"/"+words[0], words[1:]...), 1, want)
	}
}
