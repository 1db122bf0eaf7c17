package worktree

import (
	"cmp"
	"context"
	"encoding/hex"
	"path/filepath"
	"strings"

	"amux/internal/files"
)

// What git's own files tell without starting git.

// Merging reports whether a merge is waiting to be concluded in the worktree.
func (d Dir) Merging() bool {
	return Dir(filepath.Join(d.follow(".git"), "MERGE_HEAD")).Exists()
}

// head is a linked worktree's commit. A ref that has just moved is usually a file, which saves asking git.
func (d Dir) head(ctx context.Context) (string, error) {
	admin := Dir(d.follow(".git"))
	value := admin.read("HEAD")
	if ref, ok := strings.CutPrefix(value, "ref: "); ok {
		value = Dir(admin.follow("commondir")).read(ref)
	}
	if isID(value) {
		return value, nil
	}
	return d.git(ctx, "rev-parse", "HEAD")
}

func isID(value string) bool {
	_, err := hex.DecodeString(value)
	return err == nil && len(value) >= 40
}

// follow is the directory that one of git's pointer files names.
func (d Dir) follow(file string) string {
	target := strings.TrimPrefix(d.read(file), "gitdir: ")
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(string(d), cmp.Or(target, file))
}

// read returns one of git's one-line files, which an agent can replace with anything.
func (d Dir) read(file string) string {
	return strings.TrimSuffix(string(files.Tail(filepath.Join(string(d), file), 8<<10)), "\n")
}
