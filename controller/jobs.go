package controller

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"
)

// jobs is the controller's goroutines, one for each name.
type jobs struct {
	// ended receives after a job has left, since work for it may have arrived meanwhile.
	ended   chan struct{}
	log     *log
	mu      sync.Mutex
	running map[string]context.CancelFunc
}

func newJobs(l *log) *jobs {
	return &jobs{ended: make(chan struct{}, 1), log: l, running: map[string]context.CancelFunc{}}
}

// start runs a job unless it is running.
func (j *jobs) start(ctx context.Context, name string, job func(context.Context) error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.running[name] != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	j.running[name] = cancel
	go func() {
		defer cancel()
		if err := job(ctx); err != nil && ctx.Err() == nil {
			j.log.report(fmt.Errorf("%s: %w", name, err))
			backOff(ctx)
		}
		j.mu.Lock()
		delete(j.running, name)
		j.mu.Unlock()
		select {
		case j.ended <- struct{}{}:
		default:
		}
	}()
}

func (j *jobs) keepOnly(wanted map[string]bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for name, cancel := range j.running {
		if !wanted[name] {
			cancel()
		}
	}
}

// backOff spaces out attempts at something that keeps failing.
func backOff(ctx context.Context) {
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
	}
}

// log records the controller's errors, a run of the same one once.
type log struct {
	path string
	mu   sync.Mutex
	last string
}

// logLimit is the size at which the log starts over.
const logLimit = 1 << 20

func (l *log) report(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil || err.Error() == l.last {
		return
	}
	l.last = err.Error()
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(l.path); err == nil && info.Size() > logLimit {
		flags |= os.O_TRUNC
	}
	if f, err := os.OpenFile(l.path, flags, 0o600); err == nil {
		_, _ = fmt.Fprintln(f, time.Now().Format(time.RFC3339), l.last) // there is nobody else to tell
		_ = f.Close()
	}
}
