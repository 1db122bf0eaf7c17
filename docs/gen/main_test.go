package main

import (
	"os"
	"testing"

	"amux/cmd"
)

func TestReferenceIsCurrent(t *testing.T) {
	saved, err := os.ReadFile("../commands.md")
	if err != nil || string(saved) != reference(cmd.Root()) {
		t.Fatalf("docs/commands.md is out of date; run `make docs` (%v)", err)
	}
}
