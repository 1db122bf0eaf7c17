package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"amux/internal/proc"
)

// Save stores everything in the worktree but untracked, ignored files as a commit under
// refs/amux/saved/NAME/, and returns the ref. The worktree is left as it is.
func (d Dir) Save(ctx context.Context, name string) (string, error) {
	scratch, err := os.MkdirTemp("", "amux-save-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	env := slices.Clone(ownIdentity)
	run := func(args ...string) (out string) {
		if err == nil {
			out, err = d.gitWith(ctx, proc.Cmd{Args: args, Env: env})
		}
		return out
	}

	// With HEAD's date the same work is the same commit, so a command repeated after a kill saves no second copy.
	date := run("log", "-1", "--no-show-signature", "--format=%cI", "HEAD", "--")
	env = append(env, "GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)

	// What is staged may differ from both HEAD and the files. An index in conflict has no tree.
	start, parents := "HEAD", []string{"-p", "HEAD"}
	if staged, unmerged := d.git(ctx, "write-tree"); unmerged == nil && staged != run("rev-parse", "HEAD^{tree}") {
		start, parents = staged, append(parents, "-p", run("commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "Staged work of "+name, staged))
	}
	parked, parkedErr := d.parked(ctx)
	for _, commit := range parked {
		parents = append(parents, "-p", commit)
	}
	err = cmp.Or(err, parkedErr)
	// That tree lacks the files that are only meant to be added, too, and add would pass over those that are ignored.
	added := d.filesAmong(run("diff-index", "--name-only", "--diff-filter=A", "-z", start, "--"))
	// A new index has no assume-unchanged marks to hide an edit.
	env = append(env, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
	run("read-tree", start)
	// Only within a sparse checkout does a missing file count as deleted.
	run("add", "--sparse", "--ignore-removal", ".")
	run("add", "--update")
	if err == nil {
		err = d.track(ctx, env, added)
	}
	commit := run(append([]string{"commit-tree", "--no-gpg-sign", "-m", "Uncommitted work of " + name, run("write-tree")}, parents...)...)
	ref := fmt.Sprintf("refs/amux/saved/%s/%.12s", name, commit)
	if err == nil { // a lock that was left on the ref would stop every later try
		_, err = d.gitWith(ctx, proc.Cmd{Args: []string{"update-ref", ref, commit}, Env: ownIdentity, Finish: true})
	}
	if err != nil {
		return "", fmt.Errorf("save the work in %s: %w", d, err)
	}
	return ref, nil
}

// track puts files in the index, even if git ignores them.
func (d Dir) track(ctx context.Context, env, files []string) error {
	if len(files) == 0 {
		return nil
	}
	_, err := d.gitWith(ctx, proc.Cmd{Args: []string{"update-index", "--add", "-z", "--stdin"}, Env: env, Stdin: strings.NewReader(strings.Join(files, "\x00") + "\x00")})
	return err
}
