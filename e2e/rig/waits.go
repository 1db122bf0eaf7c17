package rig

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"amux/events"
	"amux/internal/bell"
	"amux/internal/paths"
	"amux/internal/proc"
)

// Ringing reports whether any process listens on a topic that starts with prefix.
func (r *Rig) Ringing(prefix string) (found bool) {
	_ = fs.WalkDir(os.DirFS(r.State), "run", func(path string, _ fs.DirEntry, _ error) error {
		found = found || strings.HasPrefix(filepath.Base(path), prefix) && bell.Touch(filepath.Join(r.State, path), false) == nil
		return nil
	})
	return found
}

// Changes listens to what the screens listen to.
func (r *Rig) Changes() *bell.Bell {
	r.T.Helper()
	changes, err := bell.Board(paths.State(r.State).Socket(r.Socket()).Bells()).Listen(events.TopicChanges)
	if err != nil {
		r.T.Fatal(err)
	}
	r.T.Cleanup(changes.Close)
	return changes
}

// Running waits for a process of the rig whose command line starts with prefix.
func (r *Rig) Running(prefix string) proc.ID {
	r.T.Helper()
	return r.awaitProcess(prefix, func(pid int, line string) bool {
		return strings.HasPrefix(line, prefix) && slices.Contains(proc.Environ(pid), r.mark())
	})
}

// Controller waits for the controller of the rig's only running server and returns its process.
func (r *Rig) Controller() proc.ID {
	r.T.Helper()
	return r.awaitProcess("a controller", func(_ int, line string) bool {
		f := strings.Fields(line)
		return len(f) > 2 && f[1] == "controller" && f[2] == r.State
	})
}

// Processes lists the machine's, each as a line of its pid and its command line.
func (r *Rig) Processes() string { r.T.Helper(); return r.must("ps", "-A", "-ww", "-o", "pid=,args=") }

// awaitProcess passes over a match whose parent matches too: a child has its parent's command line until it starts its own program.
func (r *Rig) awaitProcess(what string, matches func(pid int, line string) bool) (found proc.ID) {
	r.T.Helper()
	r.Eventually(what+" runs", func() bool {
		for line := range strings.Lines(r.Processes()) {
			number, args, _ := strings.Cut(strings.TrimSpace(line), " ")
			if pid, _ := strconv.Atoi(number); matches(pid, args) {
				if info, ok := proc.Identify(pid).Info(); ok && !matches(info.Parent, strings.Join(proc.Args(info.Parent), " ")) {
					found = info.ID()
				}
			}
		}
		return found != ""
	})
	return found
}
