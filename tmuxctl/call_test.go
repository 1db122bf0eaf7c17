package tmuxctl

import (
	"context"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// The pauses only move the instant of death about. Sound code passes whatever their length.
func TestTheServerOutlivesCallersThatDieAtAnyInstant(t *testing.T) {
	t.Parallel()
	s, _ := open(t, 1, 1)
	server := s.process()
	if server == "" {
		t.Fatal("the server's process is not noted")
	}
	signal := func(sig syscall.Signal) { _ = syscall.Kill(server.PID(), sig) } // the round's last call finds out if it is gone
	var sc script
	sc.add("#" + strings.Repeat("x", 70_000)) // tmux takes two reads for it, and may try to write between them
	for round := range 200 {
		ctx, kill := context.WithCancel(t.Context())
		var caller sync.WaitGroup
		caller.Go(func() { _, _ = s.run(ctx, &sc) })
		time.Sleep(time.Duration(round) * 30 * time.Microsecond)
		signal(syscall.SIGSTOP)
		time.Sleep(3 * time.Millisecond)
		kill()
		time.Sleep(5 * time.Millisecond)
		signal(syscall.SIGCONT)
		caller.Wait()
		if _, err := s.do(t.Context()); err != nil {
			t.Fatalf("after caller %d: %v", round, err)
		}
	}
}
