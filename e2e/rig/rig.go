// Package rig runs the real amux, tmux and git for a test, with a private HOME and socket.
package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"amux/internal/proc"
)

// Bin is the directory that holds amux and bot.
var Bin string

// Main builds amux and the scripted agent, runs the tests and exits. AMUX_BINARY names an amux that is built already.
func Main(m *testing.M) {
	var err error
	if Bin, err = os.MkdirTemp("", "amux-bin-"); err == nil {
		err = build()
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(Bin)
	os.Exit(code)
}

func build() error {
	args := []string{"build", "-tags", "sqlite_omit_load_extension,osusergo,netgo", "-o", Bin + "/", "amux/e2e/bot"}
	if built := os.Getenv("AMUX_BINARY"); built == "" {
		args = append(args, "amux/cmd/amux")
	} else if err := os.Symlink(built, filepath.Join(Bin, "amux")); err != nil {
		return err
	}
	_, err := proc.Run(context.Background(), proc.Cmd{Name: "go", Args: args})
	return err
}

// Rig is one user's machine.
type Rig struct {
	T     testing.TB
	Root  string // holds all the rest, and is free for the test's own files
	Home  string
	State string // amux's state directory
	Dir   string // where commands run: at first, a repository with one commit on main
	Env   []string
}

// New makes a rig, and ends everything in it when the test does.
func New(t testing.TB) *Rig {
	t.Helper()
	// Short, since a socket's path is limited to about 100 bytes.
	root, err := os.MkdirTemp("/tmp", "ax")
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		t.Fatal(err)
	}
	r := &Rig{T: t, Root: root, Home: filepath.Join(root, "home"), Dir: root}
	r.State = filepath.Join(r.Home, ".local/state/amux")
	r.Env = []string{
		"HOME=" + r.Home, "TMUX_TMPDIR=" + root, "BOT_LOG=" + root, "PATH=" + Bin + ":" + os.Getenv("PATH"),
		"LANG=C.UTF-8", "TERM=xterm-256color", "SHELL=/bin/sh", "GIT_CONFIG_NOSYSTEM=1", "BOT_LAG=" + os.Getenv("BOT_LAG"),
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(root, "race"), // nobody reads a hook's or the controller's stderr
	}
	t.Cleanup(r.end)
	r.Write(filepath.Join(r.Home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n")
	r.Dir = r.NewRepo("repo")
	return r
}

// mark is a variable that only the rig's processes have.
func (r *Rig) mark() string { return "BOT_LOG=" + r.Root }

func (r *Rig) end() {
	if r.T.Failed() {
		r.describe()
	}
	if err := proc.End(nil, []string{r.mark()}); err != nil {
		r.T.Error(err)
	}
	races, _ := filepath.Glob(filepath.Join(r.Root, "race.*"))
	for _, path := range races {
		r.T.Error(r.Read(path))
	}
	if err := os.RemoveAll(r.Root); err != nil {
		r.T.Error(err)
	}
}

// With returns the same machine with more variables, given as NAME=value.
func (r *Rig) With(env ...string) *Rig {
	other := *r
	other.Env = append(append([]string{}, r.Env...), env...)
	return &other
}

// In returns the same machine with another working directory.
func (r *Rig) In(dir string) *Rig {
	other := *r
	other.Dir = dir
	return &other
}

// NewRepo makes a repository under Root with one commit, which holds TODO.md.
func (r *Rig) NewRepo(name string) string {
	r.T.Helper()
	dir := filepath.Join(r.Root, name)
	r.Write(filepath.Join(dir, "TODO.md"), "")
	r.In(dir).Git("init", "--quiet")
	r.Commit(dir, "TODO.md", "- cart\n- checkout\n")
	return dir
}

// Commit writes a file in a worktree and commits it.
func (r *Rig) Commit(dir, file, content string) {
	r.T.Helper()
	r.Write(filepath.Join(dir, file), content)
	r.In(dir).Git("add", "--", file)
	r.In(dir).Git("commit", "--quiet", "-m", "Write "+file)
}

// Write creates a file and its directory. One that starts with #! is executable.
func (r *Rig) Write(path, content string) {
	r.T.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
		// A child forked by a parallel test while the file is open would make running it fail.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), mode)); err != nil {
		r.T.Fatal(err)
	}
}

// Read returns a file's content, or "" if there is no such file.
func (r *Rig) Read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// Racing reports whether amux is built with the race detector.
var Racing = strings.Contains(os.Getenv("GOFLAGS"), "-race")

// Patience is how long a test waits for anything. It is long so that a loaded machine fails nothing.
var Patience = func() time.Duration {
	if Racing {
		return 6 * time.Minute // reading a payload of 64 MB is many times slower
	}
	return 90 * time.Second
}()

// Eventually waits for a condition.
func (r *Rig) Eventually(what string, holds func() bool) {
	r.T.Helper()
	for start := time.Now(); !holds(); time.Sleep(min(5*time.Millisecond+time.Since(start)/10, 250*time.Millisecond)) {
		if time.Since(start) > Patience {
			r.T.Fatalf("gave up waiting until %s", what)
		}
	}
}
