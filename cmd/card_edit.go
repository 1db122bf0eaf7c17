package cmd

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"amux/board"
	"amux/ops"
)

// cardFlags adds the flags that add and edit share. The function that it returns gives those that were set.
func cardFlags(c *cobra.Command) func() (ops.CardFields, error) {
	flags := c.Flags()
	body := flags.String("body", "", "what to do, as `TEXT`; - reads stdin")
	kind := flags.String("type", "task", "its `TYPE`: "+strings.Join(board.Types, ", "))
	parent := flags.String("parent", "", "the card `ID` that it is part of")
	after := flags.StringSlice("after", nil, "a card `ID` that must be finished first; repeatable")
	paths := flags.StringArray("paths", nil, "a `GLOB` that it claims when picked; repeatable")
	with := flags.StringSlice("with", nil, "make it a discussion with this `AGENT`; repeatable")
	workflow := flags.String("workflow", "", "the `NAME` of the workflow to start it with")
	ttl := seconds(board.DefaultTTL)
	flags.Var(&ttl, "ttl", "its lease: seconds that its holder may be idle")
	return func() (f ops.CardFields, err error) {
		if flags.Changed("body") {
			words, err := readText([]string{*body}, board.NoteLimit)
			if err != nil {
				return f, err
			}
			f.Body = &words
		}
		if flags.Changed("type") {
			f.Type = kind
		}
		if flags.Changed("parent") {
			f.Parent = new(board.ID)
			if !isNone(*parent) {
				if *f.Parent, err = board.ParseID(*parent); err != nil {
					return f, err
				}
			}
		}
		if flags.Changed("after") {
			f.After = &board.IDs{}
			for _, word := range slices.DeleteFunc(*after, isNone) {
				id, err := board.ParseID(word)
				if err != nil {
					return f, err
				}
				*f.After = append(*f.After, id)
			}
		}
		if flags.Changed("paths") {
			f.Paths = new(slices.DeleteFunc(*paths, isNone))
		}
		if flags.Changed("with") {
			f.With = new(slices.DeleteFunc(*with, isNone))
		}
		if flags.Changed("workflow") {
			if isNone(*workflow) {
				*workflow = ""
			}
			f.Workflow = workflow
		}
		if flags.Changed("ttl") {
			f.TTL = time.Duration(ttl)
		}
		return f, nil
	}
}

// isNone reports whether a flag's value empties its field.
func isNone(value string) bool { return value == "" || value == "none" }

func (a *app) cardAdd(ref *ops.CardRef) *cobra.Command {
	c := &cobra.Command{
		Use: "add TITLE", Short: "Add a card, and print its number",
		Example: `  amux card add "Total the cart" --paths 'cart/**' --to brave-hawk
  amux card add "Show the total" --after 1 --body "In the header, in euros"`,
		Args: firstAndText, Annotations: map[string]string{takesText: "yes"},
	}
	fields, to := cardFlags(c), c.Flags().String("to", "", "assign it to this `AGENT`")
	c.RunE = a.run(func(ctx context.Context, args []string) error {
		f, err := fields()
		if err != nil {
			return err
		}
		f.Title = new(joinText(args))
		card, err := ops.PutCard.Call(ctx, &a.Client, ops.PutRequest{CardRef: *ref, CardFields: f, To: *to})
		if err != nil {
			return err
		}
		return a.print(card, func(p *page) { p.line("%d", card.ID) })
	})
	return c
}

func (a *app) cardEdit(ref *ops.CardRef) *cobra.Command {
	c := &cobra.Command{
		Use: "edit ID", Short: "Change a card", Args: named(1, 1),
		Long:    "Change what is given. A list is replaced as a whole, and none empties it.",
		Example: "  amux card edit 2 --after none --title \"Show the total in euros\"",
	}
	fields, title := cardFlags(c), c.Flags().String("title", "", "its `TITLE`")
	c.RunE = a.onCard(ref, func(ctx context.Context, _ []string) (board.Card, error) {
		f, err := fields()
		if c.Flags().Changed("title") {
			f.Title = title
		}
		if err != nil || f == (ops.CardFields{}) {
			return board.Card{}, cmp.Or(err, errors.New("nothing to change; `amux card edit --help` lists the flags"))
		}
		return ops.PutCard.Call(ctx, &a.Client, ops.PutRequest{CardRef: *ref, CardFields: f})
	})
	return c
}

func (a *app) cardAssign(ref *ops.CardRef) *cobra.Command {
	var ttl seconds
	c := &cobra.Command{
		Use: "assign ID AGENT", Short: "Give a card to an agent, which is told when it is ready", Args: named(2, 2),
		RunE: a.onCard(ref, func(ctx context.Context, rest []string) (board.Card, error) {
			return ops.PutCard.Call(ctx, &a.Client, ops.PutRequest{CardRef: *ref, To: rest[0], TTL: time.Duration(ttl)})
		}),
	}
	c.Flags().Var(&ttl, "ttl", "its lease: seconds that its holder may be idle (default the card's)")
	return c
}
