package rig

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"amux/agents"
	"amux/events"
	"amux/internal/proc"
)

// Result is how a command ended.
type Result struct {
	Out, Err string
	Code     int
}

// Command prepares a program to run on the rig, for a test that starts or signals it itself.
func (r *Rig) Command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 2*Patience)
	r.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program(name), args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.Dir, r.Env, Patience
	return cmd
}

func program(name string) string {
	if name == "amux" {
		return filepath.Join(Bin, name)
	}
	return name
}

// Exec runs a program to its end. It is safe to call from any goroutine.
func (r *Rig) Exec(stdin, name string, args ...string) Result {
	var out, stderr strings.Builder
	ctx, cancel := context.WithTimeout(context.Background(), 2*Patience)
	defer cancel()
	code := 0
	if _, err := proc.Run(ctx, proc.Cmd{
		Name: program(name), Args: args, Dir: r.Dir, Env: r.Env, Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &stderr,
	}); err != nil {
		if code = proc.ExitCode(err); code < 0 {
			stderr.WriteString(err.Error())
		}
	}
	return Result{out.String(), stderr.String(), code}
}

func (r *Rig) must(name string, args ...string) string {
	r.T.Helper()
	res := r.Exec("", name, args...)
	if res.Code != 0 {
		r.T.Fatalf("%s %.300q: exit %d\n%s%s", name, args, res.Code, res.Out, res.Err)
	}
	return strings.TrimSuffix(res.Out, "\n")
}

// Try runs amux and lets it fail.
func (r *Rig) Try(args ...string) Result { return r.Exec("", "amux", args...) }

// Amux runs amux, which must succeed, and returns its output.
func (r *Rig) Amux(args ...string) string { r.T.Helper(); return r.must("amux", args...) }

// Fails runs amux, which must fail and say want on stderr.
func (r *Rig) Fails(want string, args ...string) Result {
	r.T.Helper()
	res := r.Try(args...)
	if res.Code == 0 || !strings.Contains(res.Err, want) {
		r.T.Fatalf("amux %.300q: want a failure that says %q; got exit %d\n%s%s", args, want, res.Code, res.Out, res.Err)
	}
	return res
}

// Git runs git, which must succeed.
func (r *Rig) Git(args ...string) string { r.T.Helper(); return r.must("git", args...) }

// Tmux runs tmux on amux's default socket, which must succeed.
func (r *Rig) Tmux(args ...string) string {
	r.T.Helper()
	return r.must("tmux", onDefaultSocket(args...)...)
}

func onDefaultSocket(args ...string) []string {
	return append([]string{"-u", "-L", "amux-root"}, args...)
}

// JSON runs amux with --json and decodes what it prints.
func (r *Rig) JSON[T any](args ...string) (value T) {
	r.T.Helper()
	out := r.Amux(append([]string{"--json"}, args...)...)
	if err := json.Unmarshal([]byte(out), &value); err != nil {
		r.T.Fatal(errors.Join(err, errors.New(out)))
	}
	return value
}

// Spawn runs spw or spg with its arguments and returns the agents.
func (r *Rig) Spawn(args ...string) []events.Agent {
	r.T.Helper()
	return r.JSON[[]events.Agent](args...)
}

// Agent returns an agent as lsw shows it now.
func (r *Rig) Agent(name string) events.Agent {
	r.T.Helper()
	all := r.JSON[[]events.Agent]("lsw")
	i := slices.IndexFunc(all, func(a events.Agent) bool { return a.Name == name })
	if i < 0 {
		r.T.Fatalf("lsw does not list %s", name)
	}
	return all[i]
}

// Reach waits until an agent is in a state. A scripted agent is idle once it has said so, and not by its age alone.
func (r *Rig) Reach(name string, state agents.State) (a events.Agent) {
	r.T.Helper()
	r.Eventually(name+" is "+string(state), func() bool {
		a = r.Agent(name)
		scripted := !a.Guest() && slices.Contains(strings.Fields(a.Command), "bot")
		return a.State == state && (state != agents.Idle || !scripted || r.stored(a).Reporter != "")
	})
	return a
}

// Screen is what a pane shows.
func (r *Rig) Screen(pane string) string {
	r.T.Helper()
	return Untab(r.Tmux("capture-pane", "-p", "-J", "-t", pane))
}

// Untab gives a capture as a person sees it. tmux 3.6 keeps the tabs that a program moved its cursor with.
func Untab(screen string) string {
	for {
		before, after, found := strings.Cut(screen, "\t")
		if !found {
			return screen
		}
		column := ansi.StringWidth(before[strings.LastIndexByte(before, '\n')+1:])
		screen = before + strings.Repeat(" ", 8-column%8) + after
	}
}

// Prompts lists what a scripted agent has taken.
func (r *Rig) Prompts(name string) []string { return Logged(r.Read(filepath.Join(r.Root, name))) }

// Logged lists the prompts in a scripted agent's log.
func Logged(log string) (prompts []string) {
	for decoder := json.NewDecoder(strings.NewReader(log)); ; {
		var prompt string
		if decoder.Decode(&prompt) != nil {
			return prompts
		}
		prompts = append(prompts, prompt)
	}
}
