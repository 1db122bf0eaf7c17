//go:build runtimes

package runtimes

import (
	"strings"
	"testing"

	"amux/internal/paths"
)

func TestContainerStartsWithoutAnExec(t *testing.T) {
	h := only(t, podman.name)
	a := h.bots(1)[0]
	h.lacks("amux's calls", h.calls(), "--detach-keys")
	h.Is("pipes left", h.Exec("", "find", paths.State(h.State).Channel(a.ID), "-type", "p").Out, "")
	h.Is("the mode above the mount", h.Exec("", "stat", "-c", "%a", paths.State(h.State).Agent(a.ID)).Out, "700\n")
}

func TestContainerWhosePipesDoNotWorkIsEnteredByExec(t *testing.T) {
	h := only(t, podman.name)
	h.fault(`[ "$1" != run ] || { shift; set -- run --tmpfs=/run/amux/furnish:notmpcopyup --tmpfs=/run/amux/connect:notmpcopyup "$@"; }`)
	a := h.bots(1)[0]
	h.Is("execs", strings.Count(h.calls(), "--detach-keys"), 2)
	h.Amux("send", a.Name, "hello")
}

func TestContainerOfAnotherUserStarts(t *testing.T) {
	h := only(t, podman.name)
	h.fault(`[ "$1" != run ] || { shift; set -- run --user=nobody --tmpfs=/var/tmp:exec,mode=1777 "$@"; }`)
	a := h.bots(1)[0]
	h.lacks("amux's calls", h.calls(), "--detach-keys")
	h.Is("its user", h.does(a, "id -un"), "nobody")
}
