package merge

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"

	"amux/agents"
	"amux/internal/lock"
	"amux/internal/store"
	"amux/worktree"
)

// Integration stands for the integration branch where an agent's name would.
const Integration = "integration"

// standing is the stored view of one branch.
type standing struct {
	AgentID string      `db:"agent_id"`
	Tip     string      `db:"tip"`
	Onto    string      `db:"onto"`
	Ahead   int         `db:"ahead"`
	Dirty   int         `db:"dirty"`
	Files   store.Paths `db:"files"`
	name    string
}

// forecast is a trial merge of two branches. Files is empty if it went well.
type forecast struct {
	TaskID string      `db:"task_id"`
	A      string      `db:"a"`
	B      string      `db:"b"`
	Tips   string      `db:"tips"`
	Files  store.Paths `db:"files"`
}

// Survey updates how a task's branches stand and which would conflict. Beyond one listing of the branches
// it runs git only for those that have moved, and for the worktrees of the agents in lookAt.
// It reports whether anything changed.
func Survey(ctx context.Context, db *store.DB, t agents.Task, lookAt []string) (bool, error) {
	// One at a time, or a slow survey would replace a newer one.
	if release, err := lock.Dir(ctx, filepath.Dir(t.Worktree)); err == nil { // the branches outlast that directory
		defer release()
	}
	repo := worktree.Repo(t.Repo)
	tips, err := repo.Branches(ctx, path.Dir(t.Branch))
	team, teamErr := agents.OfTask(db, t.ID)
	onto := tips[t.Branch].Commit
	if err = errors.Join(err, teamErr); err != nil || onto == "" {
		return false, err
	}
	var changed, ahead []standing
	for _, a := range team {
		if !a.OwnsBranch() {
			continue
		}
		s := standing{AgentID: a.ID, Tip: t.Base, Onto: t.Base}
		if stored, err := store.One[standing](db, `SELECT * FROM standings WHERE agent_id = ?`, a.ID); err != nil {
			return false, err
		} else if stored != nil {
			s = *stored
		}
		was := s
		if err := s.measure(ctx, t, tips[a.Branch].Commit, onto); err != nil {
			return false, err
		}
		if !a.Guest() && slices.ContainsFunc(team, func(b agents.Agent) bool { return b.Branch == a.Branch && slices.Contains(lookAt, b.ID) }) {
			if status, err := worktree.Dir(a.Worktree).Status(ctx); err == nil { // a worktree that is gone keeps its last count
				s.Dirty = len(status.Changed)
			}
		}
		s.name = a.Name
		if s.Tip != was.Tip || s.Onto != was.Onto || s.Dirty != was.Dirty {
			changed = append(changed, s)
		}
		if s.Ahead > 0 {
			ahead = append(ahead, s)
		}
	}
	if len(changed) == 0 {
		return false, nil
	}
	forecasts, err := foresee(ctx, db, t, onto, ahead)
	if err != nil {
		return false, err
	}
	return true, db.Tx(func(tx store.Querier) error {
		_, err := tx.Exec(`DELETE FROM forecasts WHERE task_id = ?`, t.ID)
		for i := 0; i < len(changed) && err == nil; i++ {
			_, err = tx.NamedExec(`INSERT OR REPLACE INTO standings (agent_id, tip, onto, ahead, dirty, files) VALUES (:agent_id, :tip, :onto, :ahead, :dirty, :files)`, changed[i])
		}
		for i := 0; i < len(forecasts) && err == nil; i++ {
			_, err = tx.NamedExec(`INSERT INTO forecasts (task_id, a, b, tips, files) VALUES (:task_id, :a, :b, :tips, :files)`, forecasts[i])
		}
		return err
	})
}

func (s *standing) measure(ctx context.Context, t agents.Task, tip, onto string) (err error) {
	if s.Tip == tip && s.Onto == onto {
		return nil
	}
	s.Tip, s.Onto, s.Ahead, s.Files = tip, onto, 0, nil
	if tip == "" || tip == t.Base || tip == onto {
		return nil
	}
	if s.Ahead, err = Checkout(t).Ahead(ctx, onto, tip); err == nil && s.Ahead > 0 {
		s.Files, _ = worktree.Repo(t.Repo).Touched(ctx, onto, tip) // an unrelated history has no fork to compare with
	}
	return err
}

// foresee tries each branch against the integration branch, and against each teammate that touches the same paths.
func foresee(ctx context.Context, db *store.DB, t agents.Task, onto string, ahead []standing) (all []forecast, err error) {
	known, err := store.All[forecast](db, `SELECT * FROM forecasts WHERE task_id = ?`, t.ID)
	if err != nil || len(ahead) == 0 {
		return nil, err
	}
	trial, err := worktree.Repo(t.Repo).NewTrial(Checkout(t))
	if err != nil {
		return nil, err
	}
	defer trial.Close()
	try := func(a, b standing) {
		f := forecast{TaskID: t.ID, A: a.name, B: b.name, Tips: a.Tip + b.Tip}
		if i := slices.IndexFunc(known, func(k forecast) bool { return k.Tips == f.Tips }); i >= 0 {
			f.Files = known[i].Files
		} else if _, err := trial.Merge(ctx, a.Tip, b.Tip); err != nil {
			conflict, ok := errors.AsType[*worktree.ConflictError](err)
			if !ok {
				return // the next survey tries it again
			}
			f.Files = conflict.Files
		}
		all = append(all, f)
	}
	for i, a := range ahead {
		if onto != t.Base {
			try(a, standing{name: Integration, Tip: onto})
		}
		for _, b := range ahead[i+1:] {
			if overlap(a.Files, b.Files) || overlap(b.Files, a.Files) {
				try(a, b)
			}
		}
	}
	return all, context.Cause(ctx)
}

// overlap reports whether a path of b is a path of a, or lies under one. Both are sorted.
func overlap(a, b []string) bool {
	for _, file := range b {
		for ; file != "." && file != "/"; file = path.Dir(file) {
			if _, found := slices.BinarySearch(a, file); found {
				return true
			}
		}
	}
	return false
}
