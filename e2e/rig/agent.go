package rig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"amux/agents"
	"amux/events"
	"amux/internal/paths"
	"amux/internal/store"
	"amux/messages"
	"amux/providers"
)

// Remote is the spec of a scripted agent that Start and As can drive.
const Remote = "bot -remote"

// WithStandIns returns the same machine with scripted agents on PATH under the providers' names.
func (r *Rig) WithStandIns() *Rig {
	dir := filepath.Join(r.Root, "stand-ins")
	for _, p := range providers.All() {
		r.Write(filepath.Join(dir, p.Name), fmt.Sprintf("#!/bin/sh\nexec %s -as %s -- \"$@\"\n", Remote, p.Name))
	}
	return r.With("PATH=" + dir + ":" + Bin + ":" + os.Getenv("PATH"))
}

// Team starts workspace "shop" with these specs, and waits until each agent is idle.
func (r *Rig) Team(specs ...string) []events.Agent {
	r.T.Helper()
	args := []string{"spw", "shop"}
	for _, spec := range specs {
		args = append(args, "-a", spec)
	}
	team := r.Spawn(args...)
	for i, a := range team {
		team[i] = r.Reach(a.Name, agents.Idle)
		if a.Provider != "" { // amux also calls a stand-in idle by its screen, before it has said so
			r.Eventually(a.Name+" has reported", func() bool { return r.stored(a).Reporter != "" })
		}
	}
	return team
}

// stored is the agent with the fields that no command prints.
func (r *Rig) stored(a events.Agent) events.Agent {
	r.T.Helper()
	db, err := store.Open(r.T.Context(), paths.State(r.State).Store())
	if err != nil {
		r.T.Fatal(err)
	}
	found, err := events.ByID(db, a.ID)
	if err = errors.Join(err, db.Close()); err != nil || found == nil {
		r.T.Fatalf("read %s from the store: %v", a.Name, err)
	}
	return *found
}

// Job is a shell command that an agent runs.
type Job struct {
	rig *Rig
	dir string
}

// Start has a Remote agent or a stand-in begin a shell command, as a tool call would.
// Where the real CLI has a sandbox, the command goes through the agent's channel.
func (r *Rig) Start(a events.Agent, command string) Job {
	r.T.Helper()
	dir := filepath.Join(r.Root, a.Name+".jobs", agents.NewID())
	if p := providers.Named(a.Provider); p != nil && p.Sandboxed && a.Access != agents.Full {
		command = fmt.Sprintf("export %s=%s\n%s", providers.ChannelVariable, paths.State(r.State).Channel(a.ID), command)
	}
	r.Write(dir+"/new", fmt.Sprintf("(%s\n) >%[2]s/out 2>%[2]s/err; echo $? >%[2]s/code", command, dir))
	if err := os.Rename(dir+"/new", dir+"/run"); err != nil {
		r.T.Fatal(err)
	}
	return Job{r, dir}
}

// SoFar is what the command has printed. Its code is -1 while it runs.
func (j Job) SoFar() Result {
	code, err := strconv.Atoi(strings.TrimSpace(j.rig.Read(j.dir + "/code")))
	if err != nil {
		code = -1
	}
	return Result{j.rig.Read(j.dir + "/out"), j.rig.Read(j.dir + "/err"), code}
}

// Wait returns how the command ended.
func (j Job) Wait() (res Result) {
	j.rig.T.Helper()
	j.rig.Eventually("the command ends", func() bool { res = j.SoFar(); return res.Code >= 0 })
	return res
}

// As runs a shell command as an agent, to its end.
func (r *Rig) As(a events.Agent, command string) Result {
	r.T.Helper()
	return r.Start(a, command).Wait()
}

// Background begins amux as a person outside, and returns it with its process.
func (r *Rig) Background(args ...string) (Job, *os.Process) {
	r.T.Helper()
	dir := filepath.Join(r.Root, "jobs", agents.NewID())
	r.Write(dir+"/code", "")
	out, outErr := os.Create(dir + "/out")
	stderr, err := os.Create(dir + "/err")
	cmd := r.Command("amux", args...)
	cmd.Stdout, cmd.Stderr = out, stderr
	if err := errors.Join(outErr, err, cmd.Start(), out.Close(), stderr.Close()); err != nil {
		r.T.Fatal(err)
	}
	go func() {
		_ = cmd.Wait()
		_ = os.WriteFile(dir+"/ended", fmt.Append(nil, uint8(cmd.ProcessState.ExitCode())), 0o600)
		_ = os.Rename(dir+"/ended", dir+"/code") // fails only once the test is over
	}()
	return Job{r, dir}, cmd.Process
}

// Want fails the test unless a command exited with code and printed each text, on either stream.
func (r *Rig) Want(res Result, code int, texts ...string) {
	r.T.Helper()
	if res.Code != code || slices.ContainsFunc(texts, func(s string) bool { return !strings.Contains(res.Out+res.Err, s) }) {
		r.T.Fatalf("want exit %d and %q; got exit %d\n%s%s", code, texts, res.Code, res.Out, res.Err)
	}
}

// Occupy keeps a scripted agent in a turn until the returned function is called.
func (r *Rig) Occupy(a events.Agent) (release func()) {
	r.T.Helper()
	gate := filepath.Join(r.Root, agents.NewID())
	r.Amux("send", a.Name, "SH: until [ -e "+gate+" ]; do sleep 0.05; done")
	return func() { r.Write(gate, "") }
}

// Messages lists the socket's messages.
func (r *Rig) Messages(args ...string) []messages.Message {
	r.T.Helper()
	return r.JSON[[]messages.Message](append([]string{"messages"}, args...)...)
}

// Outcome waits until a message has a status.
func (r *Rig) Outcome(id int64, status messages.Status) (found messages.Message) {
	r.T.Helper()
	r.Eventually(fmt.Sprintf("message #%d is %s", id, status), func() bool {
		return slices.ContainsFunc(r.Messages(), func(m messages.Message) bool { found = m; return m.ID == id && m.Status == status })
	})
	return found
}

// Bodies lists a scripted agent's prompts without their envelopes.
func (r *Rig) Bodies(a events.Agent) (bodies []string) {
	for _, prompt := range r.Prompts(a.Name) {
		_, body, _ := strings.Cut(prompt, "] ")
		bodies = append(bodies, strings.TrimSpace(body))
	}
	return bodies
}
