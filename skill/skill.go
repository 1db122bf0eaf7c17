// Package skill is the manual that agents get.
package skill

import (
	_ "embed"
	"strings"
)

// File is the skill with its front matter.
//
//go:embed SKILL.md
var File string

// Commands are those that an agent may run without approval.
var Commands = []string{"ctx", "note", "notes", "send", "messages", "event", "integrate", "sync", "spw", "spg", "lsw", "lsg", "skill"}

// Body is the skill without its front matter.
func Body() string {
	_, body, _ := strings.Cut(File, "\n---\n")
	return strings.TrimSpace(body)
}

// Pointer is for a CLI that loads the skill by itself when it needs it.
func Pointer() string {
	return "You are one agent of a team run by amux. Run `amux ctx` to see who you are, your teammates and their notes. " +
		"Commit your work: only commits are merged. A prompt that starts with `[amux NAME ...]` is a message from that teammate, " +
		"and one with `[amux user ...]` is from your user. Load the amux skill before you coordinate with others."
}

// InGuest follows the briefing of an agent that runs in a guest.
const InGuest = "\nYou run in a sandbox, where amux offers only ctx, note, notes, send, messages and event. Your user merges your commits."
