// Package worktree is the only code that runs git.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"amux/internal/proc"
)

// LocationVariables tie git to one checkout. A git hook sets them, so amux passes them to nothing it starts.
var LocationVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY", "GIT_IMPLICIT_WORK_TREE",
}

// Dir is a directory in which git runs: a worktree, or a repository's common directory.
type Dir string

func (d Dir) git(ctx context.Context, args ...string) (string, error) {
	return d.gitWith(ctx, proc.Cmd{Args: args})
}

func (d Dir) gitWith(ctx context.Context, c proc.Cmd) (string, error) {
	// Without optional locks, looking at a worktree never makes its agent's commit fail.
	c.Env = append(append(environment(), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0"), c.Env...)
	unmark := d.markTaker(ctx, c.Args)
	c.Name, c.Args = "git", slices.Concat([]string{"-C", string(d), "-c", fmt.Sprint("reftable.lockTimeout=", tableWait.Milliseconds())}, d.hookFlags(ctx), c.Args)
	out, err := proc.Run(ctx, c)
	unmark(err)
	return strings.TrimSuffix(out, "\n"), d.nameTableLock(err)
}

func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains(LocationVariables, name)
	})
}

func (r Repo) git(ctx context.Context, args ...string) (string, error) {
	return r.gitWith(ctx, proc.Cmd{Args: args})
}

// gitWith runs git on a repository's common directory, naming it for users who set safe.bareRepository.
func (r Repo) gitWith(ctx context.Context, c proc.Cmd) (string, error) {
	c.Args = append([]string{"--git-dir=."}, c.Args...)
	return Dir(r).gitWith(ctx, c)
}

// finish is git for a brief change of refs that nothing repairs. Cut short, it could lose a branch in the middle of its rename,
// or leave a lock of the whole repository, whose owner nobody can tell.
func (r Repo) finish(ctx context.Context, stdin string, args ...string) error {
	r.unlockPacked(ctx)
	_, err := r.gitWith(ctx, proc.Cmd{Args: args, Stdin: strings.NewReader(stdin), Finish: true})
	return err
}

// Repo is a repository, named by its common directory, which all its worktrees share.
type Repo string

// Checkout describes the repository that a directory lies in.
type Checkout struct {
	Repo Repo   // "" outside a repository
	Head string // "" before the first commit
}

// Inspect finds the repository of dir.
func Inspect(ctx context.Context, dir string) (Checkout, error) {
	out, err := Dir(dir).gitWith(ctx, proc.Cmd{
		Args: []string{"rev-parse", "--path-format=absolute", "--git-common-dir", "--verify", "--quiet", "HEAD^{commit}"},
		Env:  []string{"LC_ALL=C"},
	})
	switch {
	case err == nil:
		repo, head, _ := strings.CutLast(out, "\n")
		return Checkout{Repo: Repo(repo), Head: head}, nil
	case proc.ExitCode(err) == 1:
		return Checkout{Repo: Repo(out)}, nil
	case strings.Contains(err.Error(), "not a git repository (or any"):
		return Checkout{}, nil
	}
	// Anything else, such as a repository owned by another user, must not pass for a plain directory.
	return Checkout{}, fmt.Errorf("read the repository at %s: %w", dir, err)
}

// ownIdentity signs the commits that amux makes for itself, which need nothing of the user's.
var ownIdentity = []string{"GIT_AUTHOR_NAME=amux", "GIT_AUTHOR_EMAIL=amux@localhost", "GIT_COMMITTER_NAME=amux", "GIT_COMMITTER_EMAIL=amux@localhost"}

// Version is git's version, such as 2.39.5.
func Version(ctx context.Context) (string, error) {
	out, err := Dir("/").git(ctx, "--version")
	return strings.TrimPrefix(out, "git version "), err
}

// Identity fails if git could not make a commit in the directory.
func (d Dir) Identity(ctx context.Context) error {
	_, err := d.git(ctx, "var", "GIT_COMMITTER_IDENT")
	return err
}

// noRecursion overrules submodule.recurse, with which git fails on a submodule that a worktree has never checked out.
const noRecursion = "--no-recurse-submodules"

// AdminDir is where git keeps a linked worktree's HEAD and index.
func (d Dir) AdminDir(ctx context.Context) (string, error) {
	return d.git(ctx, "rev-parse", "--absolute-git-dir")
}

// Exists reports whether anything is at the path.
func (d Dir) Exists() bool {
	_, err := os.Lstat(string(d))
	return !errors.Is(err, os.ErrNotExist)
}

func splitNUL(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
