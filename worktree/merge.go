package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"amux/internal/proc"
	"amux/internal/text"
)

// ConflictError is a merge that needs a decision.
type ConflictError struct{ Files []string }

func (e *ConflictError) Error() string { return "conflict in " + text.List(e.Files) }

// Merge makes a merge commit and returns the worktree's commit afterwards. The repository's hooks and signer run as usual.
// If it fails, or ctx ends first, the worktree is put back as it was; name is for Save, should that need it.
func (d Dir) Merge(ctx context.Context, commit, message, name string) (string, error) {
	return d.merge(ctx, commit, name, false, "--no-ff", "-m", message)
}

// CatchUp is Merge for an agent's branch: it fast-forwards where it can, and leaves a conflict in the worktree.
func (d Dir) CatchUp(ctx context.Context, commit, message, name string) error {
	if err := d.spareIgnored(ctx, commit); err != nil {
		return err
	}
	_, err := d.merge(ctx, commit, name, true, "--ff", "-m", message)
	return err
}

// spareIgnored fails if a commit adds a path where the worktree has an untracked file. git merge overwrites ignored ones.
func (d Dir) spareIgnored(ctx context.Context, commit string) error {
	out, err := d.git(ctx, "diff", "--name-only", "--no-renames", "--diff-filter=A", "-z", "HEAD", commit, "--")
	taken := slices.DeleteFunc(splitNUL(out), func(path string) bool {
		info, err := os.Lstat(filepath.Join(string(d), path))
		return err != nil || info.IsDir()
	})
	if len(taken) > 0 {
		return fmt.Errorf("the merge would overwrite the uncommitted %s in %s; commit or move it, then try again", text.List(taken), d)
	}
	return err
}

// FastForward moves the worktree's branch to a commit that descends from it.
func (d Dir) FastForward(ctx context.Context, commit, name string) error {
	_, err := d.merge(ctx, commit, name, false, "--ff-only")
	return err
}

func (d Dir) merge(ctx context.Context, commit, name string, keepConflict bool, flags ...string) (string, error) {
	out, err := d.git(ctx, slices.Concat([]string{"merge", "--no-edit", "--commit", "--no-squash", "--no-autostash", "--no-stat"}, flags, []string{commit})...)
	ctx = context.WithoutCancel(ctx)
	if err == nil {
		return d.git(ctx, "rev-parse", "HEAD")
	}
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Stderr == "" {
		exit.Stderr = out
	}
	status, lookErr := d.Status(ctx)
	if lookErr != nil {
		return "", errors.Join(err, lookErr)
	}
	if missing, aheadErr := d.Ahead(ctx, status.Head, commit); aheadErr == nil && missing == 0 {
		// git was stopped after it had committed, as in a post-merge hook, where MERGE_HEAD is still there.
		_, err = d.git(ctx, "merge", "--quit")
		return status.Head, err
	}
	if len(status.Unmerged) > 0 {
		if err = (&ConflictError{status.Unmerged}); keepConflict {
			return "", err
		}
	}
	// This is merge --abort, which also works when git was stopped before it wrote MERGE_HEAD.
	if _, abortErr := d.git(ctx, "reset", "--quiet", "--merge"); abortErr == nil {
		return "", err
	}
	// It refuses once a merged file has been edited, as by a hook that formats.
	ref, abortErr := d.Save(ctx, name)
	if abortErr == nil {
		_, abortErr = d.git(ctx, "reset", "--quiet", "--hard")
	}
	if abortErr != nil {
		return "", fmt.Errorf("%v; then abort the merge in %s: %w", err, d, abortErr)
	}
	return "", fmt.Errorf("%w; edits made during the merge are saved at %s", err, ref)
}

// Merging reports whether a merge is waiting to be concluded in the worktree.
func (d Dir) Merging(ctx context.Context) bool {
	_, err := d.git(ctx, "rev-parse", "--quiet", "--verify", "MERGE_HEAD")
	return err == nil
}

// Unlock removes the locks that a killed git left in a worktree that only amux writes.
func (d Dir) Unlock(ctx context.Context, repo Repo, branch string) error {
	admin, err := d.AdminDir(ctx)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(admin)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".lock") {
			_ = os.Remove(filepath.Join(admin, entry.Name()))
		}
	}
	if branch != "" {
		_ = os.Remove(filepath.Join(string(repo), "refs", "heads", branch+".lock"))
	}
	return err
}

// Rewind discards what a killed merge of commit left in the worktree.
func (d Dir) Rewind(ctx context.Context, commit string) error {
	// Files that git wrote but never indexed are untracked. Tracking them first lets reset remove them.
	if _, err := d.git(ctx, "read-tree", "--reset", "-u", commit); err != nil {
		return err
	}
	_, err := d.git(ctx, "reset", "--quiet", "--hard")
	return err
}

// Ahead counts the commits that tip has and base lacks.
func (d Dir) Ahead(ctx context.Context, base, tip string) (int, error) {
	return d.count(ctx, tip, "--not", base)
}

func (d Dir) count(ctx context.Context, revisions ...string) (int, error) {
	out, err := d.git(ctx, append(append([]string{"rev-list", "--count"}, revisions...), "--")...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}

// Lines counts the lines that tip added and removed since it forked from base.
func (d Dir) Lines(ctx context.Context, base, tip string) (added, removed int, err error) {
	out, err := d.git(ctx, "diff", "--numstat", "--no-ext-diff", "--no-textconv", base+"..."+tip, "--")
	for line := range strings.Lines(out) {
		var plus, minus int
		_, _ = fmt.Sscan(line, &plus, &minus) // a binary file has no numbers
		added, removed = added+plus, removed+minus
	}
	return added, removed, err
}
