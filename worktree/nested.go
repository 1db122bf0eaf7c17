package worktree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// nested returns the repository that is checked out at a path of the worktree, if one is. A link to one is only a file.
func (d Dir) nested(path string) (Dir, bool) {
	inner := filepath.Join(Real(string(d)), path)
	_, err := os.Lstat(filepath.Join(inner, ".git")) // inner may be a file
	return Dir(inner), err == nil && Real(inner) == inner
}

// ownWork reports whether a nested checkout may hold something that its remotes lack. Recorded are its commits that the outer repository names.
func (d Dir) ownWork(ctx context.Context, recorded ...string) bool {
	work, err := d.Work(ctx)
	return err != nil || !work.None() || Repo(d.follow(".git")).unpushed(ctx, recorded...)
}

// submoduleWork is ownWork for the submodule that the index has at a path and a commit.
func (d Dir) submoduleWork(ctx context.Context, path, staged string) bool {
	inner, checkedOut := d.nested(path)
	if !checkedOut { // git neither shows nor adds files that are put there
		files, _ := os.ReadDir(string(inner))
		return len(files) > 0
	}
	committed, _ := d.git(ctx, "rev-parse", "--verify", "--quiet", "HEAD:"+path) // a new one has none
	return inner.ownWork(ctx, append(strings.Fields(committed), staged)...)
}

// stash names the newest stash, and nothing if there is none.
const stash = "--glob=refs/stas[h]"

// unpushed reports whether a repository may have commits that its remotes lack. It needs no checkout.
func (r Repo) unpushed(ctx context.Context, recorded ...string) bool {
	commits, err := r.commits(ctx, slices.Concat([]string{"HEAD", "--branches", stash, "--ignore-missing"}, recorded, []string{"--not", "--remotes"})...)
	return err != nil || len(commits) > 0 || r.committedHere(ctx, "--tags") // a fetched tag need not be on any branch
}

// committedHere reports whether the revisions may have commits that were made in this repository, and that its remotes lack.
func (r Repo) committedHere(ctx context.Context, revisions ...string) bool {
	lacking, err := r.commits(ctx, slices.Concat([]string{"--ignore-missing"}, revisions, []string{"--not", "--remotes"})...)
	if len(lacking) == 0 {
		return err != nil
	}
	log, err := r.git(ctx, "--work-tree=.", "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "--ignore-missing", "HEAD", "--branches", stash, "--")
	unpushed := setOf(lacking)
	return err != nil || slices.ContainsFunc(strings.Split(log, "\n"), func(entry string) bool {
		commit, reason, _ := strings.Cut(entry, " ")
		return unpushed[commit] && !onlyMoves(reason)
	})
}

// onlyMoves reports whether a reflog's reason is known to make no commit.
func onlyMoves(reason string) bool {
	action, detail, _ := strings.Cut(reason, ": ")
	return slices.Contains([]string{"clone", "checkout", "reset", "branch", "Branch", "initial pull"}, action) || strings.HasPrefix(action, "fetch") ||
		!strings.HasPrefix(action, "commit") && strings.EqualFold(detail, "fast-forward")
}

func (r Repo) commits(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.git(ctx, slices.Concat([]string{"--work-tree=.", "rev-list"}, args, []string{"--"})...)
	return strings.Fields(out), err
}

// modules lists the repositories of a worktree's submodules, at any depth. They lie in its git directory, checked out or not, and go with it.
func modules(admin string) (all []Repo) {
	_ = filepath.WalkDir(filepath.Join(admin, "modules"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || Dir(path).read("HEAD") == "" { // a name can have slashes
			return nil
		}
		all = append(append(all, Repo(path)), modules(path)...)
		return fs.SkipDir
	})
	return all
}

// unpushedModules lists those of them that may have commits that their remotes lack.
func unpushedModules(ctx context.Context, admin string) (found []string) {
	for _, module := range modules(admin) {
		if module.unpushed(ctx) {
			found = append(found, string(module))
		}
	}
	return found
}
