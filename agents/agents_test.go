package agents

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"amux/internal/store"
)

func TestNamesStayUniqueWhenTheWordsRunOut(t *testing.T) {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "context.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	for _, save := range []func(store.Querier) error{Task{ID: "t", Phase: Ended}.Save, Agent{ID: "a", TaskID: "t", Name: "brave-hawk"}.Save} {
		if err := save(db); err != nil {
			t.Fatal(err)
		}
	}
	n := len(strings.Fields(adjectives)) * len(strings.Fields(nouns))
	names, err := PickNames(db, n, func(name string) bool { return name == "calm-owl" })
	slices.Sort(names)
	if err != nil || len(slices.Compact(names)) != n || slices.Contains(names, "brave-hawk") || slices.Contains(names, "calm-owl") {
		t.Errorf("a name is repeated or was taken: %v", err)
	}
}
