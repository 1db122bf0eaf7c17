package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"amux/internal/text"
)

// trash is the suffix of a worktree that is being deleted.
const trash = ".removing"

// Remove deletes worktrees in whatever state they are. The caller has made sure that they hold no work.
//
// git is not asked to: it refuses the half-made ones that a kill leaves, and works one at a time.
func (r Repo) Remove(ctx context.Context, paths []string) error {
	if err := r.SpareAbsent(ctx, paths...); err != nil {
		return err
	}
	r.unlockPacked(ctx) // the marks go with the worktrees
	// Renaming first means a kill never leaves a half-deleted tree that looks like uncommitted work.
	for _, path := range paths {
		_ = os.Remove(path + prepared)
		if err := removeAll(path + trash); err != nil {
			return err
		}
		if err := os.Rename(path, path+trash); err != nil && !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("remove worktree: %w", err)
		}
		_ = os.Remove(path + unfinished)
	}
	var group errgroup.Group
	for _, path := range paths {
		group.Go(func() error { return removeAll(path + trash) })
	}
	if Dir(r).Exists() {
		group.Go(func() error { return r.register(ctx, func() error { return r.unregister(paths) }) })
	}
	return group.Wait()
}

// SpareAbsent refuses to forget a worktree that is not there while it is locked, or its submodules' commits exist nowhere else. Work cannot see those.
func (r Repo) SpareAbsent(ctx context.Context, paths ...string) error {
	gone := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return Dir(path).Exists() || Dir(path+trash).Exists() })
	records, err := r.records(gone)
	for _, admin := range records {
		if path := filepath.Dir(Dir(admin).follow("gitdir")); locked(admin) {
			return fmt.Errorf("the worktree %s is away, and locked; bring it back, or give it up with `git worktree unlock %[1]s`", path)
		}
		if kept := unpushedModules(ctx, admin); len(kept) > 0 {
			return fmt.Errorf("a worktree that is gone has left commits in the submodule repository %s, and they exist nowhere else; move that out or delete it, then try again", text.List(kept))
		}
	}
	return err
}

// unregister drops git's records of these worktrees only; `git worktree prune` would also drop
// the user's own that are merely unmounted.
func (r Repo) unregister(paths []string) error {
	records, err := r.records(paths)
	for _, dir := range records {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// records finds the git directories of worktrees, whether or not those are still there.
func (r Repo) records(paths []string) (dirs []string, err error) {
	admin := filepath.Join(string(r), "worktrees")
	entries, err := os.ReadDir(admin)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		dir := filepath.Join(admin, entry.Name())
		link := Dir(dir).read("gitdir")
		if link != "" && !filepath.IsAbs(link) {
			link = filepath.Join(dir, link)
		}
		if slices.ContainsFunc(paths, func(path string) bool {
			// An entry that git was killed before finishing has only its name, perhaps with a number.
			return link == filepath.Join(path, ".git") || link == "" && strings.TrimRight(entry.Name(), "0123456789") == filepath.Base(path)
		}) {
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

// removeAll also removes read-only directories, such as a Go module cache.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(p string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(p, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
