//go:build runtimes

package runtimes

import (
	"fmt"
	"strings"
	"testing"
)

const apple = "apple-container"

func TestAppleDoctorsCommandMakesItReady(t *testing.T) {
	h := only(t, apple)
	for _, status := range []string{"not running", "unregistered"} {
		h.Write(h.Home+"/.container/status", status)
		h.Want(h.doctor(), 1, status)
		h.followAdvice("system start --enable-kernel-install")
		h.Want(h.doctor(), 0)
	}
	h.lacks("amux's calls", h.calls(), "system start", "run")
}

func TestAppleGuestWritesOnlyWhatACommitNeeds(t *testing.T) {
	h := only(t, apple)
	team := h.bots(2)
	a, git := team[0], h.Dir+"/.git/"
	own := git + "worktrees/" + a.Name
	tip := h.commit(a, "cart")
	h.Is("on the host at once", h.Git("rev-parse", a.Branch)+h.Read(a.Worktree+"/cart"), tip+a.Name+"\n")

	for _, path := range []string{
		git + "config", git + "hooks/pre-commit", git + "info/attributes", git + "HEAD", git + "logs/HEAD", git + "objects/info/alternates",
		git + "worktrees/" + team[1].Name + "/HEAD", own + "/commondir", own + "/gitdir", a.Worktree + "/.git",
	} {
		h.Want(h.as(a, fmt.Sprintf("echo x >>%s", path)), 2, "Read-only")
		h.Want(h.as(a, fmt.Sprintf("echo x >new; mv new %s", path)), 1)
	}

	// A stash could never be dropped, so it must fail before it takes the edit away.
	h.Want(h.as(a, "echo edit >cart; git stash || cat cart"), 0, "edit")
	h.does(a, "git checkout --quiet cart; rm -f new")

	h.Write(h.Root+"/profile", "")
	h.does(a, fmt.Sprintf("ln -sf %s/profile %slogs/refs/heads/%s", h.Root, git, integration))
	h.Amux("integrate", "shop", "task0")
	h.Is("a file that a guest linked a reflog to", h.Read(h.Root+"/profile"), "")
}

func TestAppleOlderListShape(t *testing.T) {
	h := only(t, apple)
	h.Write(h.Home+"/.container/flat-status", "")
	a := h.bots(1)[0]
	h.does(a, "touch draft")
	h.Amux("kw", "shop")
	h.Fails("draft", "kw", "shop", "--clean")
	h.Amux("kw", "shop", "--clean", "--force")
	h.Is("guests", len(h.guests(h.list)), 0)
}

func TestApplePathsThatCannotBeMounted(t *testing.T) {
	h := only(t, apple)
	h.Fails("colon", h.command("spw", "shop", "-a", "bot", "-p", h.NewRepo("a:b"))...)
	h.With("XDG_STATE_HOME="+h.Root+"/"+strings.Repeat("x", 60)).Fails("too long", h.command("spw", "shop", "-a", "bot")...)
	h.lacks("amux's calls", h.calls(), "run")
}
