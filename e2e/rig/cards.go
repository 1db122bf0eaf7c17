package rig

import (
	"fmt"
	"slices"
	"strings"

	"amux/board"
	"amux/events"
	"amux/ops"
)

// Card is what `card show` prints.
func (r *Rig) Card(id board.ID) ops.CardDetail {
	r.T.Helper()
	return r.JSON[ops.CardDetail]("card", "show", id.String())
}

// Cards is the numbers that `card list` prints, as in "#1 #3".
func (r *Rig) Cards(args ...string) string {
	r.T.Helper()
	var ids board.IDs
	for _, c := range r.JSON[[]board.Card](append([]string{"card", "list"}, args...)...) {
		ids = append(ids, c.ID)
	}
	return ids.String()
}

// Hears waits until a scripted agent's prompts hold each text.
func (r *Rig) Hears(a events.Agent, texts ...string) {
	r.T.Helper()
	r.Eventually(fmt.Sprintf("%s is told %q", a.Name, texts), func() bool {
		all := strings.Join(r.Prompts(a.Name), "\n")
		return !slices.ContainsFunc(texts, func(s string) bool { return !strings.Contains(all, s) })
	})
}
