package e2e

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"amux/agents"
	"amux/board"
	"amux/e2e/rig"
)

// What a person, or their machine, does to amux's tmux server behind its back.

func TestAPaneThatIsBrokenOutStaysInItsTask(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team("bot:2")
	r.Tmux("break-pane", "-d", "-s", team[1].Pane)
	r.Amux("ka", team[0].Name)
	r.Amux("send", team[1].Name, "still there?")
	added := spa(r, "-a", "bot")[0]
	rig.Is(r, "the new agent's window", r.Format(added.Pane, "#{window_id}"), r.Format(team[1].Pane, "#{window_id}"))
}

func TestAPaneThatJoinsAnotherWindowStaysInItsTask(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	host := r.Team("bot")[0]
	moved := r.Spawn("spw", "blog", "-a", "bot")[0]
	r.Tmux("join-pane", "-d", "-s", moved.Pane, "-t", host.Pane)
	rig.Is(r, "gc", r.Amux("gc"), "nothing to remove")
	r.Fails("is running", "spw", "blog", "-a", "cat")
	r.Spawn("spg", "blog", "more", "-a", "cat")
	spa(r, "-a", "bot")
	r.Amux("kw", "shop", "--clean")
	r.Spawn("spw", "shop", "-a", "cat")
	r.Amux("kw", "shop", "--clean")
	r.Amux("send", moved.Name, "still there?")
	r.Whole(moved)
	r.Amux("kw", "blog", "--clean")
	rig.Is(r, "worktrees", r.Worktrees(), 0)
}

func TestASecondViewOfASessionLeavesItsGridInOrder(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Team("bot:4")
	r.Tmux("new-session", "-d", "-s", "another", "-t", "shop")
	spa(r, "-a", "bot")
	rig.Is(r, "the grid", picture(r), "r0c0 r0c1 r0c2 / r1c0 r1c1")
	r.Spawn("spg", "shop", "more", "-a", "cat")
}

func TestAServerWhoseSocketIsDeletedIsRegained(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	socket, running := r.Format(a.Pane, "#{socket_path}"), r.PaneProcess(a.Pane)
	r.Remove(socket)
	rig.Is(r, "what restore finds", restoreActions(r), "")
	r.Remove(socket)
	r.Amux("peek", a.Name)
	r.Remove(socket)
	r.Amux("send", a.Name, "the controller notices by itself")
	rig.Is(r, "its process", r.PaneProcess(a.Pane), running)
}

// tmux says that no server runs whenever it reaches none, so only the server's process can confirm that.
func TestAServerThatRunsIsNeverTakenForDown(t *testing.T) {
	t.Parallel()
	for name, mishap := range map[string]string{
		"deleted again once regained": `rm -f "$socket"`,
		"nothing listens":             `rm -f "$socket"; ln "$root/stale" "$socket"`,
		"hung up on":                  `echo server exited unexpectedly >&2; exit 1`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			a := r.Team("bot")[0]
			tmux, err := exec.LookPath("tmux")
			rig.Is(r, "finding tmux", err, nil)
			stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(r.Root, "stale")})
			rig.Is(r, "making a socket", err, nil)
			stale.SetUnlinkOnClose(false)
			rig.Is(r, "closing it", stale.Close(), nil)
			unlucky := r.WithPrograms("tmux", fmt.Sprintf(`root=%q socket=$3
if [ "$4" = list-panes ] && echo >>"$root/listings" && [ $(wc -l <"$root/listings") -le 3 ]; then %s; fi
exec %q "$@"`, r.Root, mishap, tmux))
			rig.Is(r, "what restore finds", restoreActions(unlucky), "")
			rig.Is(r, "it asked until it had an answer", len(r.Read(filepath.Join(r.Root, "listings"))) > 3, true)
			r.Amux("send", a.Name, "still there?")
		})
	}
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
	rig.Is(r, "stopping the client", syscall.Kill(client, syscall.SIGSTOP), nil)
	server := r.ServerProcess()
	r.Tmux("kill-server")
	r.Reach(a.Name, agents.Dead)
	rig.Is(r, "the server's process is there", server.Alive(), true)
}

func TestAServerThatOnlyTheAutopilotHoldsIsRegained(t *testing.T) {
	t.Parallel()
	r := piloted(t, "")
	r.Amux("board", "--auto", "--workflow", "mine")
	r.Remove(r.Tmux("display-message", "-p", "#{socket_path}"))
	r.Amux("card", "add", "A card")
	r.AwaitStep(1, board.Reviewed)
}
