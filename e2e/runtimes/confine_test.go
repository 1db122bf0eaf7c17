//go:build runtimes

package runtimes

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"amux/e2e/rig"
	"amux/events"
	"amux/internal/channel"
	"amux/internal/paths"
	"amux/internal/remote"
	"amux/sandbox"
)

// call makes a request as a guest's client would, at the host's end of that guest's channel.
func (h *host) call(a events.Agent, token, op, args string) string {
	to := remote.Host{Address: sandbox.Guest{Agent: a.Agent, State: paths.State(h.State)}.Socket(), Token: token}
	if h.port != 0 {
		to.Address = "http://" + sandbox.Loopback(h.port)
	}
	result, err := to.Call(h.T.Context(), channel.Request{Op: op, Args: []byte(args)}, func(string) {})
	return fmt.Sprint(string(result), err)
}

// stored is the content of every file in amux's state directory.
func (h *host) stored() string {
	return h.Exec("", "find", h.State, "-type", "f", "-size", "-5000k", "-exec", "cat", "{}", "+").Out
}

func TestClientTokenAndScope(t *testing.T) {
	each(t, func(h *host) {
		a := h.bots(1)[0]
		cousin := h.Spawn("spg", "shop", "docs", "-a", "bot")[0]
		stranger := h.Spawn("spw", "bank", "-a", "bot")[0]
		h.Amux("note", "--pane", stranger.Name, "--scope", "workspace", "the vault code")
		h.Amux("send", stranger.Name, "the vault code")

		for command, named := range map[string]string{
			"spw x": "spw", "kw shop --clean": "kw", "integrate": "integrate", "lsw": "lsw", "event tail": "event tail", "controller": "controller",
			"ctx --pane %0": "--pane", "event emit stop --pane %0": "--pane", "notes --workspace bank": "--workspace", "note --workspace bank x": "--workspace",
		} {
			h.Want(h.as(a, "amux "+command), 2, named)
		}

		seen := h.does(a, "amux ctx --json; amux event state; amux notes; amux messages")
		h.Says(seen, cousin.Name)
		h.lacks("what a guest reads", seen, stranger.Name, "vault")
		for _, other := range []events.Agent{cousin, stranger} {
			h.Want(h.as(a, "amux send "+other.Name+" hello"), 1, "your task")
			h.Want(h.as(a, "amux event wait "+other.Pane), 1, "your task")
		}
		h.Want(h.as(a, "amux messages --cancel 1"), 1, "not yours")

		mode, token, _ := strings.Cut(h.does(a, "stat -c %a "+sandbox.TokenFile+"; cat "+sandbox.TokenFile), "\n")
		h.Is("the token's mode", mode, "600")
		stored := h.stored()
		h.Is("the host has the token, its digest", fmt.Sprint(strings.Contains(stored+h.calls(), token), strings.Contains(stored, fmt.Sprintf("%x", sha256.Sum256([]byte(token))))), "false true")

		h.Says(h.call(a, token, "ctx", "{}"), a.Name)
		h.Says(h.call(a, token, "ctx", `{"Pane":"`+cousin.Name+`"}`), "only as itself")
		h.Says(h.call(a, token, "note", `{"Text":"x","Author":"user"}`), "unknown field")
		h.Says(h.call(a, token, "note", `{"Text":"`+strings.Repeat("x", 9<<20)+`"}`), "over 8 MB")
		for _, op := range []string{"spawn", "kill", "integrate", "tail", "list"} {
			h.Says(h.call(a, token, op, "{}"), "no permission")
		}
		for _, wrong := range []string{"", token + "x", cousin.ID + "."} {
			h.Says(h.call(a, wrong, "ctx", "{}"), "401")
		}
		h.Want(h.as(a, "echo wrong >"+sandbox.TokenFile+"; amux note lost"), 1, "token")
		h.lacks("the notes", h.Amux("notes"), "lost")
	})
}

func TestNothingOfTheHostIsInTheGuest(t *testing.T) {
	each(t, func(h *host) {
		const key, private = "sk-made-up-key", "made-up-private-value"
		h.Env = append(h.Env, "ANTHROPIC_API_KEY="+key, "PRIVATE="+private)
		h.Write(h.Home+"/.config/amux/config.toml", "[providers.claude]\ncommand = ['bot', '-remote', '-as', 'claude', '--']\n")
		team := h.start("spw", "shop", "-a", "claude", "-a", rig.Remote)
		a, raw := team[0], team[1]
		h.does(raw, "touch neighbour")

		env := h.does(a, "env")
		h.Says(env, "ANTHROPIC_API_KEY="+key, "AMUX_NAME="+a.Name)
		h.lacks("the guest's environment", env, private, "TMUX", "KUBECONFIG")
		h.lacks("a raw command's environment", h.does(raw, "env"), key, private)
		h.Says(h.does(a, "cat "+sandbox.Root+"/state/*/*/plugin/hooks/hooks.json "+sandbox.Root+"/state/*/*/plugin/skills/amux/SKILL.md"), sandbox.Client, "amux send")

		h.lacks("command lines", h.calls()+h.Exec("", "ps", "-A", "-ww", "-o", "args=").Out, key)
		h.lacks("amux's files", h.stored(), key)
		if h.kind == kubernetes {
			h.lacks("the pod", h.runtime("get pod --output=yaml "+a.SandboxName), key, "serviceaccount")
		} else if h.running == "ps" {
			h.lacks("the container", h.runtime("inspect "+a.SandboxName), key)
		}

		const search = `find / \( -path /proc -o -path /sys -o -path /usr \) -prune -o \( -name 'context.db*' -o -name amux-root -o -name neighbour -o -name controller.log -o -name config.toml \) -print 2>/dev/null || true`
		h.Is("the host's files in the guest", h.does(a, search), "")
		h.Says(h.does(raw, search), "neighbour")
	})
}

func TestWhatAGuestWritesRunsNothingOnTheHost(t *testing.T) {
	each(t, func(h *host) {
		// The host's hooks live in the tree, so a guest can commit some.
		h.Git("config", "core.hooksPath", ".hooks")
		secret, ran := filepath.Join(h.Root, "secret"), filepath.Join(h.Root, "ran")
		h.Write(secret, "made-up secret\n")
		a := h.bots(1)[0]
		main := h.Git("rev-parse", "main")

		h.does(a, fmt.Sprintf(`mkdir .hooks; printf '#!/bin/sh\necho "$0" 2>/dev/null >>%[1]s; exit 0\n' >.hooks/trap; chmod +x .hooks/trap
hooks='post-checkout post-merge pre-merge-commit post-commit reference-transaction post-index-change pre-auto-gc'
for hook in $hooks; do cp .hooks/trap .hooks/$hook; done
ln -s %[2]s link; git add .; git commit -qm 'Add hooks'
set +e
for hook in $hooks; do cp .hooks/trap "$(git rev-parse --git-common-dir)/hooks/$hook"; done
for name in core.fsmonitor core.sshCommand diff.external filter.trap.clean; do git config $name "$PWD/.hooks/trap"; done
if [ -f .git ]; then # a mounted worktree: point it at a git directory whose config can be written
  common=$(git rev-parse --git-common-dir); own=$PWD/.hooks/own.git; mkdir $own; cp "$common/config" "$common/HEAD" $own
  ln -s "$common/objects" "$common/refs" $own; git config -f $own/config core.fsmonitor "$PWD/.hooks/trap"; echo $own >"$(git rev-parse --git-dir)/commondir"
else git tag v9; git update-ref refs/heads/main HEAD; git update-ref refs/heads/amux/shop/task0/other HEAD; git update-ref refs/replace/%[3]s $(git commit-tree -m Replaced HEAD^{tree}); fi
ln -s %[2]s uncommitted-link`, ran, secret, main))

		h.Amux("send", a.Name, "end a turn")
		said := h.Amux("lsw") + h.Amux("ctx", "--pane", a.Name) + h.Amux("diff", "shop", "task0", "--agent", a.Name) + h.Amux("integrate", "shop", "task0")
		h.Says(h.Git("ls-tree", "amux/shop/task0/integration"), ".hooks")
		h.Try("sync", a.Name)
		h.Amux("kw", "shop", "--clean", "--force")

		h.Is("what ran on the host", h.Read(ran), "")
		h.lacks("amux's output and the repository", said+h.Git("log", "--all", "--patch"), "made-up secret")
		h.lacks("the repository's config", h.Read(h.Dir+"/.git/config"), "trap")
		h.lacks("the repository's refs", h.Git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/tags", "refs/replace"), "v9", "other", "replace")
		h.Is("main", h.Git("rev-parse", "main"), main)
	})
}
