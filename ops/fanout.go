package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"amux/agents"
	"amux/events"
)

// Several reports whether an address can name more than one agent, so that its result is a list.
func Several(to string) bool { return strings.Contains(to, ",") || strings.EqualFold(to, "all") }

// OneOrAll is the result for an address: a list if it can name several, and otherwise the one item.
func OneOrAll[T any](to string, list []T) any {
	if Several(to) || len(list) != 1 {
		return list
	}
	return list[0]
}

// ReceiversRequest is an address: agents with commas between them, or all for a task's.
type ReceiversRequest struct {
	Where
	To string
}

// Receivers turns an address into ones that each name a single agent.
var Receivers = Op[ReceiversRequest, []string]{"receivers", func(ctx context.Context, s *Session, req ReceiversRequest) (refs []string, err error) {
	var found []events.Agent
	if strings.EqualFold(req.To, "all") {
		found, err = s.everyone(ctx, req.Where)
	} else {
		for ref := range strings.SplitSeq(req.To, ",") {
			a, err := s.find(ctx, strings.TrimSpace(ref))
			if err != nil {
				return nil, err
			}
			found = append(found, a)
		}
	}
	for _, a := range found {
		if ref := ByID(a.ID); !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
		if s.agent != nil && a.ID == s.agent.ID {
			return nil, fmt.Errorf("%s is you; leave yourself out", a.Name)
		}
	}
	return refs, err
}}

// everyone is the living agents of a task, but for the caller. For one from outside it is those that it started.
func (s *Session) everyone(ctx context.Context, where Where) ([]events.Agent, error) {
	all, err := s.current(ctx)
	all = slices.DeleteFunc(all, func(a events.Agent) bool {
		switch {
		case a.State == agents.Dead || a.Phase != agents.Live || s.agent != nil && a.ID == s.agent.ID:
			return true
		case s.agent == nil || where != Where{}:
			return !a.In(where.Workspace, where.Task) || !s.reaches(a)
		case s.agent.Phase == agents.Outside:
			return a.ParentID != s.agent.ID
		}
		return a.TaskID != s.agent.TaskID
	})
	switch {
	case err != nil:
	case len(all) == 0 && s.agent != nil && s.agent.Phase == agents.Outside:
		err = errors.New("you have no running subagent; spawn one, or name agents that your context lists")
	case len(all) == 0:
		err = errors.New("the task has no other running agent; `amux lsw` lists them")
	case s.agent == nil && slices.ContainsFunc(all, func(a events.Agent) bool { return a.TaskID != all[0].TaskID }):
		err = errors.New("several tasks are running; say which is meant by all with --workspace and --task")
	}
	return all, err
}

// each calls f for every item at once, as far as a sandbox's channel takes calls, and keeps their order.
func (c *Client) each[In, Out any](items []In, f func(In) (Out, error)) ([]Out, error) {
	var group errgroup.Group
	if c.remote() {
		group.SetLimit(24)
	}
	results, errs := make([]Out, len(items)), make([]error, len(items))
	for i, item := range items {
		group.Go(func() error { results[i], errs[i] = f(item); return nil })
	}
	_ = group.Wait()
	return results, errors.Join(errs...)
}

func (c *Client) expand(ctx context.Context, where Where, to string) ([]string, error) {
	if !Several(to) {
		return []string{to}, nil
	}
	return Receivers.Call(ctx, c, ReceiversRequest{where, to})
}
