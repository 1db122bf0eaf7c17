package cmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"amux/board"
	"amux/internal/text"
	"amux/merge"
	"amux/ops"
	"amux/skill"
)

func (a *app) ctx() *cobra.Command {
	var pane string
	c := &cobra.Command{
		Use:   "ctx",
		Short: "Show who I am, my team and my notes",
		Args:  cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			res, err := ops.Context.Call(ctx, &a.Client, pane)
			if err != nil {
				return err
			}
			return a.print(res, func(p *page) { showContext(p, res) })
		}),
	}
	paneFlag(c, &pane)
	return c
}

func showContext(p *page, res ops.ContextResult) {
	self := res.Self
	p.line("you: %s (%s) in workspace %s, task %s; %s", self.Address(), self.Spec(), self.Workspace, self.Task, self.State)
	p.line("branch: %s", cmp.Or(self.Branch, "none; the team shares "+self.Dir))
	if self.Guest() {
		p.line("runtime: %s, %s (%s)", self.Runtime, self.SandboxName, self.RuntimeStatus)
	}
	for _, team := range res.Team {
		p.line("task %s:", team.Task)
		var rows [][]string
		for _, m := range team.Agents {
			commit := ""
			if m.LastCommit != nil {
				commit = fmt.Sprintf("%.7s %s", m.LastCommit.Commit, text.Line(m.LastCommit.Subject, 50))
			}
			rows = append(rows, []string{"  @" + m.Label, m.Name, m.Spec(), string(m.State), m.Branch, commit, standing(m.Progress)})
		}
		p.table(rows)
		if team.Task == self.Task {
			showClashes(p, team.Agents, self.Name)
		}
	}
	if res.MoreNotes {
		p.line("notes (newest %d; `amux notes` has all):", len(res.Notes))
	} else if len(res.Notes) > 0 {
		p.line("notes:")
	}
	for _, n := range res.Notes {
		p.line("  %s %s", noteHead(n), text.Line(n.Text, 300))
	}
}

func standing(p merge.Progress) string {
	switch {
	case p.Merge != "":
		return "[" + string(p.Merge) + "]"
	case p.Ahead > 0:
		return fmt.Sprintf("[%d unmerged]", p.Ahead)
	}
	return ""
}

// showClashes lists the conflicts to expect, each pair once and the reader's own first.
func showClashes(p *page, team []ops.Member, self string) {
	const most = 8
	var own, others []string
	for _, m := range team {
		for _, clash := range m.Conflicts {
			if line := text.Line(clash.String(), 200); m.Name == self {
				own = append(own, "your branch "+line)
			} else if clash.With != self && (m.Name < clash.With || clash.With == merge.Integration) {
				others = append(others, m.Name+" "+line)
			}
		}
	}
	all := append(own, others...)
	for _, line := range all[:min(len(all), most)] {
		p.line("  %s", line)
	}
	if len(all) > most {
		p.line("  and %d more conflicts; `amux ctx --json` has all", len(all)-most)
	}
}

func noteHead(n board.Note) string {
	return fmt.Sprintf("#%d %s [%s, %s]", n.ID, n.Author, n.Kind, n.Scope)
}

// indent keeps the later lines of someone's text from passing for entries of their own.
func indent(s string) string {
	return strings.ReplaceAll(strings.TrimSpace(strings.ReplaceAll(s, "\r\n", "\n")), "\n", "\n    ")
}

func (a *app) note() *cobra.Command {
	var req ops.NoteRequest
	c := &cobra.Command{
		Use:         "note TEXT",
		Short:       "Leave a note for teammates to read when they look",
		Long:        "Leave a note. It wakes nobody, and shows in `amux ctx` and `amux notes`. TEXT - reads stdin.",
		Example:     `  amux note --kind decision --scope workspace "Prices are integer cents"`,
		Args:        cobra.MinimumNArgs(1),
		Annotations: map[string]string{takesText: "yes"},
		RunE: a.run(func(ctx context.Context, args []string) (err error) {
			if req.Text, err = readText(args, board.NoteLimit); err != nil {
				return err
			}
			n, err := ops.Note.Call(ctx, &a.Client, req)
			if err != nil {
				return err
			}
			return a.print(n, func(p *page) { p.line("note #%d saved", n.ID) })
		}),
	}
	c.Flags().StringVar(&req.Scope, "scope", "task", "who sees it, a `SCOPE`: "+strings.Join(board.Scopes, ", "))
	c.Flags().StringVar(&req.Kind, "kind", "note", "its `KIND`: "+strings.Join(board.Kinds, ", "))
	whereFlags(c, &req.Workspace, &req.Task, "from outside amux, write in")
	paneFlag(c, &req.Pane)
	return c
}

func (a *app) notes() *cobra.Command {
	var req ops.NotesRequest
	c := &cobra.Command{
		Use:   "notes",
		Short: "List notes",
		Long:  "List notes, oldest first. An agent sees its own, its task's and its workspace's; from outside amux, all are shown.",
		Args:  cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			list, err := ops.Notes.Call(ctx, &a.Client, req)
			if err != nil {
				return err
			}
			return a.print(list, func(p *page) {
				for _, n := range list {
					p.line("%s/%s %s %s", n.Workspace, n.Task, noteHead(n), indent(n.Text))
				}
			})
		}),
	}
	c.Flags().StringVar(&req.Scope, "scope", "", "only this `SCOPE`")
	c.Flags().StringVar(&req.Kind, "kind", "", "only this `KIND`")
	newestFlag(c, &req.Newest, -1, "only the newest N")
	whereFlags(c, &req.Workspace, &req.Task, "only those of")
	paneFlag(c, &req.Pane)
	return c
}

func (a *app) skill() *cobra.Command {
	return &cobra.Command{
		Use:   "skill",
		Short: "Print the manual that agents get",
		Args:  cobra.NoArgs,
		RunE: a.run(func(context.Context, []string) error {
			if a.json {
				return a.printJSON(struct {
					Skill string `json:"skill"`
				}{skill.File})
			}
			_, err := io.WriteString(a.stdout, skill.File)
			return err
		}),
	}
}
