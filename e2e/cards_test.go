package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"amux/agents"
	"amux/board"
	"amux/e2e/rig"
	"amux/events"
)

func TestCardFieldsAndTheirJSON(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Is("the list before any workspace", r.Amux("card", "list", "--json"), "[]")
	r.Is("the first card", r.Amux("card", "add", "Shop", "--type", "milestone"), "1")
	r.Amux("card", "add", "Cart", "--parent", "1", "--paths", "cart/", "--paths", "*.{go,md}", "--ttl", "2m")
	r.Want(r.Exec("Line one\nline two", "amux", "card", "add", "Total", "--parent", "#1", "--after", "2", "--type", "BUG", "--body", "-"), 0, "3")
	r.Says(r.Amux("card", "list", "--json"),
		`{"id":1,"title":"Shop","type":"milestone","status":"todo","assignee":"","parent":null,"after":[],"paths":[],`,
		`"paths":["cart/**","*.{go,md}"]`, `"type":"bug","status":"todo","assignee":"","parent":1,"after":[2],"paths":[],"waits":1`)
	r.Is("the lease", r.Card(2).TTL, 120)
	r.Is("the standard lease", r.Card(3).TTL, 1800)
	r.Says(r.Amux("card", "show", "3"), "#3 Total", "#2 (1 unfinished)", "    Line one\n    line two")

	r.Amux("card", "edit", "3", "--title", "Sum", "--after", "none", "--parent", "none", "--body", "", "--paths", "sum.go", "--workflow", "manual")
	c := r.Card(3)
	r.Is("the edited card", fmt.Sprint(c.Title, c.After, c.Parent, c.Waits, c.Body, c.Paths, c.Type, c.Workflow), fmt.Sprint("Sum", board.IDs{}, board.ID(0), 0, "", []string{"sum.go"}, "bug", "manual"))

	for _, step := range [][2]string{
		{"block 2 no API", "blocked"}, {"review 2", "review"}, {"done 2 shipped", "done"}, {"done 2", "done"}, {"comment 2 nice", "done"}, {"drop 2", "todo"},
	} {
		r.Is(step[0], string(r.JSON[board.Card](strings.Fields("card "+step[0])...).Status), step[1])
	}
	r.Is("the history", noteTexts(r.Card(2).Comments), "no API asks for a review shipped nice put it back")
	r.Is("notes, which leave comments out", r.Amux("notes"), "")
}

func TestCardTextStaysText(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for want, args := range map[string][]string{
		"- item": {"- item"}, "--force is broken": {"--force is broken"}, "--help": {"--", "--help"}, "-1 is wrong": {"-1", "is", "wrong"},
		"drop --json from ls": {"drop", "--json", "from", "ls"}, "two lines": {"two\n\tlines"}, `$(x) '%s' #{pane_id}`: {`$(x) '%s' #{pane_id}`},
	} {
		c := r.JSON[board.Card](append([]string{"card", "add"}, args...)...)
		r.Amux(append([]string{"card", "comment", c.ID.String()}, args...)...)
		r.Is("the title", c.Title, want)
		r.Is("the comment", strings.Join(strings.Fields(noteTexts(r.Card(c.ID).Comments)), " "), want)
	}
	const sly = "a\x1b]0;title\a\x1b[2J\u202eb\n#9 forged"
	id := r.Amux("card", "add", sly, "--body", sly)
	r.Amux("card", "comment", id, sly)
	if out := r.Amux("card", "show", id) + r.Amux("card", "list"); strings.ContainsAny(out, "\x1b\a\u202e") || strings.Contains(out, "\n#9") {
		t.Errorf("it printed %q", out)
	}
}

func TestCardMistakesAreRefusedWithACause(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for _, line := range []string{"add one", "add two --after 1 --parent 1", "add three --after 2 --parent 2", "add gone", "archive 4"} {
		r.Amux(strings.Fields("card " + line)...)
	}
	before := r.Amux("card", "list", "--json")
	for line, want := range map[string]string{
		"edit 1 --after 3": "cycle", "edit 1 --after 1": "cycle", "edit 1 --parent 3": "cycle", "edit 1": "nothing to change",
		"add x --after 99": "no card #99", "add x --parent 99": "no card #99", "add x --after 4": "archived", "add x --after one": "not a card's number",
		"add x --type epic": "not a type", "add x --paths ../a": "inside the repository", "add x --paths [a": "not a glob", "add x --ttl soon": "seconds",
		"add x --to nobody": "not found", "add x --workflow nope": "not a workflow", "add": "missing", "done": "missing",
		"show 0": "not a card's number", "done -1": "not a card's number", "done 99": "no card #99", "done 4": "archived", "archive 1": "#2 waits for it",
		"comment 1": "empty", "block 1": "reason", "pick": "only an agent", "list --mine": "only an agent", "list --status late": "not a status",
		"done 1 --workspace other": "belongs to repo", "-L other show 1": "another socket",
		"add " + strings.Repeat("x", 301): "--body", "comment 1 " + strings.Repeat("x", board.NoteLimit+1): "limit",
		"add x --body " + strings.Repeat("x", board.NoteLimit+1): "limit", "add x" + strings.Repeat(" --paths a", 257): "at most 256",
	} {
		r.Fails(want, strings.Fields("card "+line)...)
	}
	r.Fails("title is empty", "card", "add", " ")
	r.Is("the cards", r.Amux("card", "list", "--json"), before)
}

func TestCardListShowsTheHierarchyAndFilters(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for _, line := range []string{
		"add Shop --type initiative", "add Loose", "add Cart --type milestone --parent 1", "add Items --parent 3", "add Total --parent 3 --after 4,2",
		"add Dropped --parent 3", "done 4", "archive 6",
	} {
		r.Amux(strings.Fields("card " + line)...)
	}
	r.Is("the list", r.Amux("card", "list"), `#1  todo  -  Shop (initiative, 0/1 done)
#3  todo  -    Cart (milestone, 1/2 done)
#4  done  -      Items
#5  todo  -      Total (after #2 #4)
#2  todo  -  Loose`)
	for filter, want := range map[string]string{"--status done": "#4", "--parent 3": "#4 #5", "--ready": "#2", "--archived": "#6", "-n 4": "#1 #2 #3 #5"} {
		r.Is(filter, r.Cards(strings.Fields(filter)...), want)
	}
	r.Want(r.Try("card", "list", "-n", "2"), 0, "3 more cards")
	r.Want(r.Try("card", "list", "--status", "review"), 0, "no card matches")
	r.Amux("card", "archive", "--undo", "6")
	r.Is("the progress", r.Card(3).Children, board.Progress{Done: 1, Total: 3})
}

func TestCardsBelongToTheWorkspaceAndOutliveAgents(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	sub := filepath.Join(r.Dir, "a/b")
	r.Write(sub+"/file", "")
	r.In(sub).Amux("card", "add", "Before any agent", "--paths", "cart.go")
	first := r.Team("claude")[0]
	r.Want(r.As(first, "amux card pick"), 0, "#1 Before any agent")
	r.Is("the cards from a worktree", r.In(first.Worktree).Cards(), "#1")
	r.Is("the cards of another repository", r.In(r.NewRepo("else")).Cards(), "")

	r.Amux("kw", "shop")
	r.Eventually("the card is free again", func() bool { return r.Card(1).Status == board.Todo })
	r.Says(noteTexts(r.Card(1).Comments), "back to todo", first.Branch)
	r.Amux("kw", "shop", "--clean")
	second := r.Team("claude")[0]
	r.Want(r.As(second, "amux card pick"), 0, "#1 Before any agent", first.Branch)

	stranger := r.Spawn("spw", "site", "-a", "claude")[0]
	r.Fails("several workspaces", "card", "add", "Whose?")
	r.Amux("card", "add", "By name", "--workspace", "site")
	r.Amux("card", "add", "By assignee", "--to", stranger.Name)
	r.Is("site's cards", r.Cards("--workspace", "site"), "#2 #3")
	r.Is("shop's cards", r.Cards("--workspace", "shop"), "#1")
	r.Fails("card's workspace", "card", "assign", "1", stranger.Name)
	for _, command := range []string{"show 1", "pick 1", "done 1", "add x --after 1"} {
		r.Want(r.As(stranger, "amux card "+command), 1, "no card #1")
	}
	r.Want(r.As(stranger, "amux card list --workspace shop"), 1, "another workspace")
	r.Want(r.As(stranger, "amux card pick --pane "+second.Name), 1, "only a person")
	r.Want(r.As(stranger, "amux card edit 2 --workflow manual"), 1, "full access")
}

func TestPickPrefersMyAssignmentsAndSkipsWhatIsNotReady(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := r.Team("codex", "claude") // the first goes through a sandbox's channel
	me, other := team[0], team[1]
	for _, line := range []string{
		"Goal --type milestone", "Theirs --to " + other.Name, "Later --after 2", "Free", "Mine-later --after 2 --to " + me.Name, "Mine --to " + me.Name, "Talk --with " + other.Name,
	} {
		r.Amux(strings.Fields("card add " + line)...)
	}
	r.Want(r.As(me, "amux card pick"), 0, "#6 Mine", "active")
	r.Want(r.As(me, "amux card pick"), 0, "#4 Free")
	r.Want(r.As(me, "amux card pick"), 1, "no card is ready")
	r.Want(r.As(me, "amux card pick 4"), 0, "#4 Free")
	r.Want(r.As(me, "amux card pick 2"), 1, other.Name+"'s")
	r.Want(r.As(me, "amux card pick 5"), 1, "comes after #2")
	r.Want(r.As(me, "amux card done 4 && amux card pick 4"), 1, "finished")
	r.Is("my cards", r.Cards("--mine", "--pane", me.Name), "#4 #5 #6")
	r.Is("the status after a repeated assignment", r.JSON[board.Card]("card", "assign", "6", me.Name).Status, board.Active)

	r.Amux("card", "done", "2")
	r.Want(r.As(me, "amux card pick && amux card pick"), 0, "#5 Mine-later", "#3 Later")
	r.Amux("card", "assign", "5", other.Name)
	r.Hears(me, `"Mine-later" is now `+other.Name)
	r.Amux("card", "archive", "3")
	r.Hears(me, `"Later" was archived`)
}

func TestThirtyTwoAgentsNeverShareACard(t *testing.T) {
	t.Parallel()
	const cards = 200
	r := rig.New(t)
	r.Want(r.Exec("", "sh", "-c", fmt.Sprintf("for n in $(seq %d); do amux card add card $n || exit; done", cards)), 0)
	team := r.Spawn("spw", "shop", "--shared", "-a", rig.Sleeper+":32")
	r.Is("the agents", len(team), 32)
	picked := make([]rig.Result, len(team))
	var all sync.WaitGroup
	for i, a := range team {
		all.Go(func() {
			picked[i] = r.Exec("", "sh", "-c", "while amux card pick --json --pane "+a.Name+"; do :; done")
		})
	}
	all.Wait()
	holders := map[board.ID]string{}
	for i, res := range picked {
		r.Says(res.Err, "no card is ready")
		for line := range strings.Lines(res.Out) {
			var c board.Card
			if err := json.Unmarshal([]byte(line), &c); err != nil || holders[c.ID] != "" {
				t.Fatalf("%s picked %s, which %q has (%v)", team[i].Name, line, holders[c.ID], err)
			}
			holders[c.ID] = team[i].Name
		}
	}
	r.Is("the cards picked", len(holders), cards)
	for _, c := range r.JSON[[]board.Card]("card", "list") {
		r.Is("the holder of "+c.ID.String(), c.Assignee, holders[c.ID])
	}
}

func TestFinishingACardWakesWhoeverItUnblocks(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := r.Team("claude:3")
	lead, first, second := team[0], team[1], team[2]
	r.Want(r.As(lead, fmt.Sprintf(`set -e; amux card add Cart --to %[1]s; amux card add API
		amux card add Total --after 1,2 --to %[2]s --body "In euros"; amux card add Docs --after 1; amux card add Tests --after 1 --to %[1]s`, first.Name, second.Name)), 0)
	r.Hears(first, "amux card pick 1")
	r.Want(r.As(first, "amux card pick && amux card done 1"), 0, `"Tests" is assigned to you`)
	r.Hears(first, `"Tests" is assigned to you`)
	r.Hears(lead, `"Docs" is ready`, first.Name+" finished it", first.Branch)
	r.Amux("card", "review", "2")
	r.Is("what the one who still waits was sent", len(messagesTo(r, second)), 0)
	r.Amux("card", "done", "2")
	r.Hears(second, "amux card pick 3", "In euros")

	r.Amux("card", "review", "2", "Not so fast")
	r.Is("what it waits for once that is taken up again", r.Card(3).Waits, 1)
}

func TestAnAgentIsNotCalledToACardThatItHasTaken(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	a := r.Team("claude")[0]
	r.Want(r.As(a, "amux team focus"), 0)
	r.Amux("card", "add", "Cart", "--to", a.Name, "--body", "One\n\nTwo")
	r.Want(r.As(a, "amux card pick"), 0)
	r.Is("the notices that wait", len(r.Messages("--status", "pending")), 0)
	r.Amux("card", "add", "Total", "--to", a.Name, "--after", "1")
	r.Amux("card", "add", "Docs", "--to", a.Name, "--after", "1")
	r.Amux("card", "comment", "2", "In euros")
	r.Want(r.As(a, "amux card done 1 && amux card pick 2 && amux team back"), 0)
	r.Hears(a, "In euros", "amux card pick 3")
	r.Is("the cards that it was called to", strings.Count(strings.Join(r.Prompts(a.Name), ""), "is assigned to you"), 1)
}

func TestAnArchivedCardDoesNotComeBackToWaitForEver(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Amux("card", "add", "Cart")
	r.Amux("card", "add", "Total", "--after", "1")
	r.Says(r.Amux("card", "archive", "2"), "archived")
	r.Amux("card", "archive", "1")
	r.Fails("amux card archive --undo 1", "card", "archive", "--undo", "2")
	r.Amux("card", "archive", "--undo", "1")
	r.Amux("card", "archive", "--undo", "2")
	r.Is("what it waits for", r.Card(2).Waits, 1)
}

func messagesTo(r *rig.Rig, a events.Agent) (bodies []string) {
	for _, m := range r.Messages("-n", "1000") {
		if m.To == a.Name {
			bodies = append(bodies, m.Body)
		}
	}
	return bodies
}

func TestCommentsArriveAsOneMessageWhenIdle(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team(rig.Remote + ":4")
	creator, assignee, named, bystander := team[0], team[1], team[2], team[3]
	r.Want(r.As(creator, "amux card add Cart --to "+assignee.Name), 0)
	r.Hears(assignee, "assigned to you")
	release := r.Occupy(assignee)
	r.Amux("card", "comment", "1", "first")
	r.Want(r.As(creator, fmt.Sprintf("amux card comment 1 'second, @%s. Mail me@%s or @nobody'", named.Name, bystander.Name)), 0)
	r.Amux("card", "comment", "1", "third for @"+assignee.Name, strings.Repeat("long ", 1000))
	r.Hears(named, "second")
	r.Hears(creator, "first", "third")
	r.Is("the prompts of the busy assignee", len(r.Prompts(assignee.Name)), 2)
	release()
	r.Hears(assignee, "third")
	batch := r.Bodies(assignee)[2]
	r.Says(batch, "user wrote: first", creator.Name+" wrote: second", "third", "`amux card show 1` has the rest")
	r.Is("how often the last is in it", strings.Count(batch, "third"), 1)
	r.Is("what the bystander was sent", len(messagesTo(r, bystander)), 0)
	r.Is("the creator was sent its own", strings.Contains(strings.Join(messagesTo(r, creator), ""), "second"), false)
}

func TestACommentThatArrivesAsABatchIsTypedIsNeitherLostNorRepeated(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	gate := filepath.Join(r.Root, "gate")
	a := r.Team("bot -gate " + gate)[0]
	r.Amux("card", "add", "Cart", "--to", a.Name)
	r.Hears(a, "assigned to you") // typed, and not yet reported
	r.Amux("card", "comment", "1", "<0>")
	r.Write(gate, "")
	var words []string
	for n := range 30 {
		words = append(words, fmt.Sprintf("<%d>", n))
	}
	for _, word := range words[1:] {
		r.Amux("card", "comment", "1", word)
	}
	r.Hears(a, words[len(words)-1])
	got := slices.DeleteFunc(strings.Fields(strings.Join(r.Bodies(a), " ")), func(word string) bool { return word[0] != '<' })
	r.Is("the comments", strings.Join(got, ""), strings.Join(words, ""))
	r.Eventually("each message is proved", func() bool { return len(r.Messages("--status", "delivered")) == len(r.Messages()) })
}

func TestADiscussionIsClosedWithASummary(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team(rig.Remote + ":3")
	host, first, second := team[0], team[1], team[2]
	r.Want(r.As(host, "amux card add 'Cents or floats?' --body 'For prices' --with "+first.Name), 0)
	r.Hears(first, host.Name+" asks you to discuss", "For prices")
	r.Amux("card", "edit", "1", "--with", first.Name+","+second.Name)
	r.Want(r.As(first, "amux card comment 1 Cents"), 0)
	r.Hears(second, "asks you to discuss", first.Name+" wrote: Cents")
	r.Says(r.Amux("card", "list"), "with "+first.Name+" "+second.Name)
	r.Want(r.As(host, "amux card done 1"), 1, "summary")
	r.Want(r.As(host, "amux card done 1 Integer cents"), 0)
	r.Hears(first, "closed the discussion", "Integer cents")
	r.Is("the invitations to the first", strings.Count(strings.Join(r.Bodies(first), ""), "asks you"), 1)
	r.Is("the summary's kind", r.Card(1).Comments[1].Kind, "decision")
	r.AllReach(team, agents.Idle)
}

func TestCompletionOffersCardsRolesAndWorkflows(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Configure("teams.pair.roles = ['developer', 'reviewer']")
	a := r.Spawn("spw", "shop", "-a", rig.Sleeper)[0]
	r.Want(r.Exec("", "sh", "-c", "amux card add Cart && amux card add Old && amux card archive 2"), 0)
	for line, want := range map[string]string{
		"card done": "1\ttodo: Cart\n:4", "card add x --after": "1\ttodo: Cart\n:4", "card archive --undo": "2\ttodo: Old\n:4",
		"card assign 1": a.Name, "card add x --to": a.Name, "card list --status": "todo\nassigned", "card add x --type": "task\nbug",
		"spa shop task0 --role": "reviewer\n", "team roles": "lead\n", "spw x --team": "default\npair\n",
		"card start 1 --workflow": "manual\n", "workflow show": "manual\n", "workflow check": "manual\n", "claim": ":0",
	} {
		r.Says(r.Amux(append(strings.Fields("__complete "+line), "")...), want)
	}
	r.Is("what a message's id is completed with", r.Amux("__complete", "reply", ""), ":4")
}

func TestAFirstCardGoesToTheWorkspaceUsedLast(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Spawn("spw", "shop", "-a", "cat")
	r.Spawn("spw", "slip", "-a", "cat")
	r.Amux("kw", "slip", "--clean")
	r.Amux("kw", "shop", "--clean")
	r.Amux("card", "add", "Cart")
	r.Says(r.Amux("card", "list", "--workspace", "shop"), "Cart")
}
