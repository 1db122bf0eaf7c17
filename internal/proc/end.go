package proc

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// termGrace is how long a process may take to leave by itself. Claude Code needs about 0.3 s to save its session.
const termGrace = 2 * time.Second

// End ends the roots, their descendants, the members of their sessions, and every process whose
// environment holds one of marks (NAME=value), which finds the children that detached themselves.
// It spares the calling process, and returns once the rest are gone.
func End(roots []ID, marks []string) error {
	doomed, spared := roots, map[int]bool{os.Getpid(): true}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGKILL} {
		// Look again each round: a dying process may have started another.
		var err error
		if doomed, err = family(doomed, marks, spared); err != nil || len(doomed) == 0 {
			return err
		}
		for _, id := range doomed {
			_ = syscall.Kill(id.PID(), signal) // it may be gone already
			if info, ok := id.Info(); ok && info.ShellUse() == Interactive {
				_ = syscall.Kill(id.PID(), syscall.SIGHUP) // an interactive shell ignores SIGTERM
			}
		}
		deadline := time.Now().Add(termGrace)
		for pause := 200 * time.Microsecond; slices.ContainsFunc(doomed, ID.Alive) && time.Now().Before(deadline); pause = min(2*pause, 20*time.Millisecond) {
			time.Sleep(pause) // only a parent can wait for a process
		}
	}
	if i := slices.IndexFunc(doomed, ID.Alive); i >= 0 {
		return fmt.Errorf("process %d survived SIGKILL; end it by hand and try again", doomed[i].PID())
	}
	return nil
}

// family looks at each process but the spared, to which it adds the strangers that are older than the roots.
// A younger one is worth another look: it shows no environment while it starts a program.
func family(roots []ID, marks []string, spared map[int]bool) ([]ID, error) {
	all, err := pids()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	var found []Info
	children := map[int][]Info{}
	for _, pid := range all {
		if spared[pid] {
			continue
		}
		switch info, ok := stat(pid); {
		case !ok:
		case info.kernel:
			spared[pid] = true
		case slices.Contains(roots, info.ID()), inSession(pid, roots), marked(pid, marks):
			found = append(found, info)
		default:
			children[info.Parent] = append(children[info.Parent], info)
			spared[pid] = len(roots) > 0 && !slices.ContainsFunc(roots, func(root ID) bool { return root.start() <= info.start })
		}
	}
	var ids []ID
	for i := 0; i < len(found); i++ {
		ids, spared[found[i].PID] = append(ids, found[i].ID()), false
		found = append(found, children[found[i].PID]...)
	}
	return ids, nil
}

func inSession(pid int, leaders []ID) bool {
	sid, err := unix.Getsid(pid)
	return err == nil && slices.ContainsFunc(leaders, func(id ID) bool { return id.PID() == sid && id.Alive() })
}

func marked(pid int, marks []string) bool {
	return len(marks) > 0 && slices.ContainsFunc(Environ(pid), func(v string) bool { return slices.Contains(marks, v) })
}
