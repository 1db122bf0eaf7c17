package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"amux/e2e/rig"
	"amux/internal/proc"
)

// interceptor is a tmux that runs one action in place of the first call to type, and another in place of the first fence.
const interceptor = `#!/bin/sh
tmux=%q socket=$3
[ "$4" = source-file ] || exec "$tmux" "$@"
trap '' TERM
script=$(cat)
run() { printf '%%s\n' "$1" | "$tmux" -u -S "$socket" source-file -; }
crash() { kill -KILL $PPID; }
case $script in
*paste-buffer*) mkdir ~/typing 2>/dev/null && { printf %%s "$script" >~/typing/call; %s; exit; } ;;
*if-shell*@amux_typed*) mkdir ~/fence 2>/dev/null && { %s; exit; } ;;
esac
run "$script"
`

func TestControllerKilledAroundTypingDeliversOnce(t *testing.T) {
	t.Parallel()
	const pass, delayed = `run "$script"`, `run "$(cat ~/typing/call)" >/dev/null`
	for name, actions := range map[string][2]string{
		"before":                    {"crash", pass},
		"after":                     {pass + "; crash", pass},
		"typing beats the fence":    {"crash", delayed + "; " + pass},
		"the fence beats typing":    {"crash", pass + "; " + delayed},
		"an older fence beats both": {"crash", `"$tmux" -S "$socket" set-option -p -t %0 @amux_typed older; ` + pass},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			tmux, err := proc.Find("tmux")
			if err != nil {
				t.Fatal(err)
			}
			bin := filepath.Join(r.Root, "bin")
			r.Write(bin+"/tmux", fmt.Sprintf(interceptor, tmux, actions[0], actions[1]))
			r = r.With("PATH=" + bin + ":" + rig.Bin + ":" + os.Getenv("PATH"))
			a, first := r.Team("bot")[0], r.Controller()
			r.Amux("send", a.Name, "once")
			r.Eventually("the controller has been killed", func() bool { return !first.Alive() })
			r.Amux("send", a.Name, "next")
			wantBodies(r, a, "once", "next")
		})
	}
}
