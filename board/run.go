package board

import (
	"cmp"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"amux/agents"
	"amux/internal/store"
	"amux/internal/text"
	"amux/workflow"
)

// Step is what a run is doing about its card.
type Step string

// The steps. The controller has nothing to do in the last two.
const (
	Entering Step = "entering" // its phase is about to get an agent and a prompt
	Working  Step = "working"
	Gated    Step = "gated"   // a person moves it on
	Landing  Step = "landing" // its phases are done, and its branch goes through the merge queue
	Parking  Step = "parking" // its agents are about to be ended
	Reviewed Step = "reviewed"
	Stopped  Step = "stopped"
)

// Run is one card's way through a workflow.
type Run struct {
	CardID  ID     `db:"card_id"`
	Version int64  `db:"version"`
	Step    Step   `db:"step"`
	TaskID  string `db:"task_id"`
	AgentID string `db:"agent_id"`
	// Forecast is how its branch would merge into the base.
	Forecast string `db:"forecast"`
	Course   Course `db:"progress"`
}

// The forecasts. They are stored, so they keep their wording.
const (
	MergesCleanly = "clean"
	Merged        = "merged"
	NoChanges     = "no changes"
	ConflictIn    = "conflict in " // the files follow
)

// Course is how far a run has got. It is stored as JSON, so a field keeps its name.
type Course struct {
	Phase   int    `json:"phase"`
	Cycle   int    `json:"cycle"`
	Laps    int    `json:"laps,omitempty"`    // passes through all the phases
	Returns int    `json:"returns,omitempty"` // times that it was sent back
	Mends   int    `json:"mends,omitempty"`   // times that it failed to land
	Writer  string `json:"writer,omitempty"`  // the last agent that could edit, a review's aside
	// Live means that its task should be running, so that one which has ended was ended by a person, and stays so.
	Live bool `json:"live,omitempty"`

	Answers   map[string]string `json:"answers,omitempty"` // by phase
	Artifacts []string          `json:"artifacts,omitempty"`

	Visit
}

// Visit is the part of a course that starts afresh with each phase.
type Visit struct {
	Comment  string            `json:"comment,omitempty"` // why it came here
	Mending  bool              `json:"mending,omitempty"` // the work is to make the branch land, and no phase's
	Messages []int64           `json:"messages,omitempty"`
	Before   map[string]string `json:"before,omitempty"` // what the artifact's glob matched at the start
	Rung     int               `json:"rung,omitempty"`   // of the escalation: a nudge, the lead, a person
	Acted    store.Time        `json:"acted,omitempty"`  // when amux last prompted anyone
	Tries    int               `json:"tries,omitempty"`  // failed checks
	Mishaps  int               `json:"mishaps,omitempty"`
	Misfired bool              `json:"misfired,omitempty"` // it stopped for want of a running agent
	Said     string            `json:"said,omitempty"`     // the answers of its earlier turns
	Checked  store.Time        `json:"checked,omitempty"`  // the end of the turn whose check has begun
	Merging  string            `json:"merging,omitempty"`  // a commit that amux has begun to merge into the worktree
}

// Value implements driver.Valuer.
func (c Course) Value() (driver.Value, error) { return json.Marshal(c) }

// Scan implements sql.Scanner.
func (c *Course) Scan(value any) error {
	data, _ := value.([]byte)
	return json.Unmarshal(data, c)
}

const runColumns = `r.card_id, r.version, r.step, r.task_id, r.agent_id, r.forecast`

// RunOf returns a card's run, or nil.
func RunOf(q store.Querier, id ID) (*Run, error) {
	return store.One[Run](q, `SELECT `+runColumns+`, r.progress FROM runs r WHERE card_id = ?`, id)
}

// ErrOvertaken means that someone else has changed a run since it was read.
var ErrOvertaken = errors.New("the card was moved meanwhile")

// Save stores the run, unless it has changed since it was read. So no step happens twice, and a person's move wins.
func (r *Run) Save(tx store.Querier) error {
	saved, err := store.Changed(tx, `UPDATE runs SET version = version + 1, step = ?, task_id = ?, agent_id = ?, forecast = ?, progress = ? WHERE card_id = ? AND version = ?`,
		r.Step, r.TaskID, r.AgentID, r.Forecast, r.Course, r.CardID, r.Version)
	r.Version++
	if err == nil && !saved {
		return ErrOvertaken
	}
	return err
}

// Workflow is the run's, as it was when the card started.
func (r Run) Workflow(q store.Querier) (w workflow.Workflow, err error) {
	var definition []byte
	if err := q.Get(&definition, `SELECT definition FROM runs WHERE card_id = ?`, r.CardID); err != nil {
		return w, err
	}
	err = json.Unmarshal(definition, &w)
	return w, err
}

// Start puts a card into a workflow. One that had stopped in the same workflow takes its phase again, and any keeps its task.
func (d Desk) Start(c *Card, w workflow.Workflow) error {
	r, err := RunOf(d.Tx, c.ID)
	if err != nil {
		return err
	}
	if r == nil {
		r = &Run{CardID: c.ID}
	}
	phase := w.Index(c.Phase)
	if phase < 0 || c.Workflow != w.Name {
		phase, r.Course = 0, Course{Cycle: r.Course.Cycle + 1}
	} else if r.Course.Mending {
		phase = len(w.Phases)
	}
	definition, _ := json.Marshal(w) // plain fields always encode
	if _, err := d.Tx.Exec(`INSERT INTO runs (card_id, version, step, task_id, agent_id, forecast, progress, definition) VALUES (?, 0, '', '', '', '', ?, ?)
		ON CONFLICT DO UPDATE SET definition = excluded.definition`, c.ID, r.Course, string(definition)); err != nil {
		return err
	}
	comment := r.Course.Comment
	c.Workflow = w.Name
	if r.Course.Mending {
		comment = ""
	}
	return cmp.Or(r.Renew(d.Tx), d.Log(*c, "started with the workflow %s", w.Name), d.Enter(c, r, w, phase, comment))
}

// Renew is for a run that is taken up afresh: it gets all its tries, and may wake a task that has ended by now.
func (r *Run) Renew(q store.Querier) error {
	task, err := agents.TaskByID(q, r.TaskID)
	r.Course.Returns, r.Course.Mends = 0, 0
	r.Course.Live = task != nil && task.Open() && r.Step != Parking
	return err
}

// Advance sends a run on from its phase: to the next, to the next cycle, or to its landing.
func (d Desk) Advance(c *Card, r *Run, w workflow.Workflow, comment string) error {
	next := r.Course.Phase + 1
	if next == len(w.Phases) && r.Course.Laps+1 < w.Cycles && !r.Course.Mending {
		r.Course.Laps++
		return d.Return(c, r, w, 0, comment)
	}
	return d.Enter(c, r, w, next, comment)
}

// Enter sends a run to a phase, or with one past the last to its landing.
func (d Desk) Enter(c *Card, r *Run, w workflow.Workflow, phase int, comment string) error {
	r.Step, r.Course.Visit = Entering, Visit{Comment: comment}
	if phase == len(w.Phases) {
		r.Step, r.Course.Mending, phase = Landing, true, phase-1
	}
	r.Course.Phase = phase
	c.Phase, c.Status, c.Escalation = w.Phases[phase].Name, Active, ""
	return cmp.Or(r.Save(d.Tx), d.Save(c))
}

// Land sends a run past its last phase.
func (d Desk) Land(c *Card, r *Run, w workflow.Workflow) error {
	return d.Enter(c, r, w, len(w.Phases), "")
}

// Return is Enter for a phase that the run has been through, which begins a new cycle.
func (d Desk) Return(c *Card, r *Run, w workflow.Workflow, phase int, comment string) error {
	r.Course.Cycle++
	return d.Enter(c, r, w, phase, comment)
}

// Halt stops a card's run and calls a person. Its agents are ended once they are idle, and its worktree stays.
func (d Desk) Halt(c *Card, reason string) error {
	r, err := RunOf(d.Tx, c.ID)
	if err != nil {
		return err
	}
	r.Step = Parking
	reason = text.Line(reason, 500)
	if strings.TrimRight(reason, ".?!…") == reason {
		reason += "."
	}
	return cmp.Or(r.Save(d.Tx), d.Escalate(c, fmt.Sprintf("%s `amux card start %d` tries again", reason, c.ID)))
}
