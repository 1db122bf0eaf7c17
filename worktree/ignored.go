package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// holdsWork reports whether an ignored path is a repository with work in it, at any depth.
// Tools keep patched clones in such places, so of a clone only its commits count.
func (d Dir) holdsWork(ctx context.Context, path string) bool {
	inner, isRepository := d.nested(path)
	if !isRepository {
		return false
	}
	admin := inner.follow(".git")
	if Dir(filepath.Join(admin, "commondir")).Exists() { // a linked worktree, whose branches outlast it
		work, err := inner.Work(ctx)
		return err != nil || !work.Empty()
	}
	if slices.ContainsFunc(append(modules(admin), Repo(admin)), func(r Repo) bool {
		return r.committedHere(ctx, "HEAD", "--branches", "--tags", stash)
	}) {
		return true
	}
	out, err := inner.git(ctx, "--git-dir=.git", "--work-tree=.", "ls-files", "-z", "--others")
	return err != nil || slices.ContainsFunc(splitNUL(out), func(path string) bool { return strings.HasSuffix(path, "/") && inner.holdsWork(ctx, path) })
}
