package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"amux/internal/proc"
)

// Terminal is a person's terminal. A tmux server of its own emulates it, and the program in it is not told so.
type Terminal struct {
	rig    *Rig
	socket string
}

// Terminal runs a shell command on a new terminal, which prints "[exit CODE]" after it.
func (r *Rig) Terminal(width, height int, command string) Terminal {
	r.T.Helper()
	dir, err := os.MkdirTemp(r.Root, "t")
	if err != nil {
		r.T.Fatal(err)
	}
	t := Terminal{r, filepath.Join(dir, "s")}
	t.Tmux("-f", "/dev/null", "new-session", "-d", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height),
		"unset TMUX TMUX_PANE TERM_PROGRAM; export TERM=xterm-256color; "+command+`; echo "[exit $?]"; exec cat`,
		";", "pipe-pane", "cat >"+t.socket+".log")
	r.T.Cleanup(func() {
		if r.T.Failed() {
			r.T.Log("the terminal:\n" + t.Screen())
		}
	})
	return t
}

// Tmux runs a command on the emulator.
func (t Terminal) Tmux(args ...string) string {
	t.rig.T.Helper()
	return t.rig.must("tmux", append([]string{"-u", "-S", t.socket}, args...)...)
}

// Screen is what the terminal shows.
func (t Terminal) Screen() string { return Untab(t.Tmux("capture-pane", "-p")) }

// Press sends keys, by tmux's names for them, or text.
func (t Terminal) Press(keys ...string) { t.Tmux(append([]string{"send-keys"}, keys...)...) }

// Resize changes the terminal's size.
func (t Terminal) Resize(width, height int) {
	t.Tmux("resize-window", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height))
}

// Shows waits for a screen that holds every text, and returns it.
func (t Terminal) Shows(texts ...string) (screen string) {
	t.rig.T.Helper()
	t.rig.Eventually(fmt.Sprintf("the terminal shows %q", texts), func() bool {
		screen = t.Screen()
		return !slices.ContainsFunc(texts, func(s string) bool { return !strings.Contains(screen, s) })
	})
	return screen
}

// Flashed waits until a text has been written to the terminal, however soon it was gone.
func (t Terminal) Flashed(text string) {
	t.rig.T.Helper()
	t.rig.Eventually(fmt.Sprintf("the terminal has shown %q", text), func() bool { return strings.Contains(t.rig.Read(t.socket+".log"), text) })
}

// Lacks waits until a text is off the screen.
func (t Terminal) Lacks(text string) {
	t.rig.T.Helper()
	t.rig.Eventually(fmt.Sprintf("the terminal no longer shows %q", text), func() bool { return !strings.Contains(t.Screen(), text) })
}

// Configure writes the user's config file and returns its path.
func (r *Rig) Configure(content string) string {
	path := filepath.Join(r.Home, ".config/amux/config.toml")
	r.Write(path, content)
	return path
}

// WithPrograms returns the same machine with shell scripts first on PATH, given as name and body in turn.
func (r *Rig) WithPrograms(pairs ...string) *Rig {
	dir := filepath.Join(r.Root, "programs")
	for pair := range slices.Chunk(pairs, 2) {
		r.Write(filepath.Join(dir, pair[0]), "#!/bin/sh\n"+pair[1]+"\n")
	}
	newestFirst := slices.Clone(r.Env)
	slices.Reverse(newestFirst)
	return r.With("PATH=" + dir + ":" + proc.Getenv(newestFirst, "PATH"))
}
