package worktree

import (
	"context"
	"fmt"
	"os"
	"strings"

	"amux/internal/proc"
)

// Status is where a worktree stands.
type Status struct {
	Head     string
	Branch   string   // "" on a detached HEAD
	Changed  []string // edited, staged and untracked files
	Edited   []string // those of Changed that git tracks
	Unmerged []string
	ignored  []string // repositories at ignored paths, if those were asked for
}

// Status looks at the worktree. Ignored files do not count.
func (d Dir) Status(ctx context.Context) (Status, error) { return d.status(ctx, "all") }

// Tracked is Status without the search for untracked files.
func (d Dir) Tracked(ctx context.Context) (Status, error) { return d.status(ctx, "no") }

func (d Dir) status(ctx context.Context, untracked string, flags ...string) (Status, error) {
	// Naming the git directory stops git from falling back on a repository further up.
	out, err := d.git(ctx, append([]string{"--git-dir=.git", "--work-tree=.", "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--no-renames", "--untracked-files=" + untracked, "--ignore-submodules=none"}, flags...)...)
	if err != nil {
		return Status{}, fmt.Errorf("look at worktree %s: %w", d, err)
	}
	return parseStatus(out), nil
}

func parseStatus(out string) Status {
	var s Status
	for _, entry := range splitNUL(out) {
		path := func(fields int) string { f := strings.SplitN(entry, " ", fields); return f[len(f)-1] }
		switch {
		case strings.HasPrefix(entry, "# branch.oid "):
			s.Head = path(3)
		case strings.HasPrefix(entry, "# branch.head ") && path(3) != "(detached)":
			s.Branch = path(3)
		case entry[0] == '1':
			s.Changed, s.Edited = append(s.Changed, path(9)), append(s.Edited, path(9))
		case entry[0] == '?':
			s.Changed = append(s.Changed, path(2))
		case entry[0] == '!' && strings.HasSuffix(entry, "/"): // git lists the files of any other directory
			s.ignored = append(s.ignored, path(2))
		case entry[0] == 'u':
			s.Changed, s.Edited, s.Unmerged = append(s.Changed, path(11)), append(s.Edited, path(11)), append(s.Unmerged, path(11))
		}
	}
	return s
}

// Staged lists the files that a commit would change. In a hook it reads the index that git is about to commit.
func (d Dir) Staged(ctx context.Context) ([]string, error) {
	c := proc.Cmd{Args: []string{"diff", "--cached", "--name-only", "--no-renames", "--no-relative", "-z"}}
	if index := os.Getenv("GIT_INDEX_FILE"); index != "" {
		c.Env = []string{"GIT_INDEX_FILE=" + index}
	}
	out, err := d.gitWith(ctx, c)
	return splitNUL(out), err
}
