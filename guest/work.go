package guest

import (
	"context"
	"errors"
	"os"
	"strings"

	"amux/sandbox"
	"amux/worktree"
)

// Look says what the guest's repository holds.
func Look(ctx context.Context, e sandbox.Errand) (has sandbox.Holdings, err error) {
	dir := worktree.Dir(e.Dir)
	if has.Work, err = dir.Work(ctx); err != nil || !dir.Exists() {
		return has, err
	}
	status, err := dir.Status(ctx)
	if has.On, has.Tip = status.Branch, status.Head; has.On != e.Branch {
		has.Tip, _, _ = dir.Resolve(ctx, "refs/heads/"+e.Branch) // the agent may have deleted it
	}
	if err == nil && e.Private {
		has.Work.Aside, err = dir.Aside(ctx, e.Branch)
	}
	return has, err
}

// Save puts that under refs/amux/saved/, for the host to fetch.
func Save(ctx context.Context, e sandbox.Errand) (string, error) {
	has, err := Look(ctx, e)
	if err != nil {
		return "", err
	}
	ref, err := worktree.Dir(e.Dir).Save(ctx, e.SavedAs)
	return ref, errors.Join(err, worktree.Dir(e.Dir).Keep(ctx, "refs/amux/saved/"+e.SavedAs+"/aside/", has.Work.Aside))
}

// AsUser makes git here commit as the user does on the host.
func AsUser(e sandbox.Errand) {
	for _, v := range e.Identity {
		name, value, _ := strings.Cut(v, "=")
		_ = os.Setenv(name, value) // the host made these
	}
}
