package tmuxctl

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"amux/internal/proc"
)

// FuzzTmux has the real tmux read a quoted word, and reads that word as a title and a screen.
func FuzzTmux(f *testing.F) {
	f.Add("a \"b\" ; list-panes\n$HOME ~ \\ #{pid} #(x) %if } \xff")
	f.Add("-x;")
	dir, err := os.MkdirTemp("/tmp", "ax") // short enough for a socket
	if err != nil {
		f.Fatal(err)
	}
	s := Server{Socket: Socket(filepath.Join(dir, "socket"))}
	f.Cleanup(func() { _, _ = s.do(context.Background(), "kill-server"); _ = os.RemoveAll(dir) })
	if _, err := proc.Run(f.Context(), s.client(proc.Cmd{Args: []string{"-f", os.DevNull, "new-session", "-d", "cat", "-"}})); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, word string) {
		if word != "" && !strings.Contains(word, "\x00") {
			var sc script
			sc.add(when("%0", "1", command("set-buffer", "-b", "b", "--", word)))
			if got, err := buffered(t, s, &sc); got != word {
				t.Errorf("tmux reads %q, %v", got, err)
			}
		}
		const recordMark = "\x1e"
		for _, p := range parseRecords(word, recordMark) {
			if p.ID == "" || !strings.Contains(word, p.Screen) {
				t.Errorf("read as %+v", p)
			}
		}
		screen := strings.ReplaceAll(word, recordMark, "")
		title, _, _ := strings.Cut(screen, "\n")
		record := recordMark + "%1" + strings.Repeat(fieldMark, len(new(Pane).fields())-1) + title + "\n" + screen
		if got, want := parseRecords(record+record, recordMark), (Pane{ID: "%1", Title: title, Screen: screen}); len(got) != 2 || got[0] != want || got[1] != want {
			t.Errorf("two panes read as %+v", got)
		}
	})
}

// FuzzLists puts any text before a good line, as a person who has overwritten a pane's option could.
func FuzzLists(f *testing.F) {
	f.Add("1 2 %3 a b\n\n  \r")
	f.Add("client-7  %1 99999999999999999999 control-mode")
	f.Fuzz(func(t *testing.T, before string) {
		clients := parseClients(before + "\n/dev/pts/1 /dev/pts/1 %4 17 attached,focused\n")
		if !slices.Contains(clients, Client{"/dev/pts/1", "/dev/pts/1", "%4", true, 17}) || len(clients) > strings.Count(before, "\n")+2 {
			t.Errorf("the clients are %+v", clients)
		}
		records := parseLaunches(before + "\n10 20 %4 e30=\n")
		if len(records) == 0 || records[len(records)-1] != (Record{10, 20, "%4", "e30="}) {
			t.Errorf("the records are %+v", records)
		}
	})
}
