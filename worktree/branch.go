package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"strings"
	"sync"

	"amux/internal/proc"
)

// Tip is the newest commit of a branch.
type Tip struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
}

// Find returns the commit that a revision names, or "" if there is none.
func (d Dir) Find(ctx context.Context, revision string) (string, error) {
	commit, err := d.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	switch {
	case err == nil:
		return commit, nil
	case proc.ExitCode(err) == 1:
		return "", nil
	}
	return "", fmt.Errorf("look up %.80q in %s: %w", revision, d, err)
}

// Has reports whether the repository is still there, and has a ref of that full name.
func (r Repo) Has(ctx context.Context, ref string) (bool, error) {
	if !Dir(r + "/HEAD").Exists() {
		return false, nil
	}
	_, err := r.git(ctx, "show-ref", "--verify", "--quiet", ref)
	if err != nil && proc.ExitCode(err) != 1 {
		return false, fmt.Errorf("look up %s in %s: %w", ref, r, err)
	}
	return err == nil, nil
}

// Resolve is Find for a revision that must exist.
func (d Dir) Resolve(ctx context.Context, revision string) (string, error) {
	commit, err := d.Find(ctx, revision)
	if commit == "" && err == nil {
		err = fmt.Errorf("%.80q names no commit in %s; `git branch --all` lists the branches", revision, d)
	}
	return commit, err
}

// Base is Resolve, and also returns the full name of the revision's branch if it is one.
func (d Dir) Base(ctx context.Context, revision string) (commit, ref string, err error) {
	var refErr error
	var named sync.WaitGroup
	named.Go(func() {
		ref, refErr = d.git(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision)
	})
	commit, err = d.Resolve(ctx, revision)
	named.Wait()
	if !strings.HasPrefix(ref, "refs/heads/") && !strings.HasPrefix(ref, "refs/remotes/") {
		ref = ""
	}
	return commit, ref, cmp.Or(err, refErr)
}

// ShortName is a branch's name as people write it.
func ShortName(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/")
}

// Branches returns the tips of the branches under a prefix such as amux/shop, in one call.
func (r Repo) Branches(ctx context.Context, prefix string) (map[string]Tip, error) {
	return r.branches(ctx, "refs/heads/"+prefix)
}

func (r Repo) branches(ctx context.Context, filters ...string) (map[string]Tip, error) {
	out, err := r.git(ctx, append([]string{"for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(subject)"}, filters...)...)
	return parseTips(out), err
}

func parseTips(out string) map[string]Tip {
	tips := map[string]Tip{}
	for line := range strings.Lines(out) {
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(f) == 3 {
			tips[f[0]] = Tip{Commit: f[1], Subject: f[2]}
		}
	}
	return tips
}

// Unmerged lists the branches beside an integration branch that have commits it lacks.
func (r Repo) Unmerged(ctx context.Context, branch string) (map[string]bool, error) {
	out, err := r.git(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "--no-merged=refs/heads/"+branch, "refs/heads/"+path.Dir(branch))
	return setOf(strings.Fields(out)), err
}

// Merged returns the branches under a prefix whose commits are all in base.
func (r Repo) Merged(ctx context.Context, base, prefix string) (map[string]Tip, error) {
	return r.branches(ctx, "--merged="+base, "refs/heads/"+prefix)
}

// Delete deletes those of the branches that have a tip in tips, provided that they are all still there.
func (r Repo) Delete(ctx context.Context, tips map[string]Tip, branches []string) error {
	var script strings.Builder
	for _, branch := range branches {
		if tip := tips[branch].Commit; tip != "" {
			script.WriteString("delete refs/heads/" + branch + " " + tip + "\n")
		}
	}
	return r.finish(ctx, script.String(), "update-ref", "--stdin")
}

// DeleteUnused deletes branches that a failed spawn has made, unless they have commits that base lacks.
func (r Repo) DeleteUnused(ctx context.Context, base, prefix string, branches []string) error {
	tips, err := r.Merged(ctx, base, prefix)
	for _, branch := range branches {
		// A git killed while creating the branch leaves its lock, and nobody else knows the name.
		_ = os.Remove(r.branchLock(branch))
	}
	return cmp.Or(err, r.Delete(ctx, tips, branches))
}
