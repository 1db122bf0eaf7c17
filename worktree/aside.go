package worktree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// Files that are set aside are in a worktree and are no agent's work, so CommitRest leaves them out.
// Their list lies in the worktree's git directory, and so lasts as long as they do.
func (d Dir) asideList() string { return filepath.Join(d.follow(".git"), "amux-set-aside") }

// aside lists what is set aside. A directory ends with a slash.
func (d Dir) aside() ([]string, error) {
	data, err := os.ReadFile(d.asideList())
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return splitNUL(string(data)), err
}

// SetAside keeps untracked files out of CommitRest.
func (d Dir) SetAside(paths []string) error {
	known, err := d.aside()
	if err != nil || len(paths) == 0 {
		return err
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(known, paths...))))
	return renameio.WriteFile(d.asideList(), []byte(strings.Join(all, "\x00")), 0o600)
}

// SetAsideAfter runs a setup, and sets aside what it has made. The untracked files that were there before its first try may be an agent's work.
func (d Dir) SetAsideAfter(ctx context.Context, setup func() error) error {
	list := filepath.Join(d.follow(".git"), "amux-before-setup")
	before, err := os.ReadFile(list)
	if errors.Is(err, fs.ErrNotExist) {
		var status Status
		if status, err = d.Status(ctx); err == nil {
			before = []byte(strings.Join(status.Untracked(), "\x00"))
			err = renameio.WriteFile(list, before, 0o600)
		}
	}
	if err == nil {
		err = setup()
	}
	if err != nil {
		return err
	}
	return d.SetAllAside(ctx, splitNUL(string(before))...)
}

// SetAllAside sets aside the untracked files but for some. It takes in what git ignores, since an agent may rewrite .gitignore.
func (d Dir) SetAllAside(ctx context.Context, but ...string) error {
	out, err := d.git(ctx, "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
	if err != nil {
		return err
	}
	var paths []string
	spared := setOf(but)
	for _, entry := range splitNUL(out) {
		if (entry[0] == '?' || entry[0] == '!') && !spared[entry[2:]] {
			paths = append(paths, entry[2:])
		}
	}
	return d.SetAside(paths)
}

// isAside returns a test for the files that are set aside, or lie in a directory that is.
func (d Dir) isAside() (func(string) bool, error) {
	paths, err := d.aside()
	set := setOf(paths)
	return func(file string) bool {
		for i, c := range file {
			if c == '/' && set[file[:i+1]] {
				return true
			}
		}
		return set[file]
	}, err
}

// AsideIn lists the files that were set aside, and that a commit since base has added all the same.
func (d Dir) AsideIn(ctx context.Context, base string) ([]string, error) {
	out, err := d.git(ctx, "log", "-z", "--format=", "--name-only", "--no-renames", "--no-show-signature", "--diff-filter=A", base+"..HEAD", "--")
	aside, asideErr := d.isAside()
	added := slices.DeleteFunc(splitNUL(out), func(file string) bool { return !aside(file) })
	return slices.Compact(slices.Sorted(slices.Values(added))), cmp.Or(err, asideErr)
}
