package board

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"amux/events"
	"amux/internal/seeded"
	"amux/internal/store"
)

// change draws one thing to do to a card, which the desk may refuse.
func change(t *rapid.T, d Desk, all []Card) error {
	ids := []ID{0}
	for _, c := range all {
		ids = append(ids, c.ID)
	}
	c := Card{WorkspaceID: "w", Title: "a card", Type: "task", Status: Todo}
	if i := rapid.IntRange(-1, len(all)-1).Draw(t, "card"); i >= 0 {
		c = all[i]
	}
	name := rapid.SampledFrom([]string{"ann", "bob"}).Draw(t, "agent")
	switch verb := rapid.SampledFrom([]string{"after", "after", "parent", "paths", "give", "drop", "status", "archive"}).Draw(t, "verb"); {
	case verb == "after":
		c.After = slices.DeleteFunc(rapid.SliceOfN(rapid.SampledFrom(ids), 0, 3).Draw(t, "after"), func(id ID) bool { return id == 0 })
	case verb == "parent":
		c.Parent = rapid.SampledFrom(ids).Draw(t, "parent")
	case verb == "paths" || c.ID == 0:
		c.Paths = rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b/**"}), 0, 2).Draw(t, "paths")
	case c.Archived:
		c.Archived = false
	case verb == "give":
		c.Give(&events.Agent{ID: name, Name: name}, rapid.SampledFrom([]Status{Assigned, Active}).Draw(t, "status"))
	case verb == "drop":
		c.Give(nil, Todo)
	case verb == "status":
		c.Status = rapid.SampledFrom([]Status{Done, Done, Review, Blocked}).Draw(t, "status")
	case verb == "archive":
		return d.Archive(&c)
	}
	return d.Save(&c)
}

// consistent checks what the desk keeps beside the cards against the cards themselves.
func consistent(t *rapid.T, q store.Querier, all []Card) {
	var links, claims []string
	byID := map[ID]Card{}
	for _, c := range all {
		byID[c.ID] = c
	}
	var climb func(id ID, depth int, up func(Card) IDs)
	climb = func(id ID, depth int, up func(Card) IDs) {
		if depth > len(all) {
			t.Fatalf("card %s is in a cycle", id)
		}
		for _, next := range up(byID[id]) {
			if next != 0 {
				climb(next, depth+1, up)
			}
		}
	}
	for _, c := range all {
		climb(c.ID, 0, func(c Card) IDs { return c.After })
		climb(c.ID, 0, func(c Card) IDs { return IDs{c.Parent} })
		waits := 0
		for _, id := range c.After {
			if links = append(links, fmt.Sprintf("%d %d", id, c.ID)); byID[id].Status != Done {
				waits++
			}
		}
		if c.Waits != waits || c.Released != (c.Status == Done) || c.Archived && c.Held() {
			t.Fatalf("%+v should wait for %d", c, waits)
		}
		for _, path := range c.Paths {
			if c.Status == Active {
				claims = append(claims, fmt.Sprintf("%s %d %s", c.AssigneeID, c.ID, path))
			}
		}
	}
	for query, want := range map[string][]string{
		`SELECT after || ' ' || card_id FROM dependents ORDER BY 1`:                  links,
		`SELECT agent_id || ' ' || card_id || ' ' || pattern FROM claims ORDER BY 1`: claims,
	} {
		got, err := store.All[string](q, query)
		if slices.Sort(want); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s: got %q, want %q (%v)", query, got, want, err)
		}
	}
}

func TestAnyChangesKeepWaitsReleasesAndClaimsRight(t *testing.T) {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "context.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	undo := errors.New("each run starts with no cards")
	seeded.Check(t, func(t *rapid.T) {
		err := db.Tx(func(tx store.Querier) error {
			var all []Card
			var told []string
			d := Desk{Tx: tx, Author: "user", Tell: func(_, name, _ string, _ bool) error { told = append(told, name); return nil }}
			for range 30 {
				before := all
				told = nil
				_ = change(t, d, all) // a refusal comes before any write
				if all, err = store.All[Card](tx, `SELECT * FROM cards ORDER BY id`); err != nil {
					return err
				}
				consistent(t, tx, all)
				for i, was := range before {
					if c := all[i]; c.Status == Assigned && c.Waits == 0 && (was.Waits > 0 || was.AssigneeID != c.AssigneeID) && !slices.Contains(told, c.Assignee) {
						t.Fatalf("%s is ready, and %s was not told", c, c.Assignee)
					}
				}
			}
			return undo
		})
		if !errors.Is(err, undo) {
			t.Fatal(err)
		}
	})
}
