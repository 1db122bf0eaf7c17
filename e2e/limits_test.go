package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"amux/e2e/rig"
)

// memoryCap starts a script in which memory runs out at 1 GB, and which can make a long text with `many COUNT TEXT`.
// The race detector takes several times a program's memory, so it gets more.
func memoryCap() string {
	kilobytes := 1 << 20
	if rig.Racing {
		kilobytes *= 8
	}
	return fmt.Sprint("ulimit -d ", kilobytes, "; ", longTexts)
}

const longTexts = `many() { yes "$2" | head -n "$1" | tr -d '\n'; }; endless() { yes "$1" | tr -d '\n'; }; `

func TestOversizedInputIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	const fresh = "mkdir -p .amux/roles .amux/workflows ~/.config/amux/roles; "
	loud := "1200000000" // bytes: more than the cap
	if rig.Racing {
		loud = "400000000" // neither reaches its cap, and it copies too slowly for more
	}
	for name, c := range map[string]struct {
		script string
		code   int
		says   string
	}{
		"message":        {`yes | amux send nobody -`, 1, "1 MB"},
		"question":       {`yes | amux ask nobody -`, 1, "1 MB"},
		"card body":      {`yes | amux card add x --body -`, 1, "64 KB"},
		"card title":     {`amux card add "$(many 100000 a)"`, 1, "limit is 300"},
		"glob":           {`amux card add x --paths "$(many 50000 '*a')"`, 1, "over 500 bytes"},
		"wide glob":      {`amux card add x --paths "$(many 8 "{$(many 30 ,)}")x"`, 1, "over 1024"},
		"name":           {`amux spw "$(many 100000 a)"`, 1, "up to 64"},
		"command":        {`amux spw shop -a "$(many 110000 a)"`, 1, "at most 100000"},
		"team":           {`amux spw shop --team "$(many 15000 lead:64,)lead"`, 1, "over 256"},
		"MCP request":    {`(printf '{"id":"'; endless a) | amux mcp`, 1, "maximum line length"},
		"endless config": {`ln -s /dev/zero .amux/config.toml; amux config`, 1, "256 KB"},
		"nested config":  {`(printf 'agents = '; many 250000 '[') >.amux/config.toml; amux config`, 1, "config.toml:1"},
		"nested tables":  {`(printf 'team = '; many 80000 '{a=') >.amux/config.toml; amux config`, 1, "config.toml:1"},
		"long key":       {`(many 120000 a.; echo a=1) >.amux/config.toml; amux config`, 1, "2000 keys"},
		"unknown keys":   {`seq -f 'k%g=1' 25000 >.amux/config.toml; amux config`, 1, "2000 keys"},
		"many keys":      {`(echo '[providers.a.env]'; seq -f 'k%g=""' 25000) >.amux/config.toml; amux config`, 1, "2000 keys"},
		"loud cleanup":   {`echo "cleanup = 'yes | head -c ` + loud + `; exit 1'" >~/.config/amux/config.toml; amux spw shop -a cat >/dev/null; amux kw shop --clean`, 1, "cleanup failed"},
		"huge skills":    {`mkdir s; for f in SKILL.md $(seq 40); do yes | head -c 250000 >s/$f; done; printf 'skills=["s"]\n[[phase]]\nname="a"\nprompt="a"' >w.toml; amux workflow check ./w.toml`, 1, "over 8 MB"},
		"huge role":      {`yes | head -c 300000 >.amux/roles/x.md; amux team roles x`, 1, "256 KB"},
		"nested role":    {`(echo ---; many 250000 '['; printf '\n---\n') >.amux/roles/x.md; amux team roles x`, 1, "x.md"},
		"repeated keys":  {`(echo ---; yes a: | head -n 80000; echo ---) >.amux/roles/x.md; amux team roles x`, 1, "over 100"},
		"FIFO role":      {`mkfifo ~/.config/amux/roles/x.md; amux team roles x`, 1, "x.md"},
		"endless flow":   {`amux workflow check /dev/zero`, 1, "256 KB"},
		"many phases":    {`yes '[[phase]]' | head -n 1500 >w.toml; amux workflow check ./w.toml`, 1, "1 to 32"},
		"many faults":    {`(printf '[[phase]]\nname="a"\nprompt="'; many 80000 '{x}'; echo '"') >w.toml; amux workflow check ./w.toml`, 1, "{x} is not"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			wantBrief(r, r.Exec("", "sh", "-c", memoryCap()+fresh+c.script), c.code, c.says)
		})
	}

	t.Run("an agent's", func(t *testing.T) {
		t.Parallel()
		r := rig.New(t).WithStandIns()
		team := r.Team(rig.Remote, "codex")
		a, confined := team[0], team[1]
		const edit = `{"hook_event_name":"PostToolUse","tool_name":"apply_patch","tool_input":{"command":"`
		for _, payload := range []string{
			`printf '{"prompt":"'; endless a`,
			`endless '['`,
			`printf '{"tool_input":{"questions":['; many 20000000 '{},'; echo '{}]}}'`,
			`printf '` + edit + `'; seq -f '*** Add File: %.0f\n' 1000000 | tr -d '\n'; echo '"}}'`,
			`printf '{"hook_event_name":"UserPromptSubmit","session_id":"'; many 5000000 a; echo '"}'`,
			`mkfifo "$HOME/fifo"; echo '{"hook_event_name":"AfterAgent","transcript_path":"'"$HOME"'/fifo"}'`,
			`echo '{"hook_event_name":"AfterAgent","transcript_path":"/dev/zero"}'`,
		} {
			wantBrief(r, r.As(a, memoryCap()+"("+payload+") | amux event emit"), 0, "")
		}
		wantBrief(r, r.As(a, memoryCap()+"yes | amux note -"), 1, "limit is 65536")
		wantBrief(r, r.As(confined, memoryCap()+`(printf '{"prompt":"'; many 9000000 a; echo '"}') | amux event emit busy`), 0, "")
		wantBrief(r, r.As(confined, memoryCap()+`amux claim $(seq -f "$(many 200 '<')%g" 8000)`), 1, "8 MB")

		// The filter stands for a diff too large to commit in a test.
		r.Commit(a.Worktree, "big", "x")
		r.Write(filepath.Join(r.Root, "flood"), "#!/bin/sh\nexec yes\n")
		r.Git("config", "diff.external", filepath.Join(r.Root, "flood"))
		wantBrief(r, r.Exec("", "sh", "-c", memoryCap()+"amux --json diff shop task0 --agent "+a.Name), 1, "over 128 MB")
		wantBrief(r, r.As(a, memoryCap()+"rm .git; ln -s /dev/zero .git; amux claim --check x"), 0, "")
	})
}

// wantBrief wants an outcome, and an error that a person can read.
func wantBrief(r *rig.Rig, res rig.Result, code int, says string) {
	r.T.Helper()
	if res.Code != code || !strings.Contains(res.Out+res.Err, says) || len(res.Err) > 8000 {
		r.T.Errorf("want exit %d and %q; got exit %d and %d bytes of error: %.300s%.300s", code, says, res.Code, len(res.Err), res.Out, res.Err)
	}
}
