//go:build runtimes

package runtimes

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"amux/e2e/rig"
	"amux/grid"
)

const integration = "amux/shop/task0/integration"

func TestIntegrateTakesCommittedWorkOnly(t *testing.T) {
	each(t, func(h *host) {
		team := h.bots(2)
		a, b := team[0], team[1]
		h.commit(a, "cart")
		h.commit(b, "checkout")
		h.does(a, "echo x >draft")
		h.Says(h.Amux("integrate", "shop", "task0"), "draft")
		h.Is("merged", h.Git("ls-tree", "--name-only", integration), "TODO.md\ncart\ncheckout")
		h.Is("author", h.Git("log", "-1", "--format=%ae", a.Branch), "test@example.com")

		h.Amux("sync", b.Name)
		h.Is("after sync", h.does(b, "cat cart"), a.Name)

		h.commit(a, "both")
		h.commit(b, "both")
		h.Want(h.Try("integrate", "shop", "task0"), 1, "both")
		h.Eventually("the loser hears of the conflict", func() bool { return strings.Contains(strings.Join(h.prompts(b), ""), integration) })
		h.does(b, "git merge "+integration+" || { echo settled >both; git commit -qam Settle; }")
		h.Amux("integrate", "shop", "task0")
		h.Is("after the conflict", h.Git("show", integration+":both"), "settled")
	})
}

func TestTheFetchAfterATurnNeverStartsOrStopsAGuest(t *testing.T) {
	t.Parallel()
	h := setUp(rig.New(t), podman)
	a := h.bots(1)[0]
	mend := h.fault(`case "$*" in *State.Running*) exec echo false;; esac`) // as while someone is stopping it
	defer mend()
	h.commit(a, "cart")
	h.Amux("send", a.Name, "hello")
	h.Eventually("the commit is fetched", func() bool { return strings.Contains(h.Git("ls-tree", "--name-only", a.Branch), "cart") })
	h.Is("it was started", strings.Contains(h.calls(), "start "+a.SandboxName), false)
}

func TestKillLosesNoWork(t *testing.T) {
	each(t, func(h *host) {
		a := h.bots(1)[0]
		tidy := h.start("spg", "shop", "docs", "-a", rig.Remote)[0]
		tip := h.commit(tidy, "manual")
		h.Amux("kg", "shop", "docs", "--clean")
		h.Is("tip and guests after kg --clean", fmt.Sprint(h.Git("rev-parse", tidy.Branch), h.guests(h.list)), tip+"["+a.SandboxName+"]")

		h.does(a, "echo unfinished >draft")
		h.Fails("draft", "kw", "shop", "--clean")
		tip = h.commit(a, "cart") // so it is still alive
		h.Says(h.Amux("kw", "shop"), "1 guest")
		h.Is("tip and guests after kw", fmt.Sprint(h.Git("rev-parse", a.Branch), h.guests(h.list)), tip+"["+a.SandboxName+"]")
		if h.running != "" {
			h.Is("running guests", len(h.guests(h.running)), 0)
		} else {
			h.lacks("the guest's processes", h.inside(a, "", "ps -A -o comm=").Out, "bot")
		}

		h.Fails("draft", "kw", "shop", "--clean")
		mend := h.fault(`case "$*" in *exec*) echo no answer >&2; exit 1;; esac`)
		h.Fails("no answer", "kw", "shop", "--clean", "--force")
		mend()
		saved := h.JSON[grid.Killed]("kw", "shop", "--clean", "--force").Saved
		h.Is("saves", len(saved), 1)
		h.Is("the saved work", h.Git("show", saved[0].Ref+":draft"), "unfinished")
		h.Is("guests, worktrees, remotes", fmt.Sprint(h.guests(h.list), h.Worktrees(), h.Git("remote")), "[] 0")
	})
}

func TestFailedSpawnLeavesNoGuest(t *testing.T) {
	each(t, func(h *host) {
		h.Fails("--image", append([]string{"spw", "shop", "-a", "bot"}, h.flags...)...)
		h.Fails("undone", append(h.command("spw", "shop", "-a", "bot"), "--image", "localhost/missing:1")...)

		// One guest of three cannot be given its client.
		fail := "echo disk full >&2; exit 1"
		if h.running == "ps" { // its first process takes the client
			h.Write(h.Root+"/head", "#!/bin/sh\n"+fail+"\n")
			fail = `shift; set -- run --volume=` + h.Root + `/head:/usr/bin/head:ro "$@"`
		}
		mend := h.fault(`case "$*" in *uname*) if mkdir ` + h.Root + `/once 2>/dev/null; then ` + fail + `; fi;; esac`)
		h.Says(h.Fails("undone", h.command("spw", "shop", "-a", "bot:3")...).Err, "disk full")
		mend()
		h.Is("guests, remotes", fmt.Sprint(h.guests(h.list), h.Git("remote")), "[]")
		h.Bare()
	})
}

func TestCloneStartsFromAnyKindOfRepository(t *testing.T) {
	for name, script := range map[string]string{
		"shallow": `git commit -qm Second --allow-empty; git clone -q --depth 1 "file://$PWD" ../other`,
		"SHA-256": `git init -q --object-format=sha256 ../other; cp TODO.md ../other; cd ../other; git add .; git commit -qm First`,
	} {
		t.Run(name, func(t *testing.T) {
			h := only(t, podman.name)
			h.Want(h.Exec("", "sh", "-ec", script), 0)
			other := h.In(filepath.Dir(h.Dir) + "/other")
			other.Write(other.Dir+"/.git/info/exclude", ".env\n.worktreeinclude\n")
			other.Write(other.Dir+"/.worktreeinclude", ".env\n")
			other.Write(other.Dir+"/.env", "PORT=1\n")
			a := h.bots(1, "-p", other.Dir)[0]
			h.Is("history and files", h.does(a, "git fsck; git rev-list --count HEAD; cat .env; ls"), "1\nPORT=1\nTODO.md")
			h.commit(a, "cart")
			h.Amux("integrate", "shop", "task0")
			h.Amux("sync", a.Name)
			h.Is("merged", other.Git("show", integration+":cart"), a.Name)
		})
	}
}
