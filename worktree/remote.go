package worktree

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"amux/internal/proc"
)

// Link is a remote's name, or the way to a repository in a guest.
type Link string

// Through links to the repository at dir, by a command line that runs git where that is.
func Through(git []string, dir string) Link {
	escape := strings.NewReplacer("%", "%%", " ", "% ")
	var words []string
	for _, word := range git {
		words = append(words, escape.Replace(word))
	}
	return Link("ext::" + strings.Join(words, " ") + " %s " + escape.Replace(dir))
}

// PushTo gives a guest refs. It is no publication, so the user's pre-push hook does not run.
func (r Repo) PushTo(ctx context.Context, to Link, refspecs ...string) error {
	args := []string{"-c", "protocol.ext.allow=always", "push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed", noRecursion, string(to)}
	_, err := r.git(ctx, append(args, refspecs...)...)
	return err
}

// FetchFrom takes exactly these refs from a guest, and checks every object.
func (r Repo) FetchFrom(ctx context.Context, from Link, refspecs ...string) error {
	_, err := r.git(ctx, append([]string{
		"-c", "protocol.ext.allow=always", "-c", "fetch.fsckObjects=true", "fetch", "--quiet", "--no-tags", "--no-prune", "--refmap=",
		noRecursion, "--no-write-fetch-head", "--no-auto-gc", string(from),
	}, refspecs...)...)
	return err
}

// CreateBranches makes branches that have no worktree.
func (r Repo) CreateBranches(ctx context.Context, commit string, branches []string) error {
	if err := r.checkCase(ctx, branches); err != nil {
		return err
	}
	var script strings.Builder
	for _, branch := range branches {
		fmt.Fprintf(&script, "create refs/heads/%s %s\n", branch, commit)
	}
	// With a reflog, commits that a guest rewrites away can still be found.
	_, err := r.gitWith(ctx, proc.Cmd{Args: []string{"update-ref", "--create-reflog", "--stdin"}, Stdin: strings.NewReader(script.String())})
	return err
}

// Contains reports whether a commit is in the history of tip.
func (r Repo) Contains(ctx context.Context, tip, commit string) bool {
	_, err := r.git(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, tip)
	return err == nil
}

// NewestRef is the ref directly under a prefix whose commit is the newest.
func (r Repo) NewestRef(ctx context.Context, prefix string) (string, error) {
	ref, err := r.git(ctx, "for-each-ref", "--count=1", "--sort=-committerdate", "--format=%(refname)", prefix+"*")
	if err == nil && ref == "" {
		err = fmt.Errorf("nothing arrived under %s", prefix)
	}
	return ref, err
}

// Writable lists the directories of the repository that a commit in a linked worktree writes.
func (r Repo) Writable() (dirs []string) {
	for _, name := range []string{"objects", "refs", "logs", "lfs", "reftable"} {
		if path := filepath.Join(string(r), name); Dir(path).Exists() {
			dirs = append(dirs, path)
		}
	}
	return dirs
}

// Aside lists the refs of a private clone, tags too, that hold commits which its branch and its remotes lack.
func (d Dir) Aside(ctx context.Context, branch string) (refs []string, err error) {
	lacking, err := d.git(ctx, "rev-list", "--ignore-missing", "--all", "--not", "--remotes", "--glob="+givenTags, "refs/heads/"+branch, "--")
	if err != nil || lacking == "" {
		return nil, err
	}
	all, err := d.git(ctx, "show-ref", "--dereference")
	for line := range strings.Lines(all) {
		if commit, ref, _ := strings.Cut(strings.TrimSpace(line), " "); strings.Contains(lacking, commit) {
			refs = append(refs, strings.TrimSuffix(ref, "^{}"))
		}
	}
	return refs, err
}

// Linked lists the other worktrees of a private clone.
func (d Dir) Linked(ctx context.Context) (dirs []Dir, err error) {
	out, err := d.git(ctx, "worktree", "list", "--porcelain", "-z")
	for i, line := range splitNUL(out) {
		if path, ok := strings.CutPrefix(line, "worktree "); ok && i > 0 { // the first is its own
			dirs = append(dirs, Dir(path))
		}
	}
	return dirs, err
}

// Keep copies refs, and each entry of the stash, under a prefix.
func (d Dir) Keep(ctx context.Context, prefix string, refs []string) error {
	for _, ref := range refs {
		commits := ref
		if ref == "refs/stash" {
			commits, _ = d.git(ctx, "rev-list", "--walk-reflogs", ref)
		}
		for i, commit := range strings.Fields(commits) {
			if _, err := d.git(ctx, "update-ref", fmt.Sprintf("%s%s-%d", prefix, strings.TrimPrefix(ref, "refs/"), i), commit); err != nil {
				return err
			}
		}
	}
	return nil
}

// Author is the environment that makes git elsewhere commit as the user does here.
func (d Dir) Author(ctx context.Context) []string {
	ident, _ := d.git(ctx, "var", "GIT_AUTHOR_IDENT")
	name, rest, found := strings.Cut(ident, " <")
	email, _, _ := strings.Cut(rest, ">")
	if !found {
		return ownIdentity
	}
	return []string{"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + email, "GIT_COMMITTER_NAME=" + name, "GIT_COMMITTER_EMAIL=" + email}
}

// Include copies into the directory what a checkout's .worktreeinclude lists, and reports whether that is anything.
func (d Dir) Include(ctx context.Context, from Dir) (bool, error) {
	files, err := from.Top().included(ctx)
	if err != nil {
		return false, err
	}
	return len(files) > 0, d.copyIn(from.Top(), files)
}
