package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	getTermios = unix.TIOCGETA
	zombie     = 5 // SZOMB in sys/proc.h
)

// LineLimit is the longest line that a terminal in line mode passes on whole.
const LineLimit = 1023

// dieWithParent has no counterpart on macOS: a killed amux's child runs to its end.
func dieWithParent() *syscall.SysProcAttr { return nil }

func stat(pid int) (Info, bool) {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || int(k.Proc.P_pid) != pid || k.Proc.P_stat == zombie {
		return Info{}, false
	}
	return Info{
		PID: pid, Name: unix.ByteSliceToString(k.Proc.P_comm[:]),
		Parent: int(k.Eproc.Ppid), Group: int(k.Eproc.Pgid), Foreground: int(k.Eproc.Tpgid),
		start: uint64(k.Proc.P_starttime.Nano()),
	}, true
}

func pids() ([]int, error) {
	procs, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]int, len(procs))
	for i := range procs {
		all[i] = int(procs[i].Proc.P_pid)
	}
	return all, err
}

// Args is a process's command line, or nil if it cannot be read.
func Args(pid int) []string { args, _ := procArgs(pid); return args }

// Environ is the environment a process started with, or nil if it cannot be read.
func Environ(pid int) []string { _, env := procArgs(pid); return env }

func procArgs(pid int) (args, env []string) {
	data, _ := unix.SysctlRaw("kern.procargs2", pid) // nothing, for a process that is gone or another user's
	return parseProcArgs(data)
}
