package controller

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"time"

	"amux/agents"
	"amux/events"
	"amux/grid"
	"amux/internal/store"
	"amux/merge"
	"amux/ops"
	"amux/usage"
	"amux/worktree"
)

const (
	// surveyPace is how often branches are checked for movement, at the cost of a stat for each task.
	surveyPace = time.Second
	// transcriptLag is how long after a turn a CLI may still write its transcript.
	transcriptLag = 5 * time.Second
)

// surveyor follows up on agents' work: their tokens, their branches, and their worktrees when a turn ends.
type surveyor struct {
	events.Hub
	cursor int64                // the last event seen
	moved  map[string]time.Time // by task
	active map[string]time.Time // by agent: count its tokens until then
}

func (c *controller) survey(ctx context.Context) error {
	s := surveyor{Hub: c.Hub, moved: map[string]time.Time{}, active: map[string]time.Time{}}
	for {
		select {
		case <-time.After(untilNext(time.Now(), surveyPace)):
			c.log.report(errors.Join(s.pass(ctx), ops.ResumeMerges(c.Hub, os.Environ())))
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *surveyor) pass(ctx context.Context) error {
	lookAt, err := s.endedTurns()
	if err != nil {
		return err
	}
	news := false
	for id, until := range s.active {
		a, readErr := events.ByID(s.DB, id)
		if a != nil {
			counted, countErr := usage.Update(s.DB, *a)
			news, readErr = news || counted, countErr
		}
		if err = errors.Join(err, readErr); a == nil || a.State != agents.Busy && time.Now().After(until) {
			delete(s.active, id)
		}
	}
	tasks, readErr := agents.OpenTasks(s.DB, s.Socket())
	for _, t := range tasks {
		moved := worktree.Repo(t.Repo).Moved("refs/heads/" + path.Dir(t.Branch))
		if t.Branch == "" || moved.Equal(s.moved[t.ID]) && lookAt[t.ID] == nil {
			continue
		}
		if time.Since(moved) > surveyPace/10 { // a move within the same tick of the clock would go unseen
			s.moved[t.ID] = moved
		}
		err = errors.Join(err, s.collect(ctx, t, lookAt[t.ID]))
		changed, surveyErr := merge.Survey(ctx, s.DB, t, lookAt[t.ID])
		news, err = news || changed, errors.Join(err, surveyErr)
	}
	if news {
		s.Bells().Ring(events.TopicChanges)
	}
	return errors.Join(err, readErr)
}

// collect fetches the commits of the guests whose turn has ended.
func (s *surveyor) collect(ctx context.Context, t agents.Task, ids []string) error {
	if t.Runtime == agents.Host || len(ids) == 0 {
		return nil
	}
	team, err := agents.OfTask(s.DB, t.ID)
	// One at a time, since this is in the background and a runtime's commands are costly.
	for _, a := range team {
		if slices.Contains(ids, a.ID) && a.Presence != "" {
			// Not a Visit, which would start a guest that someone is stopping.
			_, collectErr := grid.Keeper{Hub: s.Hub}.Guest(t, a).Collect(ctx)
			err = errors.Join(err, collectErr)
		}
	}
	return err
}

// endedTurns reads the new events, and lists by task the agents that have stopped working.
func (s *surveyor) endedTurns() (map[string][]string, error) {
	newest, err := events.Newest(s.DB)
	if err != nil || newest == s.cursor {
		return nil, err
	}
	turns, err := events.Turns(s.DB, s.Socket(), s.cursor, newest, store.Now().Add(-time.Hour))
	ended := map[string][]string{}
	for _, turn := range turns {
		if turn.Was == agents.Busy || turn.State == agents.Busy || turn.State == agents.Dead { // Claude Code writes its cost as it exits
			s.active[turn.AgentID] = time.Now().Add(transcriptLag)
		}
		if turn.Was == agents.Busy {
			ended[turn.TaskID] = append(ended[turn.TaskID], turn.AgentID)
		}
	}
	if err == nil {
		s.cursor = newest
	}
	return ended, err
}
