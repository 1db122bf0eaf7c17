package cmd

import (
	"strings"
	"testing"
)

func TestFlagsAreNotTakenOutOfText(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"send bob use --json here":                  "bob use --json here",
		"send bob run ls -l and -h too --no-wait":   "bob run ls -l and -h too",
		"-L x send --timeout 5 bob --json hi there": "bob hi there",
		"send bob hi --timeout 5 -L x":              "bob hi",
		"send bob -1 is wrong --timeout=5":          "bob -1 is wrong",
		"send bob --json -- --no-wait hi":           "bob --no-wait hi",
		"note --kind blocker pass --scope x to it":  "pass --scope x to it",
		"note hi --scope workspace --kind decision": "hi",
	} {
		args := strings.Fields(line)
		root := Root()
		target, _, _ := root.Find(args)
		target, rest, err := root.Find(protectText(target, args))
		if err == nil {
			err = target.ParseFlags(rest)
		}
		if got, _ := readText(target.Flags().Args(), 0); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", line, got, err, want)
		}
	}
}
