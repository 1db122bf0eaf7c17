//go:build runtimes

package runtimes

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"amux/agents"
	"amux/messages"
	"amux/ops"
)

func TestStateMessagesAndNotes(t *testing.T) {
	each(t, func(h *host) {
		team := h.bots(2, "--prompt", "first things first")
		a, b := team[0], team[1]
		h.shows(a, "first things first")
		h.shows(b, "first things first")

		self := h.decode[ops.ContextResult](h.does(a, "amux ctx --json")).Self
		h.Is("ctx", fmt.Sprint(self.Name, self.Runtime, self.RuntimeStatus, self.SandboxName, self.SandboxID != ""),
			fmt.Sprint(a.Name, h.name, "running", a.SandboxName, true))
		h.Says(h.does(a, "amux ctx; git status -sb; cat TODO.md"), "runtime: "+h.name, b.Name, "## "+a.Branch, "- cart")

		long := strings.Repeat(`漢字 "$x" \ `, 2000) + "end"
		h.Amux("send", a.Name, long)
		h.Is("the long message is whole", strings.HasSuffix(h.prompts(a)[1], long), true)

		h.Amux("send", b.Name, "SH: until [ -e /tmp/go ]; do sleep 0.05; done")
		h.Reach(b.Name, agents.Busy)
		h.Says(h.does(a, "amux event state"), "busy")
		h.Want(h.as(a, "amux event wait --timeout 0.1 "+b.Name), 1)
		h.does(a, "amux send --no-wait "+b.Name+" queued")
		h.does(b, "touch /tmp/go")
		h.Says(h.does(a, "amux send @r0c1 hello; amux event wait "+b.Name), "idle")
		h.does(b, "amux send "+a.Name+" hello yourself")
		h.Says(strings.Join(h.prompts(b)[2:], "|"), a.Name, "queued|", "hello")
		h.Says(h.prompts(a)[2], b.Name, "hello yourself")
		for _, m := range h.decode[[]messages.Message](h.does(a, "amux messages --json")) {
			h.Is("status", m.Status, messages.Delivered)
		}

		h.does(a, "amux note 'prices are cents'; amux note --scope agent 'mine alone'")
		h.Amux("note", "from the user")
		h.Says(h.Amux("notes"), "prices are cents", "mine alone", a.Name)
		notes := h.does(b, "amux notes")
		h.Says(notes, "prices are cents", "from the user")
		h.lacks("another agent's notes", notes, "mine alone")

		h.does(a, "amux event emit notify --detail 'which one?'")
		h.Is("detail", h.Reach(a.Name, agents.NeedsInput).Detail, "which one?")
		h.inside(b, "", "kill -TERM $(ps -C bot -o pid=)")
		h.Says(h.Reach(b.Name, agents.Dead).Detail, "143")
	})
}

func TestCapsAndOutOfMemory(t *testing.T) {
	each(t, func(h *host) {
		const caps = "cd /sys/fs/cgroup; echo $(( $(cat cpu*/cpu.cfs_quota_us | head -n 1) / 1000 ))% $(( $(cat memory/memory.limit_in_bytes) >> 20 ))"
		h.Is("the defaults", h.does(h.bots(1)[0], caps), "200% 4096")

		a := h.Spawn(h.command("spg", "shop", "hungry", "--cpus", "1", "--memory", "512m", "-a", "("+caps+"); read go; exec tail /dev/zero")...)[0]
		h.shows(a, "100% 512")
		h.Tmux("send-keys", "-t", a.Pane, "Enter")
		h.Says(h.Reach(a.Name, agents.Dead).Detail, "out of memory", "--memory")
		h.Is("the checkout", h.Git("status", "--short"), "")
	})
}

func TestDoctorChangesNothingAndNamesTheFix(t *testing.T) {
	each(t, func(h *host) {
		doctor := append([]string{"doctor", "-p", h.Dir}, h.flags...)
		h.Want(h.Try(doctor...), 0, "guest client")
		for call := range strings.Lines(h.calls()) {
			h.lacks("doctor's calls", " "+strings.Split(call, "can-i")[0], " run ", " create ", " start ", " init ", " allow ", " pull ", " exec ")
		}
		h.Is("a store was made", h.Exists(filepath.Join(h.State, "context.db")), false)

		mend := h.fault("echo the service is down >&2; exit 1")
		defer mend()
		h.Want(h.Try(doctor...), 1, "the service is down", "`")
		h.Fails("the service is down", h.command("spw", "shop", "-a", "bot")...)
		h.Bare()
	})
}

func TestKeysAndSizeReachTheAgent(t *testing.T) {
	each(t, func(h *host) {
		a := h.Spawn(h.command("spw", "shop", "-a", `stty raw -echo; while echo "size $(stty size)"; do head -c 1 | od -An -tx1; done`)...)[0]
		h.shows(a, "size "+h.Format(a.Pane, "#{pane_height} #{pane_width}"))
		// Podman's own keys for detaching, and those that a terminal turns into signals.
		for key, code := range map[string]string{"C-p": " 10", "C-q": " 11", "C-c": " 03", "C-z": " 1a"} {
			h.Tmux("send-keys", "-t", a.Pane, key)
			h.shows(a, code)
		}
		h.Tmux("resize-window", "-t", a.Pane, "-x", "151", "-y", "44")
		h.Eventually("the agent has the new size", func() bool {
			h.Tmux("send-keys", "-t", a.Pane, "x")
			return strings.Contains(strings.ReplaceAll(h.Screen(a.Pane), "\n", ""), " 151")
		})
	})
}
