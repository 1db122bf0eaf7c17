//go:build bench

package bench

import (
	"strings"
	"time"

	"amux/agents"
	"amux/events"
)

// hook is the command that a CLI runs, with its payload.
func hook(event, fields string) Job {
	job := amux("event", "emit")
	job.Stdin = `{"session_id":"bench","hook_event_name":"` + event + `"` + fields + `}`
	return job
}

// reports samples a hook and checks its effect, since a hook that fails says nothing.
func (t team) reports(job Job, want agents.State) time.Duration {
	before := newestEvent(t)
	took := t.inPane(job)()
	if got := stored(t.Rig, t.hub, t.probe).State; got != want || newestEvent(t) == before {
		t.T.Fatalf("the hook logged nothing, or left the agent %s instead of %s", got, want)
	}
	return took
}

func init() {
	prompt, stop := hook("UserPromptSubmit", `,"prompt":"Run the tests"`), hook("Stop", "")
	afterTool := func(outputSize int) func(team) sampler {
		job := hook("PostToolUse", `,"tool_name":"Bash","tool_response":"`+strings.Repeat("x", outputSize)+`"`)
		return func(t team) sampler {
			t.reports(prompt, agents.Busy)
			return func() time.Duration { return t.reports(job, agents.Busy) }
		}
	}
	addSized("hook, state unchanged", 2.5, afterTool(200))
	addTeam("hook, state unchanged, 1 MB of tool output", small, 0, afterTool(1e6))
	addSized("hook, state changed", 4, func(t team) sampler {
		return func() time.Duration {
			if stored(t.Rig, t.hub, t.probe).State == agents.Busy {
				return t.reports(stop, agents.Idle)
			}
			return t.reports(prompt, agents.Busy)
		}
	})
}

func newestEvent(t team) int64 {
	id, err := events.Newest(t.hub.DB)
	must(t.Rig, err)
	return id
}
