package worktree

import (
	"context"
	"fmt"

	"amux/internal/proc"
)

// Init makes the directory a repository whose first commit, on main, holds all its files. env is added to git's.
func (d Dir) Init(ctx context.Context, env []string, subject string) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=main"},
		{"add", "--all"},
		{"commit", "--quiet", "--message", subject},
	} {
		if _, err := d.gitWith(ctx, proc.Cmd{Args: args, Env: env}); err != nil {
			return fmt.Errorf("make a repository in %s: %w", d, err)
		}
	}
	return nil
}
