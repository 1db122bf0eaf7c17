package alerts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"amux/internal/config"
	"amux/internal/proc"
)

// commandLimit bounds a notifier or the user's command.
const commandLimit = 30 * time.Second

// notify runs the desktop's notifier and the user's command, side by side so that neither holds up the other.
func notify(ctx context.Context, alert Alert, settings config.Alerts) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, commandLimit, fmt.Errorf("it took over %v", commandLimit))
	defer cancel()
	var showing sync.WaitGroup
	var desktopErr error
	if c, ok := desktop(alert.Message); ok && settings.Desktop {
		showing.Go(func() { _, desktopErr = proc.Run(ctx, c) })
	}
	if settings.Command != "" {
		data, _ := json.Marshal(alert) // plain fields always encode
		if _, err = proc.Run(ctx, proc.Cmd{Name: "/bin/sh", Args: []string{"-c", settings.Command}, Stdin: bytes.NewReader(append(data, '\n'))}); err != nil {
			err = fmt.Errorf("alerts.command: %w", err)
		}
	}
	showing.Wait()
	return errors.Join(err, desktopErr)
}

func desktop(message string) (proc.Cmd, bool) {
	if runtime.GOOS == "darwin" {
		const script = "on run argv\ndisplay notification (item 1 of argv) with title \"amux\"\nend run"
		return proc.Cmd{Name: "osascript", Args: []string{"-e", script, message}}, true
	}
	// The body is read as markup, and notify-send expands backslashes in it.
	body := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(message)
	_, err := proc.Find("notify-send")
	session := os.Getenv("DBUS_SESSION_BUS_ADDRESS") + os.Getenv("DISPLAY") + os.Getenv("WAYLAND_DISPLAY")
	return proc.Cmd{Name: "notify-send", Args: []string{"--app-name=amux", "--", "amux", body}}, err == nil && session != ""
}
