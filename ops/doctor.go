package ops

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"amux/agents"
	"amux/events"
	"amux/grid"
	"amux/internal/config"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/internal/text"
	"amux/providers"
	"amux/sandbox"
	"amux/tmuxctl"
	"amux/worktree"
)

// Level is how much a finding matters.
type Level string

// The levels. Only Broken stops amux from working.
const (
	Fine    Level = "ok"
	Absent  Level = "absent"
	Warning Level = "warning"
	Broken  Level = "error"
)

// Finding is one thing that the doctor looked at.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"` // what is so, and what to do about it
}

// Doctor checks the installation for work in dir. It opens no session, which would create the store.
func (c *Client) Doctor(ctx context.Context, dir string) ([]Finding, error) {
	hub, _, err := locate(c.SocketName)
	if err != nil {
		return nil, err
	}
	tmux, tmuxErr := tmuxctl.Version(ctx)
	if tmuxErr == nil {
		tmuxErr = hub.Tmux.Check(ctx)
	}
	git, gitErr := worktree.Version(ctx)
	found := []Finding{checkTool("tmux", tmux, "3.3", tmuxErr), checkTool("git", git, "2.38", gitErr)}
	found = append(found, checkStore(hub)...)
	if gitErr == nil {
		found = append(found, checkRepository(ctx, dir))
	}

	settings, finding := checkConfig(hub, dir)
	found = append(found, finding)
	recipes := providers.Recipes(settings)
	clis := make([]Finding, len(recipes))
	var group sync.WaitGroup
	for i, recipe := range recipes {
		group.Go(func() { clis[i] = checkProvider(ctx, recipe) })
	}
	group.Wait()
	if !slices.ContainsFunc(clis, func(f Finding) bool { return f.Level != Absent }) {
		clis = append(clis, Finding{"providers", Warning, "none is installed, so only `amux demo` and raw commands can run; install one of the above"})
	}
	return append(found, clis...), nil
}

func checkTool(name, version, oldest string, err error) Finding {
	if err != nil {
		return Finding{name, Broken, err.Error()}
	}
	parts := func(v string) []int {
		n := []int{0, 0}
		_, _ = fmt.Sscanf(strings.TrimPrefix(v, "next-"), "%d.%d", &n[0], &n[1])
		return n
	}
	// A build from a development branch has no number.
	if have := parts(version); have[0] > 0 && slices.Compare(have, parts(oldest)) < 0 {
		return Finding{name, Broken, fmt.Sprintf("%s is too old; upgrade to %s or later", version, oldest)}
	}
	return Finding{name, Fine, version}
}

func checkStore(h events.Hub) []Finding {
	db, err := store.Inspect(h.State.Store())
	if err != nil {
		return []Finding{{"store", Broken, err.Error()}}
	}
	found := []Finding{{"store", Fine, h.State.Store()}}
	var all []events.Agent
	if db != nil {
		defer func() { _ = db.Close() }()
		if all, err = events.Open(db, h.Socket()); err != nil {
			return []Finding{{"store", Broken, store.Explain(err, h.State.Store()).Error()}}
		}
	}
	down := len(all)
	all = slices.DeleteFunc(all, func(a events.Agent) bool { return !a.Server.Alive() })
	down -= len(all)
	if down > 0 {
		found = append(found, Finding{"agents", Warning, text.Count(down, "agent") + " went down with the tmux server; run `amux restore`"})
	}
	switch {
	case len(all) == 0:
		found = append(found, Finding{"controller", Fine, "not needed, since no agent runs"})
	case len(h.Bells().Listening(ControllerName(all[0].Server))) == 0:
		found = append(found, Finding{"controller", Warning, "not running, so messages wait; `amux lsw` starts it, and its errors are in " + h.Run().Log()})
	default:
		found = append(found, Finding{"controller", Fine, "running"})
	}
	for _, a := range all {
		if silent(db, a) {
			found = append(found, Finding{"hooks", Warning, fmt.Sprintf(
				"%s (%s) has sent none, so its messages cannot be proved; look in the CLI's settings for one that turns hooks off, such as disableAllHooks", a.Name, a.Provider)})
		}
	}
	return found
}

// silent reports whether an agent's CLI should have run a hook by now, and has not.
func silent(q store.Querier, a events.Agent) bool {
	p := providers.Named(a.Provider)
	if p == nil || a.Guest() || a.Reporter != "" || !a.Running() {
		return false
	}
	worked, _ := events.Worked(q, a.ID)
	return worked || p.Greets && a.State == agents.Idle
}

// checkConfig also returns the settings, which are empty if they cannot be read.
func checkConfig(h events.Hub, dir string) (config.Config, Finding) {
	loaded, err := grid.Settings(h.State, dir)
	if err != nil {
		return config.Config{}, Finding{"config", Broken, err.Error()}
	}
	if err := loaded.Untrusted(); err != nil {
		return loaded.Config, Finding{"config", Warning, err.Error()}
	}
	return loaded.Config, Finding{"config", Fine, "valid; `amux config` shows it"}
}

func checkRepository(ctx context.Context, dir string) Finding {
	checkout, err := worktree.Inspect(ctx, dir)
	switch {
	case err != nil:
		return Finding{"repository", Broken, err.Error()}
	case checkout.Repo == "":
		return Finding{"repository", Warning, dir + " is not in one, so agents would share it; run `git init` and commit, or pass -p"}
	case checkout.Head == "":
		return Finding{"repository", Warning, "it has no commit, so agents would share the directory; make the first commit"}
	case worktree.Dir(dir).Identity(ctx) != nil:
		return Finding{"repository", Warning, "git does not know who you are, so commits and merges would fail; set user.name and user.email with `git config`"}
	}
	return Finding{"repository", Fine, config.Top(dir)}
}

func checkProvider(ctx context.Context, r providers.Recipe) Finding {
	const unverified = "launch only and unverified: amux cannot read its state or deliver to it"
	path, err := proc.Find(r.Command[0])
	switch {
	case err != nil && r.Adapted == nil:
		return Finding{r.Name, Absent, r.Command[0] + " is not on PATH; " + unverified}
	case err != nil:
		return Finding{r.Name, Absent, fmt.Sprintf("%s is not on PATH; to use it, run `npm install -g %s@%s`", r.Command[0], r.Adapted.Package, r.Adapted.Tested)}
	case r.Adapted == nil:
		return Finding{r.Name, Warning, unverified + ", unless you make it run `amux event emit`"}
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	var stderr strings.Builder
	// Even for this, Codex writes to its home if it has one. HOME itself stays, since version managers need it.
	env := append(os.Environ(), "CODEX_HOME="+os.DevNull)
	out, err := proc.Run(ctx, proc.Cmd{Name: path, Args: append(slices.Clone(r.Command[1:]), "--version"), Env: env, Stderr: &stderr})
	out = cmp.Or(out, stderr.String())
	if err != nil {
		return Finding{r.Name, Warning, fmt.Sprintf("it does not run (%v: %s); install it again", err, text.Line(out, 100))}
	}
	if words := strings.Fields(out); !slices.Contains(words, r.Adapted.Tested) {
		return Finding{r.Name, Warning, fmt.Sprintf("%s, and amux was tested with %s; if messages wait on an unreadable screen, run `npm install -g %s@%[2]s`",
			text.Line(out, 60), r.Adapted.Tested, r.Adapted.Package)}
	}
	return Finding{r.Name, Fine, r.Adapted.Tested + ", the tested version"}
}

// Runtime checks a runtime, and changes nothing.
func Runtime(ctx context.Context, name string, p agents.Placement) (found []Finding) {
	p, err := sandbox.Settle(ctx, name, p)
	if err != nil {
		return []Finding{{"runtime", Broken, err.Error()}}
	}
	if name == agents.Host {
		return nil
	}
	for _, check := range sandbox.Preflight(ctx, name, p) {
		if check.Problem != "" {
			found = append(found, Finding{check.Name, Broken, check.Problem})
		} else {
			found = append(found, Finding{check.Name, Fine, check.Found})
		}
	}
	return found
}
