// Package ops holds every operation once: a request in, a result out, the caller checked.
package ops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"amux/events"
	"amux/guest"
	"amux/internal/channel"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/providers"
)

// Op is one operation. Its result is what --json prints.
type Op[Req, Res any] struct {
	name string
	run  func(context.Context, *Session, Req) (Res, error)
}

// Client runs operations for this process: directly, or from inside a sandbox through its channel.
type Client struct {
	// SocketName is the -L flag.
	SocketName string
	// Say gets progress and notices.
	Say func(string)

	opening sync.Mutex
	session *Session
}

// AsPerson is a client with a person's rights, for what amux does by itself on a person's word.
func AsPerson(h events.Hub, env []string) *Client {
	say := func(string) {}
	return &Client{Say: say, session: &Session{Hub: h, Say: say, person: true, env: env}}
}

func (c *Client) remote() bool { return guest.Client || os.Getenv(providers.ChannelVariable) != "" }

// open needs c.opening.
func (c *Client) open(ctx context.Context) (err error) {
	if c.session == nil {
		c.session, err = open(ctx, c.SocketName, c.Say)
	}
	return err
}

// Call runs the operation.
func (op Op[Req, Res]) Call(ctx context.Context, c *Client, req Req) (res Res, err error) {
	if c.remote() {
		return op.remote(ctx, c, req)
	}
	c.opening.Lock()
	err = c.open(ctx)
	if c.opening.Unlock(); err != nil {
		return res, err
	}
	return op.local(ctx, c.session, req)
}

func (op Op[Req, Res]) remote(ctx context.Context, c *Client, req Req) (res Res, err error) {
	call := func(request channel.Request) (json.RawMessage, error) {
		if !guest.Client {
			return channel.Call(ctx, os.Getenv(providers.ChannelVariable), request, c.Say)
		}
		host, err := guest.Host()
		if err != nil {
			return nil, err
		}
		return host.Call(ctx, request, c.Say)
	}
	args, err := json.Marshal(req)
	if err != nil {
		return res, err
	}
	request := channel.Request{Op: op.name, Args: args}
	result, err := call(request)
	for errors.Is(err, channel.ErrCut) && slices.ContainsFunc(repeatable(), func(o servable) bool { return o.is(op.name) }) {
		result, err = call(request)
	}
	if err == nil {
		err = json.Unmarshal(result, &res)
	} else if err.Error() == ErrTeamOff.Error() { // only its words come through
		err = ErrTeamOff
	}
	return res, err
}

func (op Op[Req, Res]) local(ctx context.Context, s *Session, req Req) (Res, error) {
	res, err := op.run(ctx, s, req)
	return res, store.Explain(err, s.State.Store())
}

// Close releases the store.
func (c *Client) Close() {
	if c.session != nil {
		_ = c.session.DB.Close() // everything is committed
	}
}

type servable interface {
	is(name string) bool
	serve(context.Context, *Session, json.RawMessage) (any, error)
}

func (op Op[Req, Res]) is(name string) bool { return op.name == name }

func (op Op[Req, Res]) serve(ctx context.Context, s *Session, args json.RawMessage) (any, error) {
	var req Req
	if err := decodeStrictly(args, &req); err != nil {
		return nil, fmt.Errorf("read the %s request: %w", op.name, err)
	}
	return op.local(ctx, s, req)
}

// repeatable lists the operations that only read or wait, and so go on through a restart of the controller.
func repeatable() []servable {
	return []servable{Context, Notes, Await, Messages, State, Tail, Wait, List, Merges, Briefing, Receivers, Hear, Cards, ShowCard}
}

// Serve answers the requests that come through one agent's channel. Only coordination is on offer.
func Serve(h events.Hub, agentID string) channel.Handler {
	offered := append(repeatable(), Note, Send, Cancel, Emit, Integrate, Sync, SyncBase, Spawn, Dismiss, Reply, PutCard, Pick, Mark, Claim, Attend, Unpin, Switch, Role, Roles)
	return func(ctx context.Context, req channel.Request, say func(string)) (any, error) {
		a, err := h.Fresh(ctx, agentID)
		if err != nil {
			return nil, err
		}
		// The environment comes from outside the sandbox, or a request could choose what the host runs.
		s := &Session{Hub: h, Say: say, agent: &a, confined: true, env: proc.Environ(a.Process.PID())}
		for _, op := range offered {
			if op.is(req.Op) {
				return op.serve(ctx, s, req.Args)
			}
		}
		return nil, fmt.Errorf("%s is not available inside a sandbox; ask your user to run it", req.Op)
	}
}
