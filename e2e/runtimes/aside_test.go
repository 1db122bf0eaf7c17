//go:build runtimes

package runtimes

import (
	"fmt"
	"testing"

	"amux/agents"
)

func TestWorkBesideTheBranchIsNotLost(t *testing.T) {
	for name, script := range map[string]string{
		"on the integration branch": "git checkout -q " + integration + "; echo precious >f; git add f; git commit -qm f",
		"in a stash":                "echo precious >TODO.md; git stash -q; echo x >TODO.md; git stash -q",
		"under a tag":               "git switch -qd; echo precious >f; git add f; git commit -qm f; git tag v1; git switch -q -",
		"under an annotated tag":    "git switch -qd; echo precious >f; git add f; git commit -qm f; git tag -m One v1; git switch -q -",
		"in another worktree":       "git worktree add -q --detach /tmp/other; echo precious >/tmp/other/f",
	} {
		t.Run(name, func(t *testing.T) {
			h := only(t, podman.name)
			a := h.bots(1)[0]
			h.does(a, script)
			h.Try("sync", a.Name)
			h.Fails("exists nowhere else", "kw", "shop", "--clean")
			h.Says(h.Amux("kw", "shop"), "1 guest", a.SandboxName)

			// The work is saved in the guest, but does not reach the host.
			mend := h.fault(`case "$*" in *upload-pack*) exit 1;; esac`)
			h.Fails("fetch", "kw", "shop", "--clean", "--force")
			mend()
			h.Amux("kw", "shop", "--clean", "--force")
			h.Says(h.Git("log", "--glob=refs/amux/saved", "--patch", "-m"), "+precious")
		})
	}
}

func TestCommitsMadeOnTheHostAreNotFetchedOver(t *testing.T) {
	h := only(t, podman.name)
	a := h.bots(1)[0]
	h.commit(a, "cart")
	h.Amux("diff", "shop", "task0", "--agent", a.Name)
	tip := h.does(a, "git commit -q --amend -m Reworded; git rev-parse HEAD")
	h.Amux("diff", "shop", "task0", "--agent", a.Name)
	h.Is("after the agent's own rewrite", h.Git("rev-parse", a.Branch), tip)

	h.Git("switch", "--quiet", a.Branch)
	h.Commit(h.Dir, "mine", "x\n")
	h.Git("switch", "--quiet", "main")
	h.Amux("integrate", "shop", "task0")
	h.Is("merged", h.Git("ls-tree", "--name-only", integration), "TODO.md\ncart\nmine")

	tip = h.commit(a, "checkout")
	h.Fails("git branch -m", "kw", "shop", "--clean", "--force")
	h.Git("branch", "-m", a.Branch, "mine")
	h.Amux("kw", "shop", "--clean")
	h.Is("the agent's tip", h.Git("rev-parse", a.Branch), tip)
}

func TestCallOutlastsARestartOfTheController(t *testing.T) {
	each(t, func(h *host) {
		team := h.bots(2)
		a, b := team[0], team[1]
		h.Amux("send", b.Name, gated)
		h.does(a, "(amux event wait "+b.Name+"; echo $?) >/tmp/waited 2>&1 &\nuntil ps -A -o args= | grep -q '^amux event wait'; do sleep 0.05; done")
		h.Crash(h.Controller())
		h.Reach(a.Name, agents.Idle) // any command starts the next
		h.endTurn(b)
		h.Is("the wait's status", h.does(a, "until grep -qx '[0-9]*' /tmp/waited; do sleep 0.05; done; tail -n 1 /tmp/waited"), "0")
	})
}

func TestAppleRestoreRunsNoHookOfTheGuest(t *testing.T) {
	h := only(t, apple)
	h.Git("config", "core.hooksPath", ".hooks")
	a := h.bots(1)[0]
	h.does(a, fmt.Sprintf(`mkdir .hooks; printf '#!/bin/sh\ntouch %s/ran\n' >.hooks/post-checkout; chmod +x .hooks/*; git add .; git commit -qm Hook`, h.Root))
	h.CrashServer()
	h.runtime("stop " + a.SandboxName)
	h.Remove(a.Worktree)
	h.Amux("restore")
	h.Amux("send", a.Name, "hello")
	h.Is("the hook is there, and ran", fmt.Sprint(h.Exists(a.Worktree+"/.hooks"), h.Exists(h.Root+"/ran")), "true false")
}

func TestTagsThatACloneCameWithAreNoWork(t *testing.T) {
	h := only(t, sbx.name)
	h.Git("tag", "released", h.Git("commit-tree", "-m", "On no branch", "HEAD^{tree}"))
	a := h.bots(1)[0]
	h.Is("its tags", h.does(a, "git tag mine; git tag"), "mine\nreleased")
	h.Amux("kw", "shop", "--clean")
}
