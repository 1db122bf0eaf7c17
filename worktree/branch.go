package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"amux/internal/proc"
)

// Tip is the newest commit of a branch.
type Tip struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
}

// Branches returns the tips of the branches under a prefix such as amux/shop, in one call.
func (r Repo) Branches(ctx context.Context, prefix string) (map[string]Tip, error) {
	out, err := r.git(ctx, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(subject)", "refs/heads/"+prefix)
	tips := map[string]Tip{}
	for line := range strings.Lines(out) {
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(f) == 3 {
			tips[f[0]] = Tip{Commit: f[1], Subject: f[2]}
		}
	}
	return tips, err
}

// Unmerged lists the branches beside an integration branch that have commits it lacks.
func (r Repo) Unmerged(ctx context.Context, branch string) (map[string]bool, error) {
	out, err := r.git(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "--no-merged=refs/heads/"+branch, "refs/heads/"+path.Dir(branch))
	found := map[string]bool{}
	for name := range strings.FieldsSeq(out) {
		found[name] = true
	}
	return found, err
}

// DeleteUnused deletes branches that still point at base, and so hold no work.
func (r Repo) DeleteUnused(ctx context.Context, base, prefix string, branches []string) error {
	tips, err := r.Branches(ctx, prefix)
	if err != nil {
		return err
	}
	var script strings.Builder
	for _, branch := range branches {
		// A git killed while creating the branch leaves its lock, and nobody else knows the name.
		_ = os.Remove(filepath.Join(string(r), "refs", "heads", branch+".lock"))
		if tips[branch].Commit == base {
			script.WriteString("delete refs/heads/" + branch + " " + base + "\n")
		}
	}
	_, err = Dir(r).gitWith(ctx, proc.Cmd{Args: []string{"--git-dir=.", "update-ref", "--stdin"}, Stdin: strings.NewReader(script.String())})
	return err
}
