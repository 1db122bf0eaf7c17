package kanban

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"amux/board"
	"amux/cmd/tui"
	"amux/internal/proc"
	"amux/ops"
)

// prompt is a question on the last line.
type prompt struct {
	tui.Input
	label   string
	choices []string // Tab goes through them
	yesNo   bool     // one key answers it
	submit  func(answer string) (outcome, error)
}

// outcome is the message of an operation that has worked.
type outcome struct {
	news string
	show board.ID // a card to select
}

// refusal is the message of an answer that an operation has refused. The prompt comes back, so that no typing is lost.
type refusal struct {
	err    error
	prompt *prompt
}

// call runs an operation beside the screen. The model gets its result, or its error.
func call[T any](f func() (T, error)) tea.Cmd {
	return func() tea.Msg {
		res, err := f()
		if err != nil {
			return err
		}
		return res
	}
}

// told words what an operation has done to a card.
func told(format string) func(board.Card, error) (outcome, error) {
	return func(c board.Card, err error) (outcome, error) { return outcome{news: fmt.Sprintf(format, c.ID)}, err }
}

func (m *model) ask(label, suggestion string, submit func(string) (outcome, error)) {
	m.prompt = &prompt{label: label, submit: submit}
	m.prompt.Set(suggestion)
}

func (m *model) answer(key tea.KeyPressMsg) tea.Cmd {
	p, name := m.prompt, key.String()
	words := strings.TrimSpace(p.String())
	switch {
	case p.yesNo && name == "y":
		m.prompt = nil
		return call(func() (outcome, error) { return p.submit("") })
	case p.yesNo, name == "esc", name == "ctrl+c", name == "enter" && words == "":
		m.prompt = nil
	case name == "enter":
		m.prompt = nil
		return func() tea.Msg {
			res, err := p.submit(words)
			if err != nil {
				return refusal{err, p}
			}
			return res
		}
	case name == "tab" && len(p.choices) > 0:
		p.Set(p.choices[(slices.Index(p.choices, words)+1)%len(p.choices)] + " ")
	default:
		p.Edit(key)
	}
	return nil
}

func (m *model) add() {
	ref := ops.CardRef{Workspace: ops.ByID(m.wall().ID)}
	m.ask(strings.TrimSuffix("New card in "+m.wall().Name, " in "), "", func(title string) (outcome, error) {
		c, err := ops.PutCard.Call(m.ctx, m.client, ops.PutRequest{CardRef: ref, Title: &title})
		return outcome{fmt.Sprintf("Added %s. E writes its body, and s starts it.", c.ID), c.ID}, err
	})
}

func (m *model) toggleAutopilot() tea.Cmd {
	w := m.wall()
	if w.Jobs > 0 {
		m.paused = w.Workspace
		return call(func() (outcome, error) {
			_, err := ops.Autopilot.Call(m.ctx, m.client, ops.AutopilotRequest{Workspace: ops.ByID(w.ID)})
			return outcome{news: "The autopilot of " + w.Name + " is off. Cards under way go on."}, err
		})
	}
	jobs, workflow := ops.DefaultJobs, ""
	if m.paused.Jobs > 0 && m.paused.ID == w.ID {
		jobs, workflow = m.paused.Jobs, m.paused.Workflow
	}
	m.ask(strings.TrimSuffix("Autopilot for "+w.Name, " for ")+", cards at a time", strconv.Itoa(jobs), func(answer string) (outcome, error) {
		jobs, err := strconv.Atoi(answer)
		if err != nil || jobs < 1 {
			return outcome{}, fmt.Errorf("%.20q is not a number of cards; give one from 1 to %d", answer, ops.MaxJobs)
		}
		now, err := ops.Autopilot.Call(m.ctx, m.client, ops.AutopilotRequest{Workspace: ops.ByID(w.ID), On: true, Jobs: jobs, Workflow: workflow})
		return outcome{news: "The autopilot of " + now.Name + " is on, and stays on when you quit."}, err
	})
	return nil
}

// act does what a key does to a card.
func (m *model) act(key string, t *ops.Tile) tea.Cmd {
	if t == nil {
		return nil
	}
	ctx, client, ref, id := m.ctx, m.client, ops.CardRef{ID: t.ID}, t.ID.String()
	mark := func(verb, news string) func(string) (outcome, error) {
		return func(words string) (outcome, error) {
			return told(news)(ops.Mark.Call(ctx, client, ops.MarkRequest{CardRef: ref, Verb: verb, Text: words}))
		}
	}
	switch key {
	case "enter":
		return call(func() (*page, error) {
			detail, err := ops.ShowCard.Call(ctx, client, ref)
			return &page{card: ref.ID, detail: &detail}, err
		})
	case "d":
		return call(func() (*page, error) { return m.diff(*t) })
	case "o":
		if t.State == "" {
			return func() tea.Msg { return fmt.Errorf("%s has no agent in a pane; s starts one", id) }
		}
		return tui.Visit(ctx, client, ops.ByID(t.AssigneeID))
	case "s":
		return call(func() (outcome, error) {
			return told("Started %s.")(ops.StartCard.Call(ctx, client, ops.StartRequest{CardRef: ref}))
		})
	case "m":
		m.ask("Move "+id+" to PHASE [COMMENT]", "", func(answer string) (outcome, error) {
			phase, comment, _ := strings.Cut(answer, " ")
			return told("Moved %s.")(ops.MoveCard.Call(ctx, client, ops.MoveRequest{CardRef: ref, Phase: phase, Comment: strings.TrimSpace(comment)}))
		})
		m.prompt.choices = []string{"next"}
		for _, c := range m.wall().Columns {
			if c.Phase {
				m.prompt.choices = append(m.prompt.choices, c.Name)
			}
		}
		m.prompt.choices = append(m.prompt.choices, "end")
	case "e":
		m.ask("Title of "+id, t.Title, func(title string) (outcome, error) {
			return told("Changed the title of %s.")(ops.PutCard.Call(ctx, client, ops.PutRequest{CardRef: ref, Title: &title}))
		})
	case "E":
		return tui.Lend(func() (tea.Msg, error) { return m.editBody(ref) })
	case "c":
		m.ask("Comment on "+id, "", mark("comment", "Commented on %s."))
	case "x":
		m.prompt = &prompt{label: "Mark " + id + " done? That merges nothing.", yesNo: true, submit: mark("done", "%s is done. u puts it back.")}
	case "u":
		m.prompt = &prompt{label: "Put " + id + " back in todo?", yesNo: true, submit: mark("drop", "%s is back in todo.")}
	}
	return nil
}

// diff shows the agent's branch while it has the card, and after a workflow the task's.
func (m *model) diff(t ops.Tile) (*page, error) {
	if t.Task == "" {
		return nil, fmt.Errorf("%s has no branch to show; s starts it", t.ID)
	}
	req := ops.DiffRequest{Workspace: t.Workspace, Task: t.Task}
	if t.Phase != "" || t.Forecast == "" {
		req.Agent = t.Assignee
	}
	res, err := ops.Diff.Call(m.ctx, m.client, req)
	return diffPage(t.ID, res), err
}

// editBody has the person's editor change a card's body. The file stays if the card does not take it.
func (m *model) editBody(ref ops.CardRef) (outcome, error) {
	was, err := ops.ShowCard.Call(m.ctx, m.client, ref)
	if err != nil {
		return outcome{}, err
	}
	file, err := os.CreateTemp("", fmt.Sprintf("amux-card-%d-*.md", ref.ID))
	if err != nil {
		return outcome{}, err
	}
	_, err = file.WriteString(strings.TrimLeft(was.Body+"\n", "\n"))
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	if err = cmp.Or(err, file.Close()); err == nil {
		_, err = proc.Run(m.ctx, proc.Cmd{Name: "sh", Args: []string{"-c", editor + ` "$1"`, "sh", file.Name()}, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	}
	data, readErr := os.ReadFile(file.Name())
	body, res := strings.TrimSpace(string(data)), outcome{news: fmt.Sprintf("The body of %s is unchanged.", ref.ID)}
	if err = cmp.Or(err, readErr); err != nil {
		err = fmt.Errorf("the editor %q failed (%w), so the card is unchanged; $EDITOR names another", editor, err)
	} else if body != was.Body {
		res, err = told("Changed the body of %s.")(ops.PutCard.Call(m.ctx, m.client, ops.PutRequest{CardRef: ref, Body: &body}))
	}
	if err != nil && readErr == nil && body != was.Body {
		return res, fmt.Errorf("your text is kept in %s: %w", file.Name(), err)
	}
	os.Remove(file.Name())
	return res, err
}
