package rig

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"amux/internal/proc"
)

// describe logs what a failed test has left, since a rare failure may not come again.
func (r *Rig) describe() {
	r.T.Log("amux lsw:\n" + r.Try("lsw").Out + "amux messages:\n" + r.Try("messages", "-n", "10").Out)
	logs, _ := filepath.Glob(filepath.Join(r.State, "run/*/controller.log"))
	for _, path := range logs {
		r.T.Log("controller log:\n" + r.Read(path))
	}
	const mostPanes = 6
	var left strings.Builder
	panes := strings.Fields(r.Exec("", "tmux", onDefaultSocket("list-panes", "-a", "-F", "#D")...).Out)
	for _, pane := range panes[:min(len(panes), mostPanes)] {
		screen := r.Exec("", "tmux", onDefaultSocket("capture-pane", "-p", "-J", "-t", pane)...).Out
		fmt.Fprintf(&left, "%s: %.400s\n", pane, strings.Join(strings.Fields(screen), " "))
	}
	for line := range strings.Lines(r.Exec("", "ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args=").Out) {
		number, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		if pid, _ := strconv.Atoi(number); slices.Contains(proc.Environ(pid), r.mark()) {
			fmt.Fprintf(&left, "%.120s\n", strings.TrimSpace(line))
		}
	}
	r.T.Log("panes and processes:\n" + left.String())
}
