package worktree

import (
	"context"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"strings"

	"amux/internal/proc"
)

// Packed describes a pack that a private clone starts from.
type Packed struct {
	Base, Tip string // where an agent's branch starts, and where the integration branch is
	Shallow   []byte // the commits at which the history is cut off
}

// Pack writes the history of a commit and of the integration branch.
func (r Repo) Pack(ctx context.Context, base, integration string, to io.Writer) (p Packed, err error) {
	p.Base = base
	p.Shallow, _ = os.ReadFile(filepath.Join(string(r), "shallow")) // most have none
	if p.Tip, err = r.git(ctx, "rev-parse", "--verify", "refs/heads/"+integration); err != nil {
		return p, err
	}
	_, err = r.gitWith(ctx, proc.Cmd{
		Args:  []string{"pack-objects", "--quiet", "--revs", "--delta-base-offset", "--stdout"},
		Stdin: strings.NewReader(p.Base + "\n" + p.Tip + "\n"), Stdout: to,
	})
	return p, err
}

// givenTags holds the tags that a private clone came with, which are no work of its agent.
const givenTags = "refs/amux/given"

// Unpack makes the directory a private clone with branch checked out. It may be a clone already.
func (d Dir) Unpack(ctx context.Context, p Packed, pack io.Reader, branch, integrationRef string) error {
	first := []string{"init", "--quiet", "--object-format=sha1"}
	if Dir(filepath.Join(string(d), ".git")).Exists() {
		first = []string{"fetch", "--quiet", "--no-tags", "--no-auto-gc", ".", "+refs/tags/*:" + givenTags + "/*"}
	} else if len(p.Base) == 2*sha256.Size {
		first[2] = "--object-format=sha256"
	}
	if _, err := d.git(ctx, first...); err != nil {
		return err
	}
	if len(p.Shallow) > 0 {
		if err := os.WriteFile(filepath.Join(string(d), ".git", "shallow"), p.Shallow, 0o666); err != nil {
			return err
		}
	}
	for _, step := range []proc.Cmd{
		{Args: []string{"index-pack", "--stdin"}, Stdin: pack},
		{Args: []string{"config", "receive.shallowUpdate", "true"}},
		{Args: []string{"update-ref", integrationRef, p.Tip}},
		{Args: []string{"checkout", "--quiet", "--force", "-B", branch, p.Base}},
	} {
		if _, err := d.gitWith(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// MarkSafe lets git in a guest work in a mounted directory, which belongs to another user.
func (d Dir) MarkSafe(ctx context.Context) error {
	_, err := Dir("/").git(ctx, "config", "--global", "--add", "safe.directory", string(d))
	return err
}
