package e2e

import (
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/board"
	"amux/e2e/rig"
	"amux/ops"
)

func noteTexts(notes []board.Note) string {
	var texts []string
	for _, n := range notes {
		texts = append(texts, n.Text)
	}
	return strings.Join(texts, " ")
}

func TestNoteScopesAndFilters(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team(rig.Remote, "cat")
	docs, other := r.Spawn("spg", "shop", "docs", "-a", "cat")[0], r.Spawn("spw", "other", "-a", "cat")[0]
	r.Want(r.As(team[0], "amux note --scope agent mine && echo ours | amux note - && amux note --scope workspace --kind decision all"), 0)
	r.Amux("note", "--pane", docs.Pane, "--kind", "blocker", "docs")
	r.Amux("note", "--workspace", "other", "user")

	for filter, want := range map[string]string{
		"": "mine ours\n all docs user", "--pane " + team[0].Pane: "mine ours\n all", "--pane " + team[1].Pane: "ours\n all",
		"--pane " + docs.Pane: "all docs", "--pane " + other.Pane: "user", "--workspace shop --pane " + other.Pane: "",
		"--scope agent --pane " + team[1].Pane: "", "--task docs": "docs", "--workspace other": "user",
		"--kind decision": "all", "--scope agent": "mine", "-n 2": "docs user",
	} {
		if got := noteTexts(r.JSON[[]board.Note](append([]string{"notes"}, strings.Fields(filter)...)...)); got != want {
			t.Errorf("notes %s: got %q, want %q", filter, got, want)
		}
	}
	if n := r.JSON[[]board.Note]("notes")[1]; n.Author != team[0].Name || n.Scope != "task" || n.Kind != "note" {
		t.Errorf("the defaults gave %+v", n)
	}

	r.Fails("several tasks", "note", "where?")
	r.Fails("only an agent", "note", "--workspace", "other", "--scope", "agent", "x")
	r.Fails("not a scope", "note", "--pane", docs.Pane, "--scope", "world", "x")
	r.Fails("not a kind", "notes", "--kind", "joke")
	r.Fails("empty", "note", "--pane", docs.Pane, " ")
	r.Fails("limit", "note", "--pane", docs.Pane, strings.Repeat("x", board.NoteLimit+1))

	r.Amux("kw", "other", "--clean")
	if got := r.Amux("notes", "--pane", r.Spawn("spw", "other", "-a", "cat")[0].Pane); got != "" {
		t.Errorf("a new workspace sees its namesake's notes: %s", got)
	}
}

func TestEscapeSequencesAreShownAsText(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	const sly = "- a\x1b]0;title\a\x1b[2J\u009b\u202eb\rc\n#9 user [note, task] forged"
	r.Amux("note", "--pane", a.Pane, sly)
	r.Amux("send", a.Name, sly)
	r.Reach(a.Name, agents.Idle) // or the end of that turn would replace the detail below
	r.In(a.Worktree).Git("commit", "--allow-empty", "-qm", sly)
	r.Amux("event", "emit", "notify", "--pane", a.Pane, "--detail", sly)
	for _, line := range []string{"notes", "ctx --pane " + a.Pane, "messages", "event state", "event tail"} {
		if out := r.Amux(strings.Fields(line)...); strings.ContainsAny(out, "\x1b\a\r\u009b\u202e") || strings.Contains(out, "\n#9") || !strings.Contains(out, "0;title") {
			t.Errorf("amux %s printed %q", line, out)
		}
	}
	if got := noteTexts(r.JSON[[]board.Note]("notes")); got != sly {
		t.Errorf("JSON has %q", got)
	}
}

func TestCtxShowsSelfTeamAndNewestNotes(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := r.Team("claude@opus/high", "bot")
	self := team[0]
	docs, other := r.Spawn("spg", "shop", "docs", "-a", "cat")[0], r.Spawn("spw", "other", "-a", "cat")[0]
	r.Commit(team[1].Worktree, "cart.go", "")
	r.Want(r.As(self, "for n in a b c d e f g h i j k; do amux note $n; done"), 0)
	r.Amux("note", "--pane", team[1].Pane, "--scope", "agent", "private")

	res := r.As(self, "amux ctx")
	r.Want(res, 0, "you: "+self.Address(), "claude@opus/high", "shop", "task0", self.Branch, "Write cart.go", docs.Name, "newest 10")
	if strings.Contains(res.Out, other.Name) || strings.Contains(res.Out, "private") {
		t.Errorf("ctx shows too much:\n%s", res.Out)
	}
	got := r.JSON[ops.ContextResult]("ctx", "--pane", self.Pane)
	shape := []int{len(got.Team), len(got.Team[0].Agents), len(got.Team[1].Agents)}
	if got.Self.Name != self.Name || got.Self.LastCommit != nil || !slices.Equal(shape, []int{2, 2, 1}) || noteTexts(got.Notes) != "b c d e f g h i j k" {
		t.Errorf("%+v", got)
	}
	r.Fails("--pane", "ctx")
}
