package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"amux/agents"
	"amux/events"
	"amux/internal/lock"
	"amux/internal/store"
	"amux/sandbox"
)

const (
	// gather lets requests that were sent together share one run of their check.
	gather = 150 * time.Millisecond
	// recheck is the longest that a lost ring delays a waiter.
	recheck = 500 * time.Millisecond
)

// Queue is one task's merge queue. Whichever process holds its lock serves it, oldest request first.
type Queue struct {
	events.Hub
	TaskID string
	Say    func(string)
	// Workshop is called before a check is run.
	Workshop func(agents.Task) (Workshop, error)
	// Prime is called before a branch goes back to its owner.
	Prime func(t agents.Task, agentID string)
	// Record runs in the transaction that stores outcomes. Several come together when they share one cause.
	Record func(tx store.Querier, t agents.Task, outcomes []*Merge) error
}

// Serve returns once none of the task's requests up to lastID is open. It works on the queue itself whenever nobody else does.
func (q Queue) Serve(ctx context.Context, lastID int64) error {
	release, err := lock.Try(q.Run().MergeLock(q.TaskID))
	if release == nil && err == nil {
		release, err = q.awaitTurn(ctx, lastID)
	}
	if release == nil {
		return err
	}
	defer release()
	for first := true; ; first = false {
		waiting, err := Waiting(q.DB, q.TaskID)
		if err != nil || len(waiting) == 0 || waiting[0].ID > lastID {
			return err
		}
		if first && waiting[0].Check != "" {
			select {
			case <-time.After(gather - waiting[0].Time.Age()):
			case <-ctx.Done():
			}
		}
		if err := q.round(ctx); err != nil {
			return err
		}
	}
}

// awaitTurn waits for the lock. Release is nil if its holder has served the requests meanwhile.
func (q Queue) awaitTurn(ctx context.Context, lastID int64) (lock.Release, error) {
	locking, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		if q.Await(locking, lastID) == nil {
			cancel()
		}
	}()
	release, err := lock.Exclusive(locking, q.Run().MergeLock(q.TaskID))
	if ctx.Err() == nil && errors.Is(err, context.Canceled) {
		return nil, nil
	}
	return release, err
}

// Await is Serve for a caller that leaves the work to others.
func (q Queue) Await(ctx context.Context, lastID int64) error {
	bell, err := q.Bells().Listen(events.TopicChanges)
	if err != nil {
		return err
	}
	defer bell.Close()
	for {
		waiting, err := Waiting(q.DB, q.TaskID)
		if err != nil || len(waiting) == 0 || waiting[0].ID > lastID {
			return err
		}
		if err := bell.Wait(ctx, recheck); err != nil {
			return err
		}
	}
}

// round takes the requests at the head of the queue that share a check, and settles at least the first.
func (q Queue) round(ctx context.Context) error {
	t, err := agents.TaskByID(q.DB, q.TaskID)
	if err != nil || t == nil {
		return errors.Join(errors.New("read the task of a merge"), err)
	}
	ctx = sandbox.Wary(ctx, *t)
	r := round{Queue: q, task: *t}
	if err := q.DB.Tx(r.take); err != nil || len(r.batch) == 0 {
		return err
	}
	err = r.run(ctx)
	unsettled := slices.DeleteFunc(r.batch, func(m *Merge) bool { return !m.Status.Open() })
	if err != nil && ctx.Err() == nil {
		// What stopped this round would stop the next.
		return r.conclude(Failed, err.Error(), unsettled...)
	}
	_, err = q.DB.Exec(`UPDATE merges SET status = ? WHERE task_id = ? AND status = ?`, Queued, q.TaskID, Running)
	return errors.Join(err, context.Cause(ctx))
}

// round is one turn at the queue.
type round struct {
	Queue
	task  agents.Task
	batch []*Merge
}

func (r *round) take(tx store.Querier) error {
	waiting, err := Waiting(tx, r.TaskID)
	if err != nil {
		return err
	}
	for _, m := range waiting {
		if m.Check != waiting[0].Check {
			break
		}
		m.Status = Running
		if err := m.save(tx); err != nil {
			return err
		}
		r.batch = append(r.batch, &m)
	}
	return nil
}

func (r *round) run(ctx context.Context) error {
	if r.task.Phase == agents.Cleaned {
		return errors.New("the task was cleaned up first; integrate again")
	}
	if repaired, err := r.repair(ctx); err != nil {
		return fmt.Errorf("repair after an interrupted merge: %w", err)
	} else if repaired {
		return nil
	}
	head, err := r.ready(ctx)
	if err != nil {
		return err
	}
	if r.batch[0].Check != "" {
		return r.checked(ctx, head)
	}
	return r.unchecked(ctx, head)
}

// conclude stores the outcome of requests that share one.
func (r *round) conclude(status Status, reason string, merges ...*Merge) error {
	if len(merges) == 0 {
		return nil
	}
	if status.Blamed() {
		r.Prime(r.task, merges[0].AgentID)
	}
	defer r.Wake()
	return r.DB.Tx(func(tx store.Querier) error {
		for _, m := range merges {
			m.Status, m.Reason = status, reason
			if status != Merged {
				m.Target = ""
			}
			if err := m.save(tx); err != nil {
				return err
			}
		}
		if status == UpToDate {
			return nil
		}
		return r.Record(tx, r.task, merges)
	})
}
