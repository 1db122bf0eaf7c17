package pilot

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"amux/agents"
	"amux/internal/files"
	"amux/worktree"
)

// shelf is where the workspace keeps what this workflow's phases share.
func (f *flight) shelf() string { return f.State.Shared(f.workspace.ID, f.workflow.Name) }

// copied reports whether the workflow's copy names a file, which may well hold a secret.
func (f *flight) copied(file string) bool {
	return slices.ContainsFunc(f.workflow.Copy, func(pattern string) bool {
		return doublestar.MatchUnvalidated(path.Clean(pattern), file) || doublestar.MatchUnvalidated(path.Join(pattern, "**"), file)
	})
}

// share copies the shared files that a worktree lacks into it.
func (f *flight) share(dir string) error { return copyFiles(f.shelf(), dir, []string{"**"}, false) }

// shared reports whether the shelf has a file.
func (f *flight) shared(file string) bool {
	return worktree.Dir(filepath.Join(f.shelf(), file)).Exists()
}

// holds reports whether a directory has something for each pattern.
func holds(dir string, patterns []string) bool {
	return !slices.ContainsFunc(patterns, func(pattern string) bool {
		found, _ := doublestar.Glob(os.DirFS(dir), path.Clean(pattern))
		return len(found) == 0
	})
}

// copyFiles copies the ordinary files that patterns name, or that lie under them. It follows no link out of either side.
func copyFiles(from, to string, patterns []string, replace bool) error {
	if len(patterns) == 0 || !worktree.Dir(from).Exists() {
		return nil
	}
	source, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	target, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer target.Close()
	visit := func(file string, entry fs.DirEntry) error {
		if !entry.Type().IsRegular() || strings.HasPrefix(file+"/", ".git/") || strings.HasSuffix(file, unfinished) {
			return nil
		}
		if _, err := target.Lstat(file); err == nil && !replace {
			return nil
		}
		return copyFile(source, target, file)
	}
	for _, pattern := range patterns {
		for _, glob := range []string{path.Clean(pattern), path.Join(pattern, "**", "*")} {
			if err := doublestar.GlobWalk(source.FS(), glob, visit, doublestar.WithFilesOnly(), doublestar.WithNoFollow()); err != nil {
				return err
			}
		}
	}
	return nil
}

// unfinished ends the name of a copy that is being written.
const unfinished = ".amux-unfinished"

// copyFile renames its copy into place, since another card may be reading that.
func copyFile(source, target *os.Root, file string) error {
	in, err := source.Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := target.MkdirAll(path.Dir(file), 0o755); err != nil {
		return err
	}
	temporary := path.Join(path.Dir(file), agents.NewID()+unfinished)
	if err := files.Copy(target, temporary, in); err != nil {
		return err
	}
	return target.Rename(temporary, file)
}
