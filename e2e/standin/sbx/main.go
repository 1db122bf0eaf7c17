//go:build linux

// Command sbx stands in for the CLI of Docker Sandboxes. Where the real one's behaviour is not documented,
// it takes the less convenient reading. $AMUX_TEST_IMAGE is every agent's template.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"amux/e2e/standin"
	"amux/internal/proc"
)

func main() {
	args := slices.Clone(os.Args[1:])
	if len(args) > 0 && args[0] == "--no-input" {
		args = args[1:]
	}
	standin.Main("sbx", args, standin.Commands{
		"create": create, "run": run, "exec": execute, "cp": copyFile, "ls": list, "stop": stop, "rm": remove,
		"version": version, "diagnose": diagnose,
		"policy init": initPolicy, "policy ls": listRules, "policy allow network": allow,
		"policy rm network": removeRule, "policy check network": check,
		vmCommand: runVM,
	})
}

// sandbox is kept as JSON in its directory.
type sandbox struct {
	Name      string `json:"name"`
	ID        string `json:"id"`
	Agent     string `json:"agent"`
	Workspace string `json:"workspace"`
	Clone     bool   `json:"clone"`
}

func (s sandbox) file(name string) string {
	return filepath.Join(standin.Home, "sandboxes", s.Name, name)
}
func (s sandbox) container() string { return "sbx-" + s.ID }
func (s sandbox) remote() string    { return "sandbox-" + s.Name }

func find(name string) (s sandbox, err error) {
	data, err := os.ReadFile(sandbox{Name: name}.file("json"))
	if err != nil {
		return s, fmt.Errorf("sandbox %q not found", name)
	}
	return s, json.Unmarshal(data, &s)
}

// editConfig runs git in the host's repository, one at a time, since git does not wait for its own lock.
func (s sandbox) editConfig(args ...string) error {
	lock, err := standin.Lock(filepath.Join(standin.Home, "git.lock"), syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer lock.Close()
	_, err = proc.Run(context.Background(), proc.Cmd{Name: "git", Args: args, Dir: s.Workspace})
	return err
}

var (
	validName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9.-]+$`)
	agents    = []string{"claude", "codex", "gemini", "opencode", "copilot", "cursor", "shell"}
)

const source = "/run/sandbox/source"

func create(args []string) error {
	f := standin.NewFlags()
	clone, name, env := f.Bool("clone", false, ""), f.String("name", "", ""), f.Env()
	cpus, memory := f.Uint("cpus", 0, ""), f.StringP("memory", "m", "8g", "")
	image := f.StringP("template", "t", os.Getenv("AMUX_TEST_IMAGE"), "")
	args, err := f.Operands(args, 1, standin.Many)
	if err != nil {
		return err
	}
	s := sandbox{Name: *name, ID: strings.ToLower(rand.Text()), Agent: args[0], Clone: *clone}
	bytes, err := standin.Bytes(*memory)
	switch {
	case err != nil:
		return err
	case bytes < 512*standin.MiB:
		return errors.New("memory must be at least 512 MiB")
	case !validName.MatchString(s.Name) || s.Name == "default":
		return fmt.Errorf("invalid sandbox name %q", s.Name)
	case !slices.Contains(agents, s.Agent):
		return fmt.Errorf("unknown agent %q", s.Agent)
	}
	mounts, err := s.mounts(args[1:])
	variables, envErr := env()
	if err = errors.Join(err, envErr, initialized()); err != nil {
		return err
	}
	if _ = os.MkdirAll(filepath.Dir(s.file("")), 0o700); os.Mkdir(s.file(""), 0o700) != nil {
		return fmt.Errorf("sandbox %q already exists", s.Name)
	}
	err = standin.Create(s.container(), *cpus, bytes, slices.Concat(standin.Each("--volume", mounts), standin.Each("--env", variables),
		[]string{"--init", "--env=HOME=/home/agent", "--add-host=host.docker.internal:" + gateway, "--entrypoint=sleep", *image, "infinity"})...)
	if err == nil {
		err = s.furnish()
	}
	if err != nil {
		return errors.Join(err, s.destroy())
	}
	return nil
}

// mounts checks the workspaces, of which the first is the sandbox's own.
func (s *sandbox) mounts(workspaces []string) (mounts []string, err error) {
	for i, workspace := range workspaces {
		path, readOnly := strings.CutSuffix(workspace, ":ro")
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("workspace %s is not a directory", path)
		}
		if i == 0 {
			s.Workspace = path
		}
		switch {
		case i == 0 && s.Clone:
			mounts = append(mounts, path+":"+source+":ro")
		case readOnly:
			mounts = append(mounts, path+":"+path+":ro")
		default:
			mounts = append(mounts, path+":"+path)
		}
	}
	if info, err := os.Stat(filepath.Join(s.Workspace, ".git")); s.Clone && (s.Workspace == "" || err != nil || !info.IsDir()) {
		return nil, errors.New("--clone needs the main checkout of a git repository, not a linked worktree")
	}
	return mounts, nil
}

const (
	addAgent = `set -e; echo agent:x:1100:1100::/home/agent:/bin/sh >>/etc/passwd; echo agent:x:1100: >>/etc/group
mkdir -p /home/agent /var/tmp; chmod 1777 /var/tmp; chown agent:agent /home/agent`
	// The clone is on whatever the host has checked out, with no branch of its own.
	addClone = `; git config --system --add safe.directory ` + source + `; git config --system --add safe.directory ` + source + `/.git
git clone --quiet --no-hardlinks ` + source + ` "$1"; chown -R agent:agent "$1"`
)

func (s sandbox) furnish() error {
	script := addAgent
	if s.Clone {
		script += addClone
		if err := s.editConfig("remote", "add", s.remote(), "git://127.0.0.1:0/"); err != nil {
			return err
		}
		if err := s.editConfig("config", "--add", "remote."+s.remote()+".fetch", "+refs/heads/*:refs/sandboxes/"+s.Name+"/*"); err != nil {
			return err
		}
	}
	data, _ := json.Marshal(s) // strings always encode
	if err := errors.Join(os.WriteFile(s.file("new"), data, 0o600), os.Rename(s.file("new"), s.file("json"))); err != nil {
		return err
	}
	return s.attached(func() error {
		_, err := standin.Podman("exec", "--user=0", s.container(), "sh", "-c", script, "sh", s.Workspace)
		return err
	})
}

func (s sandbox) exec(p standin.Process, argv []string) error {
	p.User, p.Dir = cmp.Or(p.User, "agent"), cmp.Or(p.Dir, s.Workspace)
	return s.attached(func() error { return p.Exec(s.container(), argv) })
}

func execute(args []string) error {
	f := standin.NewFlags()
	p := f.Process()
	args, err := f.Operands(args, 2, standin.Many)
	if err != nil {
		return err
	}
	s, err := find(args[0])
	if err != nil {
		return err
	}
	return s.exec(*p, args[1:])
}

func run(args []string) error {
	f := standin.NewFlags()
	name := f.String("name", "", "")
	args, err := f.Operands(args, 0, standin.Many)
	if err != nil {
		return err
	} else if len(args) > 0 && f.ArgsLenAtDash() != 0 {
		return errors.New("the agent's arguments go after --")
	}
	s, err := find(*name)
	if err != nil {
		return err
	}
	argv := []string{strings.Replace(s.Agent, "shell", "sh", 1)}
	if s.Agent == "claude" && (len(args) == 0 || strings.HasPrefix(args[0], "-")) {
		argv = append(argv, "--dangerously-skip-permissions")
	}
	return s.exec(standin.Process{Stdin: true, TTY: true}, append(argv, args...))
}

func copyFile(args []string) error {
	args, err := standin.NewFlags().Operands(args, 2, 2)
	if err != nil {
		return err
	}
	inside := func(arg string) bool { name, _, ok := strings.Cut(arg, ":"); return ok && validName.MatchString(name) }
	if inside(args[0]) == inside(args[1]) {
		return errors.New("exactly one side must be SANDBOX:PATH")
	}
	guest := slices.IndexFunc(args, inside)
	name, path, _ := strings.Cut(args[guest], ":")
	s, err := find(name)
	if err != nil {
		return err
	} else if !filepath.IsAbs(path) {
		return fmt.Errorf("%s is not an absolute path", path)
	}
	args[guest] = s.container() + ":" + path
	if args[1-guest], err = filepath.Abs(args[1-guest]); err != nil {
		return err
	}
	return s.attached(func() error { return standin.Attach("cp", "--archive=false", args[0], args[1]) }) // keeps the host's uid
}

func list(args []string) error {
	f := standin.NewFlags()
	asJSON, quiet := f.Bool("json", false, ""), f.BoolP("quiet", "q", false, "")
	if _, err := f.Operands(args, 0, 0); err != nil {
		return err
	}
	type entry struct {
		Name   string `json:"name"`
		ID     string `json:"id"`
		Status string `json:"status"`
	}
	all := []entry{}
	dirs, _ := os.ReadDir(sandbox{}.file(""))
	for _, dir := range dirs {
		if s, err := find(dir.Name()); err == nil {
			all = append(all, entry{s.Name, s.ID, map[bool]string{true: "running", false: "stopped"}[s.running()]})
		}
	}
	if *asJSON {
		return json.NewEncoder(os.Stdout).Encode(map[string][]entry{"sandboxes": all})
	}
	for _, e := range all {
		if *quiet {
			fmt.Println(e.Name)
		} else {
			fmt.Println(e.Name, e.Status)
		}
	}
	return nil
}

func named(f standin.Flags, args []string) (sandbox, error) {
	args, err := f.Operands(args, 1, 1)
	if err != nil {
		return sandbox{}, err
	}
	return find(args[0])
}

func stop(args []string) error {
	s, err := named(standin.NewFlags(), args)
	if err != nil {
		return err
	}
	return s.halt()
}

func remove(args []string) error {
	f := standin.NewFlags()
	force := f.BoolP("force", "f", false, "")
	s, err := named(f, args)
	if err != nil {
		return err
	} else if !*force {
		return fmt.Errorf("remove sandbox %q? there is no answer; use --force", s.Name)
	}
	return s.destroy()
}

func (s sandbox) destroy() error {
	err := s.halt()
	if s.Clone {
		_ = s.editConfig("remote", "remove", s.remote()) // it or the repository may be gone
	}
	_, rmErr := standin.Podman("rm", "--force", "--ignore", "--time=0", s.container())
	return errors.Join(err, rmErr, os.RemoveAll(s.file("")))
}

func version(args []string) error {
	_, err := standin.NewFlags().Operands(args, 0, 0)
	if err == nil {
		fmt.Println("sbx version: v0.43.0 stand-in")
	}
	return err
}

func diagnose(args []string) error {
	if !slices.Equal(args, []string{"--output", "json"}) {
		return errors.New("diagnose takes --output json")
	}
	fmt.Println("{}") // its keys are not documented
	return nil
}
