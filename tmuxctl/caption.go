package tmuxctl

import "context"

// Caption adds a titled pane across the foot of another pane's window, which shows a file as it grows.
func (s Server) Caption(ctx context.Context, pane, title, file string) error {
	var sc script
	sc.add(command("split-window", "-f", "-l", "40%", "-t", pane, "--", "tail", "-n", "+1", "-f", file),
		command("set-option", "-p", "pane-border-format", " "+literal(title)+" "))
	_, err := s.run(ctx, &sc)
	return err
}
