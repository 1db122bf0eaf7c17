package controller

import (
	"os"
	"strings"
	"testing"
	"time"

	"amux/agents"
	"amux/events"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/tmuxctl"
)

func TestACLIThatIsLoadingStaysStarting(t *testing.T) {
	box := tmuxctl.Pane{Screen: " >   Type your message or @path/to/file"}
	for name, c := range map[string]struct {
		pane     tmuxctl.Pane
		age      time.Duration
		reporter proc.ID
		kind     agents.Kind
		detail   string
	}{
		"nothing drawn":       {age: unreadableAfter},
		"nothing ever drawn":  {age: loadingLimit, kind: agents.KindNotify, detail: "cannot read"},
		"a box before a hook": {pane: box, age: unreadableAfter},
		"never a hook":        {pane: box, age: loadingLimit, kind: agents.KindNotify, detail: "hooks"},
		"a box after a hook":  {pane: box, reporter: proc.Identify(os.Getpid()), kind: agents.KindStop},
	} {
		status := events.Status{State: agents.Starting, Since: store.Now().Add(-c.age), Reporter: c.reporter}
		if got := review(events.Agent{Provider: "gemini", Status: status}, c.pane); got.Kind != c.kind || !strings.Contains(got.Detail, c.detail) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
