package guest

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"amux/internal/remote"
)

// Attach joins this process's terminal to the agent's, until the agent leaves or another pane attaches.
func Attach(ctx context.Context) error {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	if _, err := term.MakeRaw(unix.Stdin); err != nil {
		return err
	}
	size := func() input {
		cols, rows, _ := term.GetSize(unix.Stdin)
		return input{Rows: rows, Cols: cols}
	}
	// kubectl sets the size a moment after it starts the command.
	if size().Rows == 0 {
		select {
		case <-resized:
		case <-time.After(time.Second):
		}
	}
	conn, err := remote.Dial(ctx, holdSocket)
	if err != nil {
		return err
	}
	var sending sync.Mutex
	send := func(in input) {
		sending.Lock()
		defer sending.Unlock()
		_ = json.NewEncoder(conn).Encode(in) // the copy below ends with the connection
	}
	first := size()
	if first.Rows == 0 {
		first = input{Rows: 24, Cols: 80}
	}
	send(first)
	go func() {
		for range resized {
			send(size())
		}
	}()
	go func() {
		defer func() { _ = conn.Close() }()
		for keys := make([]byte, 32<<10); ; {
			n, err := os.Stdin.Read(keys)
			if err != nil {
				return
			}
			send(input{Keys: keys[:n]})
		}
	}()
	_, _ = io.Copy(os.Stdout, conn) // the host asks next what became of the agent
	return nil
}
