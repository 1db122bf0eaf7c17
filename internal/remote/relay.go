package remote

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/hashicorp/yamux"
)

// Stream is the two pipes of a relay's process.
type Stream struct {
	io.ReadCloser
	io.WriteCloser
}

// Close closes both.
func (s Stream) Close() error { return errors.Join(s.ReadCloser.Close(), s.WriteCloser.Close()) }

// Its keep-alives also stop a cluster from cutting the stream as idle.
func muxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	return config
}

// Offer runs in a guest, and passes each connection to a socket there up the stream, until the stream ends.
func Offer(socket string, stream Stream) error {
	session, err := yamux.Client(stream, muxConfig())
	if err != nil {
		return err
	}
	listener, err := Listen(socket)
	if err != nil {
		return err
	}
	go func() { <-session.CloseChan(); _ = listener.Close() }()
	pass(listener, session.Open)
	return nil
}

// Take runs on the host, and connects what a guest offers to one socket, until the stream ends.
func Take(ctx context.Context, stream Stream, socket string) error {
	session, err := yamux.Server(stream, muxConfig())
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = session.Close() })()
	pass(session, func() (net.Conn, error) { return Dial(ctx, socket) })
	return session.Close()
}

func pass(from net.Listener, dial func() (net.Conn, error)) {
	slots := make(chan struct{}, 2*concurrent)
	for {
		in, err := from.Accept()
		if err != nil {
			return
		}
		slots <- struct{}{}
		go func() {
			defer func() { _ = in.Close(); <-slots }()
			if out, err := dial(); err == nil {
				go func() { _, _ = io.Copy(out, in); _ = out.Close() }()
				_, _ = io.Copy(in, out)
			}
		}()
	}
}
