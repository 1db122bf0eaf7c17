package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"amux/internal/proc"
)

// Untracked lists the files of a status that git does not track.
func (s Status) Untracked() []string {
	edited := setOf(s.Edited)
	return slices.DeleteFunc(slices.Clone(s.Changed), func(path string) bool { return edited[path] })
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

// CommitRest commits what an agent has left uncommitted, and brings its branch up to its HEAD. The repository's hooks and signer run as usual.
// It leaves out the new files that are set aside: those that are private even if they are staged.
func (d Dir) CommitRest(ctx context.Context, branch, message string, private func(file string) bool) error {
	status, err := d.Status(ctx)
	aside, asideErr := d.isAside()
	if err = cmp.Or(err, asideErr); err != nil {
		return err
	}
	if len(status.Unmerged) > 0 {
		return &ConflictError{status.Unmerged}
	}
	fresh := slices.DeleteFunc(status.Untracked(), aside)
	staged := slices.DeleteFunc(slices.Clone(status.Edited), func(file string) bool { return !aside(file) || !private(file) })
	run := func(stdin string, args ...string) {
		if err == nil {
			_, err = d.gitWith(ctx, proc.Cmd{Args: args, Stdin: strings.NewReader(stdin)})
		}
	}
	if len(staged) > 0 {
		run(strings.Join(staged, "\x00"), "--literal-pathspecs", "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
	}
	if len(fresh) > 0 {
		run(strings.Join(fresh, "\x00"), "--literal-pathspecs", "add", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
	}
	if len(fresh)+len(status.Edited) > 0 || d.Merging() {
		run("", "add", "--update", "--sparse") // commit --all would pass over what lies outside a sparse checkout
		run("", "-c", "maintenance.auto=false", "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--message", message)
	}
	if err != nil || status.Branch == branch {
		return err
	}
	// Some tools switch to a branch of their own.
	if behind, err := d.Ahead(ctx, "HEAD", "refs/heads/"+branch); err != nil || behind > 0 {
		return fmt.Errorf("the worktree has left the branch %s; run `git switch %[1]s` and bring the work there", branch)
	}
	run("", "switch", "--quiet", noRecursion, "--force-create", branch)
	return err
}

// Combine returns a commit that holds two others, merging them without a worktree if need be, or a ConflictError.
func (d Dir) Combine(ctx context.Context, a, b, message string) (string, error) {
	for _, pair := range [][2]string{{a, b}, {b, a}} {
		if missing, err := d.Ahead(ctx, pair[0], pair[1]); err != nil || missing == 0 {
			return pair[0], err
		}
	}
	tree, err := (&Trial{dir: d}).Merge(ctx, a, b)
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "-m", message, "-p", a, "-p", b, tree}
	if sign, _ := d.git(ctx, "config", "--bool", "commit.gpgSign"); sign == "true" { // commit-tree does not read it
		args = append(args, "-S")
	}
	return d.git(ctx, args...)
}

// TakeUp puts an unchanged worktree on top of another branch's work, if that branch is still there.
// What only the worktree had is left out if the two conflict.
func (d Dir) TakeUp(ctx context.Context, branch string) error {
	tip, err := d.Find(ctx, "refs/heads/"+branch)
	if tip == "" {
		return err
	}
	merged, err := d.Combine(ctx, "HEAD", tip, "Merge branch '"+branch+"'")
	if _, conflict := errors.AsType[*ConflictError](err); conflict {
		merged, err = tip, nil
	}
	if err == nil {
		_, err = d.git(ctx, "reset", "--quiet", "--hard", noRecursion, merged, "--")
	}
	return err
}
