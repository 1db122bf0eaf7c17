package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"amux/internal/text"
)

// Work is what a worktree holds that exists nowhere else.
type Work struct {
	Files   []string
	Hidden  []string // edits that git was told to overlook
	Commits int      // on a detached HEAD and no ref
	Parked  bool     // an autostash, or a ref of the worktree's own, has commits that no other ref has
	Locked  bool     // by `git worktree lock`
	Aside   []string // refs of a private clone, with commits that its branch lacks
	Nested  []string // repositories inside it, whose history no ref of this one can hold
}

// None reports whether the worktree can go without loss.
func (w Work) None() bool { return w.Empty() && !w.Locked }

// Empty reports whether there is nothing to save, locked or not.
func (w Work) Empty() bool {
	return len(w.Files)+len(w.Hidden)+w.Commits+len(w.Nested)+len(w.Aside) == 0 && !w.Parked
}

func (w Work) String() string {
	var parts []string
	if files := append(w.Files[:len(w.Files):len(w.Files)], w.Hidden...); len(files) > 0 {
		parts = append(parts, "uncommitted "+text.List(files))
	}
	if w.Commits > 0 {
		parts = append(parts, text.Count(w.Commits, "commit")+" on a detached HEAD")
	}
	if w.Parked {
		parts = append(parts, "work in the autostash of a stopped rebase or merge, or under refs/worktree")
	}
	if w.Locked {
		parts = append(parts, "a lock, which `git worktree unlock` lifts")
	}
	if len(w.Aside) > 0 {
		parts = append(parts, "commits only on "+text.List(w.Aside))
	}
	if len(w.Nested) > 0 {
		parts = append(parts, "work in the nested repository "+text.List(w.Nested))
	}
	return strings.Join(parts, "; ")
}

// Work finds what removing the worktree would lose.
func (d Dir) Work(ctx context.Context) (Work, error) {
	if !d.whole() {
		return Work{}, nil
	}
	status, err := d.status(ctx, "all", "--ignored=traditional")
	if err != nil {
		return Work{}, err
	}
	w := Work{Locked: locked(d.follow(".git"))}
	for _, path := range status.Changed {
		switch inner, isRepository := d.nested(path); {
		case isRepository && inner.ownWork(ctx):
			w.Nested = append(w.Nested, path)
		case !isRepository || slices.Contains(status.Edited, path): // a mere clone is no work
			w.Files = append(w.Files, path)
		}
	}
	if status.Branch == "" {
		if w.Commits, err = d.unshared(ctx, "HEAD"); err != nil {
			return w, err
		}
	}
	if w.Parked, err = d.hasParked(ctx); err != nil {
		return w, err
	}
	err = d.overlooked(ctx, &w)
	if len(w.Nested) == 0 { // or they would be named twice
		w.Nested = unpushedModules(ctx, d.follow(".git"))
	}
	for _, path := range status.ignored {
		if d.holdsWork(ctx, path) {
			w.Nested = append(w.Nested, path)
		}
	}
	return w, err
}

// locked reports whether a person has locked the worktree of a git directory. git locks one itself while making it, before it has an index.
func locked(admin string) bool {
	return Dir(filepath.Join(admin, "locked")).Exists() && Dir(filepath.Join(admin, "index")).Exists()
}

// unshared counts the commits of some revisions that would not outlast the worktree.
func (d Dir) unshared(ctx context.Context, revisions ...string) (int, error) {
	return d.count(ctx, append(revisions, "--not", "--branches", "--tags", "--remotes", "--glob=refs/amux/*")...)
}

func (d Dir) hasParked(ctx context.Context) (bool, error) {
	tips, err := d.parked(ctx)
	if len(tips) == 0 {
		return false, err
	}
	n, err := d.unshared(ctx, tips...)
	return n > 0, err
}

// parked lists the commits that the worktree's own git directory names, besides HEAD.
func (d Dir) parked(ctx context.Context) ([]string, error) {
	admin := Dir(d.follow(".git"))
	revisions := slices.DeleteFunc([]string{admin.read("rebase-merge/autostash"), admin.read("rebase-apply/autostash")}, func(id string) bool { return !isID(id) })
	if (admin + "/MERGE_AUTOSTASH").Exists() || (admin + "/refs/worktree").Exists() || (admin + "/reftable").Exists() {
		revisions = append(revisions, "MERGE_AUTOSTASH", "--glob=refs/worktree/*")
	}
	if len(revisions) == 0 {
		return nil, nil
	}
	out, err := d.git(ctx, slices.Concat([]string{"rev-list", "--no-walk", "--ignore-missing"}, revisions, []string{"--"})...)
	return strings.Fields(out), err
}

// overlooked adds what git status leaves out: edits to files marked assume-unchanged or
// skip-worktree, and the work in a submodule that it takes for unchanged.
func (d Dir) overlooked(ctx context.Context, w *Work) error {
	out, err := d.git(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(out, "\x00") {
		if entry == "" || strings.HasPrefix(entry, "H 1") && !strings.HasPrefix(entry, "H 160000") {
			continue
		}
		meta, path, _ := strings.Cut(entry, "\t")
		f, full := strings.Fields(meta), filepath.Join(string(d), path)
		switch info, err := os.Lstat(full); {
		case err != nil || len(f) < 3:
		case f[1] == "160000" && info.IsDir():
			if !slices.Contains(w.Nested, path) && d.submoduleWork(ctx, path, f[2]) {
				w.Nested = append(w.Nested, path)
			}
		case info.Mode().IsRegular() && f[0] != "M":
			if hash, err := d.git(ctx, "hash-object", "--", path); err != nil || hash != f[2] {
				w.Hidden = append(w.Hidden, path)
			}
		}
	}
	return nil
}
