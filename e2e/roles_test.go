package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/events"
	"amux/roles"
)

func cast(team []events.Agent) (out string) {
	for _, a := range team {
		out += fmt.Sprintf("%s=%s %s%s; ", a.Role, a.Spec(), a.Access, map[bool]string{true: " guarded"}[a.Guarded])
	}
	return strings.TrimSuffix(out, "; ")
}

func TestRolesOverrideAndAreReadLeniently(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	role := func() roles.Role { return r.JSON[roles.Role]("team", "roles", "Planner") }
	r.Says(role().Text, "You plan")
	r.Write(r.Home+"/.config/amux/roles/planner.md", "\r---\raccess: full\r---\rMine\r")
	r.Is("the user's", role().Access+" "+role().Text, "full Mine")
	r.Write(r.Dir+"/.amux/roles/PLANNER.MD", "\uFEFF---\r\nprovider: codex\r\nmodel: big\r\naccess: Read-Only\r\n---\r\nOurs\r\n---\r\ntoo\r\n")
	r.Is("the repository's", role().Text, "Ours\n---\ntoo")
	r.Is("as it says", cast(r.Spawn("spw", "shop", "--role", "planner")), "planner=codex@big read-only")
	r.Is("with flags", cast(spa(r, "--role", "planner", "-a", "claude", "--access", "edit")), "planner=claude edit")

	for content, want := range map[string]string{
		"---\nmodel: big\n":              "bad.md:1: the front matter is not closed",
		"---\n\ncolour: red\n---\n":      "line 3: field colour not found",
		"---\nmodel: [\n---\n":           "bad.md: line 3",
		"---\nmodel: a\n--- {}\n---\n":   "line 3: a second YAML document",
		"---\naccess: root\n---\n":       "not an access level",
		"---\nmodel: --dangerous\n---\n": "must be one word",
		"-\x00-\x00-\x00":                "not UTF-8",
	} {
		r.Write(r.Dir+"/.amux/roles/bad.md", content)
		r.Fails(want, "spa", "shop", "task0", "--role", "bad")
		r.Want(r.Try("team", "roles"), 0, "reviewer")
	}
	r.Write(r.Dir+"/.amux/roles/bad.md", "---\n")
	r.Fails("not closed", "team", "roles", "bad")
	r.Fails("not a role: use architect", "spa", "shop", "task0", "--role", "../roles/planner")
}

func TestARepositorysRoleGainsNothingWithoutTrust(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	r.Configure("[profiles.careful]\nagent = 'claude'\naccess = 'read-only'\n")
	r.Write(r.Home+"/.config/amux/roles/auditor.md", "---\nprovider: careful\n---\n")
	r.Team("bot")
	write := func(name, front string) { r.Write(r.Dir+"/.amux/roles/"+name+".md", "---\n"+front+"\n---\nText") }
	for _, c := range [][2]string{{"auditor", "provider: claude"}, {"shell", "provider: touch x"}, {"reviewer", "access: edit"}, {"boss", "access: full"}} {
		write(c[0], c[1])
		r.Fails("amux config trust", "spa", "shop", "task0", "--role", c[0])
	}
	for _, name := range []string{"reviewer", "auditor"} {
		write(name, "")
		r.Is("the limit of the role it overrides", spa(r, "--role", name)[0].Access, agents.ReadOnly)
	}
	r.Says(r.Amux("config", "trust"), "access: full")
	r.Is("once trusted", spa(r, "--role", "boss")[0].Access, agents.Full)
	write("boss", "access: full\nmodel: other")
	r.Fails("amux config trust", "spa", "shop", "task0", "--role", "boss")

	r.Write(r.Root+"/private.md", "outside the checkout")
	r.Is("link", os.Symlink(r.Root+"/private.md", r.Dir+"/.amux/roles/link.md"), nil)
	r.Fails("link.md", "spa", "shop", "task0", "--role", "link")
	r.Is("it was read", strings.Contains(r.Amux("team", "roles", "--json"), "outside the checkout"), false)
}

func TestTeamsAndTheirLead(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := r.Spawn("spw", "shop", "--team", "default", "--prompt", "build it")
	r.Is("default", cast(team), "lead=claude edit guarded; developer=claude edit; reviewer=claude read-only")
	r.Is("prompts", heard(r, team[0])+"/"+heard(r, team[1]), "build it/")
	r.Configure("[team]\nrelax_lead = true\n[teams.pair]\nroles = ['lead=claude@opus', 'developer:2']\n")
	r.Is("pair", cast(r.Spawn("spg", "shop", "pair", "--team", "pair", "-a", "codex")), "lead=claude@opus edit; developer=codex edit; developer=codex edit")
	r.Fails("a team is default", "spg", "shop", "x", "--team", "nobody")
	r.Write(r.Dir+"/.amux/config.toml", "[teams.ours]\nroles = ['lead=touch x']\n")
	r.Fails("amux config trust", "spg", "shop", "x", "--team", "ours")
}

func TestSpawnPolicies(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := r.Spawn("spw", "shop", "--team", "lead,developer=codex,reviewer")
	lead, developer, reviewer := team[0], team[1], team[2]
	add := func(a events.Agent, args string) rig.Result { return r.As(a, "amux spa shop task0 "+args) }
	r.Want(add(reviewer, "--access edit"), 1, "no more than your own")
	r.Want(add(developer, "-a 'touch x'"), 1, "needs full access")

	r.Configure("[team]\nspawn = 'lead'\n")
	r.Want(add(developer, ""), 1, "only a lead")
	r.Want(add(lead, ""), 0)
	// The policy is that of the caller's workspace, whatever the other repository says.
	r.Want(r.As(reviewer, "amux spw other -p "+r.NewRepo("other")), 1, "only a lead")

	r.Configure("[team]\nspawn = 'table'\n[team.may_start]\nlead = ['*']\ncodex = ['claude']\n")
	r.Want(add(developer, "-a codex"), 1, "may start claude here")
	r.Want(add(developer, "-a claude --role lead"), 1, "leave the role out")
	r.Want(add(developer, "-a claude"), 0)
	r.Want(add(reviewer, ""), 1, "may start nobody")

	r.Configure("[team]\nmax_depth = 1\n")
	r.Want(add(lead, "--name child"), 0)
	r.Want(add(r.Agent("child"), ""), 1, "team.max_depth")
	r.Configure("[team]\nspawn = 'anyone'\n")
	r.Want(add(lead, ""), 1, "config.toml:2", "open, lead or table")
}

func TestTheCapHoldsAcrossWorkspacesAndAtOnce(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	r.Configure("[team]\nmax_agents = 3\n")
	first := r.Team("claude")[0]
	r.Want(r.As(first, "amux spw far -p "+r.NewRepo("far")), 0)
	far := r.JSON[[]events.Agent]("lsg", "far")[0]
	var jobs []rig.Job
	for i := range 2 {
		jobs = append(jobs, r.Start(first, "amux spa shop task0"), r.Start(far, "amux spa far task0"), r.Start(far, fmt.Sprint("amux spg far t", i)))
	}
	started := 0
	for _, job := range jobs {
		if res := job.Wait(); res.Code == 0 {
			started++
		} else {
			r.Want(res, 1, "agents of shop may run 3")
		}
	}
	r.Is("started, and all", fmt.Sprint(started, len(r.Listed())), "2 4")
	spa(r) // a person is not counted
	r.Amux("ka", far.Name)
	r.Want(r.As(first, "amux spa shop task0 -a claude:2"), 1, "and have 2")
	r.Want(r.As(first, "amux spa shop task0"), 0)
}

func TestAnAgentCannotUndoWhatAPersonSetInAnotherWorkspace(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	a := r.Team("claude")[0]
	r.In(r.NewRepo("quiet")).Spawn("spw", "quiet", "-a", "claude")
	r.Amux("team", "off", "quiet")
	for _, command := range []string{"spa quiet task0", "spg quiet more"} {
		r.Want(r.As(a, "amux "+command+" --prompt hello"), 1, "teamwork is turned off in quiet")
	}
	r.Is("the agents", len(r.Listed()), 2)

	auto := r.In(r.NewRepo("auto"))
	auto.Amux("card", "add", "Later", "--type", "milestone")
	auto.Amux("board", "--auto")
	r.Want(r.As(a, "amux kw auto"), 1, "autopilot is on needs full access")
	r.Want(r.Try("kw", "auto"), 0, "turned the autopilot off")
}

func TestEditingARepositorysConfigDoesNotLiftItsSpawnPolicy(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	config := filepath.Join(r.Dir, ".amux/config.toml")
	r.Write(config, "[team]\nspawn = 'lead'\n")
	r.Amux("config", "trust")
	a := r.Team("claude")[0]
	r.Want(r.As(a, "amux spa shop task0"), 1, "only a lead")
	r.Write(config, "# edited\n[team]\nspawn = 'lead'\n")
	r.Want(r.As(a, "amux spa shop task0"), 1, "amux config trust")
}
