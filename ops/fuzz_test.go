package ops

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"amux/agents"
	"amux/board"
	"amux/events"
	"amux/internal/channel"
	"amux/internal/paths"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/tmuxctl"
)

const fuzzToken, secret = "owl.key", "what only the other workspace knows"

// twoWorkspaces is a store in which owl works in one workspace, and fox has a card and a note in another.
// No program can be found, so no request starts one.
func twoWorkspaces(f *testing.F) events.Hub {
	dir := f.TempDir()
	for _, name := range []string{"PATH", "HOME", "XDG_CONFIG_HOME"} {
		f.Setenv(name, dir)
	}
	h, err := Connect(f.Context(), paths.State(dir), tmuxctl.Socket(filepath.Join(dir, "socket")))
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = h.DB.Close() })
	for _, name := range []string{"owl", "fox"} {
		w := agents.Workspace{ID: name, Socket: h.Socket(), Name: name + "s", Dir: dir}
		t := agents.Task{ID: name, Socket: w.Socket, WorkspaceID: w.ID, Workspace: w.Name, Name: "t", Phase: agents.Outside, Dir: dir, Runtime: agents.Host}
		a := agents.Agent{
			ID: name, Name: name, TaskID: t.ID, Access: agents.ReadOnly, Dir: dir, Process: proc.Identify(os.Getpid()),
			TokenDigest: fmt.Sprintf("%x", sha256.Sum256([]byte(name+".key"))),
		}
		err = errors.Join(err, w.Save(h.DB), t.Save(h.DB), a.Save(h.DB), events.Append(h.DB, &events.Agent{Agent: a}, agents.Report{Kind: agents.KindSpawn}))
	}
	_, fox := AdmitGuests(h, "")("fox.key")
	for op, args := range map[string]string{"note": `{"Text":%q,"Pin":true}`, "card put": `{"Title":%q}`} {
		_, failed := fox(f.Context(), channel.Request{Op: op, Args: fmt.Appendf(nil, args, secret)}, func(string) {})
		err = errors.Join(err, failed)
	}
	if err != nil {
		f.Fatal(err)
	}
	return h
}

// FuzzRequest sends owl's requests as a guest's and through a channel.
func FuzzRequest(f *testing.F) {
	for op, args := range map[string]string{
		"ctx": `{"Pane":"fox"}`, "briefing": `""`, "note": `{"Text":"x","Scope":"workspace","Kind":"note","Workspace":"foxs"}`, "notes": `{"Newest":5,"Workspace":"foxs"}`,
		"unpin": `1`, "card put": `{"Title":"x","Paths":["a/**"],"Body":"y","To":"owl"}`, "card show": `{"ID":1}`, "card list": `{"Limit":-1,"Workspace":"foxs"}`,
		"card pick": `{"ID":2}`, "card mark": `{"ID":1,"Verb":"done","Text":"x"}`, "claim": `{"Paths":["src/"],"Check":true}`, "state": `{}`, "list": `{}`,
		"emit": `{"Kind":"busy","Detail":"x","Payload":{"hook_event_name":"Stop","prompt":"x"}}`, "send": `{"To":"fox","Body":"x"}`, "reply": `{"ID":1,"Body":"x"}`,
		"messages": `{}`, "cancel": `1`, "tail": `{"Newest":3}`, "wait": `{"Agent":"fox"}`, "receivers": `{"To":"all"}`, "team": `{}`, "present": `"x"`,
		"await": `{"ID":1}`, "hear": `{"ID":1}`, "spawn": `{}`, "integrate": `{"All":true}`, "sync": `""`, "ka": `"fox"`, "team roles": `""`, "attend": `{}`, "gc": `{}`,
	} {
		f.Add(op, args, true)
		f.Add(op, args, false)
	}
	h := twoWorkspaces(f)
	_, asGuest := AdmitGuests(h, "")(fuzzToken)
	handlers := map[bool]channel.Handler{true: asGuest, false: Serve(h, "owl")}
	foxes := func(t testing.TB) string {
		cards, err := store.All[board.Card](h.DB, `SELECT * FROM cards WHERE workspace_id = 'fox'`)
		notes, notesErr := store.All[string](h.DB, `SELECT text || pinned FROM notes WHERE author = 'fox' OR audience = 'fox'`)
		fox, foxErr := events.ByID(h.DB, "fox")
		if err = errors.Join(err, notesErr, foxErr); err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(cards, notes, fox.State, fox.Detail)
	}
	before := foxes(f)
	f.Fuzz(func(t *testing.T, op, args string, guest bool) {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond) // some operations wait
		defer cancel()
		reply := channel.Answer(ctx, channel.Request{Op: op, Args: json.RawMessage(args)}, handlers[guest], func(channel.Reply) {})
		if reply.Error == "" && !json.Valid(reply.Result) || strings.Contains(reply.Error+string(reply.Result), secret) && !strings.Contains(args, secret) {
			t.Errorf("the answer is %s%s", reply.Result, reply.Error)
		}
		if after := foxes(t); after != before {
			t.Errorf("the other workspace went from %s to %s", before, after)
		}
	})
}
