package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"amux/agents"
	"amux/events"
	"amux/internal/store"
	"amux/messages"
)

// SendRequest is a message to queue. A zero timeout sets no deadline.
type SendRequest struct {
	Where           // the task that a person means by all
	To, Body        string
	Timeout         time.Duration
	Unverified      bool
	Quiet, Question bool
}

// Deliver sends a message to each receiver and, if asked to, waits for the outcomes. An interrupt withdraws what has not gone.
// With persist, a message that has to be left queued loses its deadline.
func (c *Client) Deliver(ctx context.Context, req SendRequest, wait, persist bool) ([]messages.Message, error) {
	sent, err := c.post(ctx, req)
	if err != nil || !wait {
		return sent, err
	}
	return c.each(sent, func(m messages.Message) (messages.Message, error) {
		if m.Status != messages.Pending {
			return m, nil
		}
		outcome, err := Await.Call(ctx, c, AwaitRequest{ID: m.ID, Persist: persist})
		if err != nil {
			return m, c.giveUp(ctx, m.ID, err)
		}
		return outcome, nil
	})

}

// post stores one message for each receiver.
func (c *Client) post(ctx context.Context, req SendRequest) (sent []messages.Message, err error) {
	refs, err := c.expand(ctx, req.Where, req.To)
	if err != nil {
		return nil, err
	}
	for _, ref := range refs {
		req.To = ref
		m, err := Send.Call(context.WithoutCancel(ctx), c, req)
		if err != nil {
			if len(sent) > 0 {
				err = fmt.Errorf("%w; %d of the messages were queued before that, and `amux messages` lists them", err, len(sent))
			}
			return sent, err
		}
		sent = append(sent, m)
	}
	return sent, nil
}

// Send stores a message and returns at once. The controller delivers it.
var Send = Op[SendRequest, messages.Message]{"send", send}

func send(ctx context.Context, s *Session, req SendRequest) (m messages.Message, err error) {
	if err := cmp.Or(s.cooperating(s.agent), messages.CheckBody(req.Body)); err != nil {
		return m, err
	}
	if req.Unverified {
		if err := s.requireFull("--unverified"); err != nil {
			return m, err
		}
	}
	to, err := s.find(ctx, req.To)
	if err != nil {
		return m, err
	}
	if s.agent != nil && s.agent.ID == to.ID {
		return m, fmt.Errorf("%s cannot send to itself; to keep something for later, use `amux note --scope agent`", to.Name)
	}
	if to, err = s.Fresh(ctx, to.ID); err != nil {
		return m, err
	}
	m = messages.New(s.agent, to.Agent, req.Body)
	m.Unverified = req.Unverified
	if req.Timeout > 0 {
		m.Deadline = m.Time.Add(req.Timeout)
	}
	if req.Question {
		m.Kind = messages.Question
	}
	if req.Quiet || m.Left() {
		m.Leave()
	}
	// Read again under the lock: nobody would serve a message stored after its receiver's queue was discarded.
	err = s.DB.Tx(func(tx store.Querier) error {
		now, err := events.ByID(tx, to.ID)
		if err != nil {
			return err
		}
		w, err := agents.WorkspaceByID(tx, to.WorkspaceID)
		switch {
		case err != nil:
			return err
		case now != nil && now.State == agents.Dead:
			m.Refuse(messages.Obstacle(*now) + "; nothing was typed")
		case w.TeamOff && s.agent != nil:
			m.Refuse("teamwork is turned off in " + w.Name + "; nothing was typed")
		}
		return m.Store(tx)
	})
	if err != nil {
		return m, err
	}
	s.Wake(to.ID)
	s.ensureController(ctx, to.Server)
	return m, nil
}

// AwaitRequest names a message to wait for.
type AwaitRequest struct {
	ID int64
	// Persist drops its deadline if the wait has to end early.
	Persist bool
}

// Await waits for a message's outcome. It is still pending if the caller is an agent
// and the receiver is blocked in an amux command, since each could be waiting for the other.
var Await = Op[AwaitRequest, messages.Message]{"await", await}

func await(ctx context.Context, s *Session, req AwaitRequest) (messages.Message, error) {
	m, err := s.ownMessage(req.ID)
	if err != nil {
		return m, err
	}
	unblock, err := s.block(m.ReceiverID)
	if err != nil {
		return m, err
	}
	defer unblock()
	m, err = messages.Await(ctx, s.Hub, m, messages.Waiter{
		Say:  func(reason string) { s.Say(fmt.Sprintf("message #%d is waiting: %s", req.ID, reason)) },
		Tend: s.ensureController,
		Stop: func() bool { return s.agent != nil && len(s.blockedOn(m.ReceiverID)) > 0 },
	})
	if err == nil && m.Left() {
		m.Reason, err = m.WaitsFor(s.DB)
	} else if err == nil && m.Status == messages.Pending {
		m.Reason = m.To + " is blocked in an amux command"
		if req.Persist {
			err = m.Persist(s.DB)
		}
	}
	return m, err
}

// ErrStillQueued marks a failure after which a message must not be sent again.
var ErrStillQueued = errors.New("is queued all the same, so do not send it again; `amux messages` shows what becomes of it")

// giveUp ends a failed wait for a message, and withdraws it if the caller has interrupted.
func (c *Client) giveUp(ctx context.Context, id int64, cause error) error {
	if ctx.Err() == nil {
		return fmt.Errorf("waiting failed: %v\nmessage #%d %w", cause, id, ErrStillQueued)
	}
	if _, err := Cancel.Call(context.WithoutCancel(ctx), c, id); err != nil {
		return err
	}
	return fmt.Errorf("message #%d was withdrawn; nothing was typed", id)
}
