package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"amux/agents"
	"amux/board"
	"amux/e2e/rig"
	"amux/internal/paths"
)

// tmux says that no server runs whenever it reaches none. These servers still run.

// wrapped returns the same machine with a tmux that first runs a script.
func wrapped(r *rig.Rig, script string) *rig.Rig {
	tmux, err := exec.LookPath("tmux")
	r.Is("finding tmux", err, nil)
	return r.WithPrograms("tmux", fmt.Sprintf("%s\nexec %q \"$@\"", script, tmux))
}

// deleting returns the same machine with a tmux that deletes the socket before a process's first call, and every third after.
func deleting(r *rig.Rig) *rig.Rig {
	return wrapped(r, fmt.Sprintf(`calls=%q.$PPID; echo >>"$calls"; [ $(($(wc -l <"$calls") %% 3)) != 1 ] || rm -f "$3"`, filepath.Join(r.Root, "calls")))
}

func TestTheControllerRegainsADeletedSocket(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	socket, running := r.Socket(), r.PaneProcess(a.Pane)
	r.Is("deleting its directory", os.RemoveAll(filepath.Dir(socket)), nil)
	r.Eventually("the socket is back", func() bool { return r.Exists(socket) })
	r.Remove(socket)
	r.Amux("send", a.Name, "still there?")
	r.Is("it runs on", running.Alive(), true)
}

func TestEveryCommandRegainsADeletedSocket(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	server := r.ServerProcess()
	unlucky := deleting(r)
	r.Is("what restore finds", restoreActions(unlucky), "")
	unlucky.Amux("spw", "blog", "-a", "cat")
	unlucky.Amux("ka", spa(unlucky, "-a", "cat")[0].Name)
	unlucky.Amux("peek", a.Name)
	r.Amux("send", a.Name, "still there?")
	r.Is("the server", r.ServerProcess(), server)
	r.Is("panes", len(strings.Fields(r.Tmux("list-panes", "-a", "-F", "#D"))), 2)
}

func TestAServerIsRegainedWithoutItsNote(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Team("bot")
	note := paths.State(r.State).Socket(r.Socket()).Server()
	unlucky := wrapped(r, fmt.Sprintf(`! mkdir %q 2>/dev/null || rm -f %q "$3"`, filepath.Join(r.Root, "once"), note))
	r.Is("what restore finds", restoreActions(unlucky), "")
}

func TestASecondServerThatAnswersAndEndsIsNotBelieved(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Team("bot")
	// The pid is that of a process that has ended, and it lists no pane.
	fooled := wrapped(r, fmt.Sprintf(`! mkdir %q 2>/dev/null || { echo $$; exit; }`, filepath.Join(r.Root, "once")))
	r.Is("what restore finds", restoreActions(fooled), "")
}

// Were the socket deleted between them, each would start its own.
func TestOneOfSeveralFirstSpawnsStartsTheServer(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	starts := filepath.Join(r.Root, "starts")
	slow := wrapped(r, `case $* in *start-server*) echo start >>`+starts+`; sleep 0.2; esac`)
	var spawns sync.WaitGroup
	results := make([]rig.Result, 4)
	for i := range results {
		spawns.Go(func() { results[i] = slow.Try("spw", fmt.Sprint("w", i), "-a", "cat") })
	}
	spawns.Wait()
	for _, res := range results {
		r.Want(res, 0)
	}
	r.Is("the calls that may start a server", r.Read(starts), "start\n")
}

func TestAttachStartsNoServer(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Team("bot")
	started := filepath.Join(r.Root, "started")
	r.Write(filepath.Join(r.Home, ".tmux.conf"), "run-shell 'touch "+started+"'\n")
	// Another socket stands for a deleted one, which the controller might bring back first.
	lost := wrapped(r, `case $* in *attach-session*) set -- $(echo "$@" | sed s/amux-root/none/); esac`)
	lost.Terminal(80, 24, "amux attach shop; echo it has ended; cat").Shows("it has ended")
	r.Is("a server read ~/.tmux.conf", r.Exists(started), false)
}

func TestASocketThatNobodyListensOnIsRegained(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(r.Root, "stale")})
	r.Is("making a socket", err, nil)
	stale.SetUnlinkOnClose(false)
	r.Is("closing it", stale.Close(), nil)
	r.Is("putting it in place", os.Rename(stale.Addr().String(), r.Socket()), nil)
	r.Is("what restore finds", restoreActions(r), "")
	r.Amux("send", a.Name, "still there?")
}

func TestAServerThatOnlyTheAutopilotHoldsIsRegained(t *testing.T) {
	t.Parallel()
	r := piloted(t, "")
	r.Amux("board", "--auto", "--workflow", "mine")
	server := r.ServerProcess()
	deleting(r).Amux("board", "--auto", "--workflow", "mine")
	r.Is("the server", r.ServerProcess(), server)
	r.Remove(r.Socket())
	r.Amux("card", "add", "A card")
	r.AwaitStep(1, board.Reviewed)
}

// tmux 3.6 does this to a client of 3.3.
func TestAServerThatHangsUpKeepsItsAgents(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	r.WithPrograms("tmux", "echo server exited unexpectedly >&2; exit 1").Fails("the tmux that started it", "restore")
	r.Amux("send", a.Name, "still there?")
}

func TestASecondServerOnTheSocketKillsNobody(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	other := filepath.Join(r.Root, "other")
	r.Want(r.Exec("", "tmux", "-S", other, "new-session", "-d", "cat"), 0)
	r.Is("taking the socket", os.Rename(other, r.Socket()), nil)
	const advice = "end the second with `tmux -L amux-root kill-server`"
	r.Fails(advice, "peek", a.Name)
	r.Is("how often restore says it", strings.Count(r.Fails(advice, "restore").Err, advice), 1)
	r.Amux("send", "--no-wait", a.Name, "held")
	r.Eventually("the reason for the wait", func() bool { return strings.Contains(r.Amux("messages"), "a second tmux server") })
	r.Says(r.Amux("monitor"), "a second tmux server")
	r.Tmux("set-option", "-s", "exit-empty", "off", ";", "kill-session")
	r.Fails(advice, "restore")
	r.Says(r.Try("doctor").Out, advice)
	r.CrashServer()
	r.Is("what restore finds", restoreActions(r), "")
	r.Amux("send", a.Name, "still there?")
	r.Is("what it got", strings.Join(r.Bodies(a), ", "), "held, still there?")
}

func TestAServerThatAClientKeepsFromExitingIsDown(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	r.Terminal(80, 24, "amux attach shop; :")
	var client int
	r.Eventually("a client is attached", func() bool {
		client, _ = strconv.Atoi(r.Tmux("list-clients", "-F", "#{client_pid}"))
		return client != 0
	})
	server, running := r.ServerProcess(), r.PaneProcess(a.Pane)
	r.Is("stopping the client", syscall.Kill(client, syscall.SIGSTOP), nil)
	r.Tmux("kill-server")
	r.Eventually("the agent is gone", func() bool { return !running.Alive() })
	r.Is("its state", r.Agent(a.Name).State, agents.Dead)
	r.Fails("waits for a stopped client", "spw", "blog", "-a", "cat")
	r.Is("resuming the client", syscall.Kill(client, syscall.SIGCONT), nil)
	r.Eventually("the server is gone", func() bool { return !server.Alive() })
	r.Is("what restore finds", restoreActions(r), "r0c0 rerun")
}
