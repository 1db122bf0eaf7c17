package ops

import (
	"context"
	"time"

	"amux/agents"
	"amux/events"
	"amux/messages"
)

// WaitRequest names an agent to wait for. A zero deadline waits for ever.
type WaitRequest struct {
	Where    // the task that a person means by all
	Agent    string
	Deadline time.Time
	// Drained goes on waiting while it is idle with a message in its queue.
	Drained bool
}

// WaitResult is the agent when the wait ended.
type WaitResult struct {
	events.Agent
	// Result is the last message of its last turn, once it is drained.
	Result   string `json:"result,omitempty"`
	TimedOut bool   `json:"timed_out"`
	// Deadlock means that it waits for the caller, itself or through others.
	Deadlock bool `json:"deadlock"`
}

// WaitFor waits for each agent of an address or, with first, only until one of them has settled.
func (c *Client) WaitFor(ctx context.Context, req WaitRequest, first bool) ([]WaitResult, error) {
	refs, err := c.expand(ctx, req.Where, req.Agent)
	if err != nil {
		return nil, err
	}
	rest, stop := context.WithCancel(ctx)
	defer stop()
	return c.each(refs, func(ref string) (WaitResult, error) {
		req := req
		req.Agent = ref
		res, err := Wait.Call(rest, c, req)
		if rest.Err() != nil && ctx.Err() == nil {
			req.Deadline = time.Now()
			res, err = Wait.Call(ctx, c, req)
			res.TimedOut = false
		} else if first && !res.TimedOut {
			stop()
		}
		return res, err
	})

}

// Wait blocks until an agent is idle, needs input or is dead.
var Wait = Op[WaitRequest, WaitResult]{"wait", wait}

func wait(ctx context.Context, s *Session, req WaitRequest) (res WaitResult, err error) {
	if res.Agent, err = s.find(ctx, req.Agent); err != nil {
		return res, err
	}
	log := events.Filter{AgentID: res.ID, Newest: -1}
	if log.After, err = events.Newest(s.DB); err != nil {
		return res, err
	}
	rings, err := s.Bells().Listen(res.ID)
	if err != nil {
		return res, err
	}
	defer rings.Close()
	unblock, err := s.block(res.ID)
	if err != nil {
		return res, err
	}
	defer unblock()
	s.ensureController(ctx, res.Server)
	settled := func(state agents.State) bool { return state != agents.Busy && state != agents.Starting }
	for {
		// The queue first: a message leaves it only as its turn begins.
		var expected bool
		if req.Drained {
			if expected, err = messages.Expected(s.DB, res.ID); err != nil {
				return res, err
			}
		}
		if res.Agent, err = s.Fresh(ctx, res.ID); err != nil {
			return res, err
		}
		if betweenTurns := expected && res.State == agents.Idle; settled(res.State) && !betweenTurns {
			if req.Drained {
				res.Result, err = events.Result.Of(s.DB, res.ID)
			}
			return res, err
		}
		// With a message queued, an agent is idle for too short a time to be seen.
		news, err := events.Tail(s.DB, log)
		if err != nil {
			return res, err
		}
		for _, e := range news {
			log.After = e.ID
			if settled(e.State) && !req.Drained {
				res.State, res.Detail, res.Since, res.LastEvent = e.State, e.Detail, e.Time, e.Kind
				return res, nil
			}
		}
		pause := recheck
		if !req.Deadline.IsZero() {
			pause = min(pause, time.Until(req.Deadline))
		}
		res.TimedOut, res.Deadlock = pause <= 0, s.awaitedBy(res.ID)
		if res.TimedOut || res.Deadlock {
			return res, nil
		}
		if err := rings.Wait(ctx, pause); err != nil {
			return res, err
		}
	}
}
