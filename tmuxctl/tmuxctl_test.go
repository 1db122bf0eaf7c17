package tmuxctl

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"amux/internal/proc"
)

func init() { _ = flag.Set("rapid.seed", "1") } // a seed on the command line still wins

// open starts a private server with one grid.
func open(t *testing.T, rows, cols int) (Server, []Pane) {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "ax") // short enough for a socket
	if err != nil {
		t.Fatal(err)
	}
	s := Server{Socket: Socket(filepath.Join(dir, "socket")), Note: filepath.Join(dir, "note")}
	t.Cleanup(func() { _, _ = s.do(context.Background(), "kill-server"); _ = os.RemoveAll(dir) })
	g := Grid{Workspace: "w", WorkspaceID: "w", Task: "t", TaskID: "t", Dir: dir, Rows: rows, Cols: cols}
	g.Boot = Boot{Config: filepath.Join(dir, "conf"), Say: func(complaint string) { t.Error(complaint) }}
	for i := range rows * cols {
		g.Cells = append(g.Cells, Cell{Argv: []string{"cat", "-"}, Name: fmt.Sprint(i)})
	}
	if err := os.WriteFile(g.Boot.Config, []byte(Config(filepath.Join(dir, "none"))), 0o600); err != nil {
		t.Fatal(err)
	}
	panes, err := s.Open(t.Context(), g)
	if err != nil {
		t.Fatal(err)
	}
	return s, panes
}

func TestGridsAreEvenAndInOrder(t *testing.T) {
	for _, shape := range [][2]int{{1, 1}, {1, 2}, {2, 1}, {2, 3}, {1, 61}, {61, 1}, {8, 8}} {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			t.Parallel()
			cols := shape[1]
			s, panes := open(t, shape[0], cols)
			var want string
			for i, p := range panes {
				want += fmt.Sprintf("%s %d %d,%d %dx%d\n", p.ID, i, i%cols*(paneWidth+1), i/cols*(paneHeight+1)+1, paneWidth, paneHeight)
			}
			got, err := s.do(t.Context(), "list-panes", "-a", "-F", "#D #{@amux_name} #{pane_left},#{pane_top} #{pane_width}x#{pane_height}")
			if err != nil || got != want {
				t.Errorf("%v; got\n%swant\n%s", err, got, want)
			}
		})
	}
}

// buffered runs a script, and returns what it has left in buffer b.
func buffered(t *testing.T, s Server, sc *script) (string, error) {
	if _, err := s.run(t.Context(), sc); err != nil {
		return "", err
	}
	return proc.Run(t.Context(), s.client(proc.Cmd{Args: []string{"show-buffer", "-b", "b"}}))
}

func TestQuotingRoundTrip(t *testing.T) {
	t.Parallel()
	s, panes := open(t, 1, 1)
	piece := rapid.OneOf(
		rapid.SampledFrom([]string{`"`, `'`, `\`, `\;`, ";", "$HOME", "${x}", "~", "#", "#{pid}", "#[", "##", "{", "}", "%if", "-x", " ", "\n", "\\\n", "\n#", "\r", "\xff", "\xc3", "x=1"}),
		rapid.StringN(1, 3, -1),
	)
	rapid.Check(t, func(rt *rapid.T) {
		text := strings.ReplaceAll(strings.Join(rapid.SliceOfN(piece, 1, 8).Draw(rt, "pieces"), ""), "\x00", "0")
		var sc script
		sc.add(command("set-buffer", "-b", "b", "--", text))
		sc.add(when(panes[0].ID, "1", command("set-buffer", "-a", "-b", "b", "--", text)))
		if got, err := buffered(t, s, &sc); err != nil || got != text+text {
			rt.Fatalf("%q came back twice as %q: %v", text, got, err)
		}
	})
}

func TestLiteralSurvivesFormats(t *testing.T) {
	t.Parallel()
	s, _ := open(t, 1, 1)
	texts := []string{"#", "##", "a#", "#{pid}", "#(true)", "#[fg=red]", "##[x]", "#S", "#,#}"}
	var sc script
	for _, text := range texts {
		sc.add(command("display-message", "-p", "--", literal(text)))
	}
	if got, err := s.run(t.Context(), &sc); err != nil || !slices.Equal(strings.Fields(got), texts) {
		t.Errorf("got %q: %v", got, err)
	}
}

// shown waits until a pane's screen holds a text.
func shown(t *testing.T, s Server, id, text string) Pane {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		panes, err := s.Look(t.Context(), "%99", id)
		if strings.Contains(panes[id].Screen, text) {
			return panes[id]
		}
		if err != nil || time.Now().After(deadline) {
			t.Fatalf("%q is not in %+v: %v", text, panes, err)
		}
	}
}

func TestControlKeysArriveAsTheyAre(t *testing.T) {
	t.Parallel()
	s, panes := open(t, 1, 1)
	script := `stty raw -echo; printf 'ready\t\\036\\037'; dd bs=1 count=9 2>/dev/null | od -An -tx1 | tr -d ' '; cat`
	if _, err := s.Respawn(t.Context(), panes[0].ID, Cell{Argv: []string{"sh", "-c", script}}); err != nil {
		t.Fatal(err)
	}
	pane := shown(t, s, panes[0].ID, `\036\037`)
	if mark, err := s.Type(t.Context(), pane, Keys{Token: "k", Paste: "$a\\\t", Raw: "\x15\x7f\x1b[\r"}); mark != "k" {
		t.Fatalf("the mark is %q: %v", mark, err)
	}
	shown(t, s, pane.ID, "24615c09157f1b5b0d")
}
