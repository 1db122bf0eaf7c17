package sandbox

import (
	"context"
	"errors"
	"fmt"

	"amux/agents"
	"amux/internal/proc"
	"amux/worktree"
)

// Wary is the context for git in a task's worktrees. If they can hold what guests wrote, it runs none of the repository's hooks.
func Wary(ctx context.Context, t agents.Task) context.Context {
	if t.Runtime == agents.Host {
		return ctx
	}
	return worktree.WithoutHooks(ctx)
}

// Errand is the request of the client's verbs that work on its repository.
type Errand struct {
	Dir, Branch string
	Integration string // the full name of that branch's ref there
	Private     bool   // the repository is the guest's own, so its other branches and stashes die with it
	SavedAs     string // the name for work that is saved
	Identity    []string
}

// Errand describes the guest's repository.
func (g Guest) Errand() Errand {
	return Errand{Dir: g.Dir, Branch: g.Branch, Integration: g.integration(), Private: g.Worktree == "", SavedAs: g.Task.String() + "/" + g.Name}
}

func (g Guest) repo() worktree.Repo { return worktree.Repo(g.Task.Repo) }

func (g Guest) link() worktree.Link {
	return worktree.Through(g.runtime().exec(g, false, "git"), g.Dir)
}

// integration is a remote-tracking ref in a private clone, so that no commit can be made on it and then overwritten.
func (g Guest) integration() string {
	if g.Worktree != "" {
		return "refs/heads/" + g.Task.Branch
	}
	return "refs/remotes/" + g.Task.Branch
}

// Refresh gives the guest the integration branch as it is now. The guest must be up.
func (g Guest) Refresh(ctx context.Context) error {
	if g.Worktree != "" {
		return nil
	}
	return g.repo().PushTo(ctx, g.link(), "+refs/heads/"+g.Task.Branch+":"+g.integration())
}

func (g Guest) fetch(ctx context.Context, refspecs ...string) error {
	from := g.link()
	if g.Task.Runtime == dockerSandbox {
		from = worktree.Link("sandbox-" + g.SandboxName)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, answerTime, errors.New("the guest does not answer"))
	defer cancel()
	return g.repo().FetchFrom(ctx, from, refspecs...)
}

// Collect brings the agent's commits to its branch on the host, and says what else the guest holds. The guest must be up.
func (g Guest) Collect(ctx context.Context) (Holdings, error) {
	const tries = 3 // it may commit between the look and the fetch
	failure := errors.New("its branch on the host is not the one in its guest; try again when it is idle")
	for range tries {
		has, err := g.Ask[Holdings](ctx, "look", g.Errand())
		if err != nil || g.Worktree != "" || has.Tip == "" {
			return has, err
		}
		for fetched := false; ; fetched = true {
			tips, err := g.repo().Branches(ctx, g.Branch)
			if err != nil || tips[g.Branch].Commit == has.Tip {
				return has, err
			}
			if fetched {
				break
			}
			if theirs, err := g.extended(ctx, tips[g.Branch].Commit, has.Tip); theirs || err != nil {
				return has, err
			}
			if err := g.fetch(ctx, "+refs/heads/"+g.Branch+":refs/heads/"+g.Branch); err != nil {
				failure = err // unless another amux has just fetched the same
			}
		}
	}
	return Holdings{}, fmt.Errorf("fetch the commits of %s: %w", g.Name, failure)
}

// extended reports whether someone on the host has built on the guest's tip, and fails if the two have parted.
// An agent may rewrite its own commits, but a fetch must not drop those that it never had.
func (g Guest) extended(ctx context.Context, onHost, inGuest string) (bool, error) {
	if onHost == "" || onHost == g.Task.Base {
		return false, nil
	}
	_, err := g.Run(ctx, nil, "git", "-C", g.Dir, "cat-file", "-e", onHost)
	if proc.ExitCode(err) != 1 { // 1 means that it has no such commit
		return false, err
	}
	if g.repo().Contains(ctx, onHost, inGuest) {
		return true, nil
	}
	return false, fmt.Errorf("%s has commits on the host that its guest lacks, and the other way round; keep yours with `git branch -m %[1]s NEW-NAME`, then try again", g.Branch)
}

// Save puts all that the guest holds under refs/amux/saved/ on the host, and returns the ref of its files. The guest must be up.
func (g Guest) Save(ctx context.Context) (string, error) {
	errand := g.Errand()
	if _, err := g.Ask[string](ctx, "save", errand); err != nil {
		return "", err
	}
	// The host picks the place, whatever the guest answered.
	under := "refs/amux/saved/" + errand.SavedAs + "/"
	if g.Worktree == "" {
		if err := g.fetch(ctx, "+"+under+"*:"+under+"*"); err != nil {
			return "", fmt.Errorf("fetch the saved work of %s: %w", g.Name, err)
		}
	}
	return g.repo().NewestRef(ctx, under)
}
