package providers

import (
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"amux/internal/proc"
	"amux/worktree"
)

// ShellArgv runs a raw command, with a provider's arguments after its first word. dir is where it was spawned from.
func ShellArgv(command, dir string, args []string) []string {
	head, program, rest := Program(command)
	// A script named by a relative path may be untracked, and so missing from the worktree.
	if original := filepath.Join(dir, program); strings.Contains(program, "/") && !filepath.IsAbs(program) &&
		!worktree.Dir(program).Exists() && worktree.Dir(original).Exists() {
		program = shellescape.Quote(original)
	}
	if len(args) > 0 {
		program += ` "$@"`
	}
	// Always sh, so that the result does not depend on the user's shell. A lone command replaces
	// it, which makes the pane's exit status and signals the command's own.
	if head == "" && !strings.ContainsAny(command, ";&|\n(){}") {
		if _, err := proc.Find(strings.TrimSuffix(program, ` "$@"`)); err == nil {
			head = "exec "
		}
	}
	return append([]string{"/bin/sh", "-c", head + program + rest, "sh"}, args...)
}
