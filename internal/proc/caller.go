package proc

import "slices"

// Caller finds the program that this process speaks for: its nearest ancestor within the pane
// that is more than a shell started to run it. It is "" for a process outside the pane.
func Caller(lineage []Info, root ID) ID {
	top := slices.IndexFunc(lineage, func(p Info) bool { return p.ID() == root })
	if top < 0 {
		return ""
	}
	for i := 1; i < top; i++ {
		p := lineage[i]
		args := Args(p.PID)
		wrapper := ShellUseOf(args) == Wrapper && p.PID != p.Foreground
		subshell := p.Name == lineage[i+1].Name && p.PID != p.Group && slices.Equal(args, Args(p.Parent))
		if !wrapper && !subshell {
			return p.ID()
		}
	}
	return root
}

// Below reports whether the caller is a program that the agent's own has started.
func Below(lineage []Info, own, caller ID) bool {
	i := slices.IndexFunc(lineage, func(p Info) bool { return p.ID() == own })
	return i >= 0 && own != caller && lineage[i].ShellUse() != Interactive
}

// Reading reports whether the process is running, gets what is typed on its terminal, and would not run it as a command.
func (id ID) Reading() bool {
	info, running := id.Info()
	return running && info.Group == info.Foreground && info.ShellUse() != Interactive
}
