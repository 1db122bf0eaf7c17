//go:build agents

package agents

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/mockmodel"
	"amux/events"
	"amux/providers"
	"amux/skill"
	"amux/tmuxctl"
)

func TestBriefingOutlivesTheContext(t *testing.T) {
	conform(t, subject.isBriefedOnce, subject.isBriefedAfterClearing, subject.isBriefedAfterCompacting,
		subject.isBriefedAfterCompactingMidTurn, subject.isBriefedAfterResuming)
}

// briefings counts those in a request, by words that no CLI escapes.
func briefings(q mockmodel.Request) int {
	start, _, _ := strings.Cut(skill.Pointer(), ".")
	return strings.Count(string(q.Body), start)
}

func (s subject) briefed(when string, q mockmodel.Request) {
	s.T.Helper()
	if n := briefings(q); n != 1 {
		s.T.Errorf("%s the model has %d briefings", when, n)
	}
}

// submit types a line as amux does: a paste, the CLI's pause, and one Enter.
func (s subject) submit(line string) {
	s.T.Helper()
	s.Eventually("its box is empty", func() bool { return s.sight().State == agents.Idle && s.sight().Blank })
	s.Tmux("set-buffer", "--", line, ";", "paste-buffer", "-dp", "-t", s.a.Pane)
	p := providers.Named(s.provider)
	holds := func(pane tmuxctl.Pane) bool {
		sight := p.Read(pane, providers.Contact{})
		return sight.State == agents.Idle && sight.Draft != ""
	}
	s.Eventually("its box holds the line", func() bool { return holds(s.pane()) })
	s.Eventually("it will take Enter", func() bool {
		_, settled, err := p.Settle(s.T.Context(), s.server(), s.pane(), "test", holds)
		return settled && err == nil
	})
	s.keys("Enter")
	s.Eventually("it takes the line", func() bool { return s.sight().Blank })
}

func (s subject) isBriefedOnce() {
	s.start("--prompt", firstPrompt)
	s.briefed("at the start", s.Await(firstPrompt))
	s.briefed("in its second turn", s.turn("hello"))
}

func (s subject) isBriefedAfterClearing() {
	s.Amux("note", "--pin", "--workspace", "shop", usersRule)
	since := s.mark()
	s.submit(s.clear)
	if providers.Named(s.provider).Greets {
		s.logs("conversation: clear", since)
	}
	s.Eventually("the conversation is gone", func() bool { return !strings.Contains(s.Screen(s.a.Pane), firstPrompt) })
	q := s.turn("a new start")
	s.holds(string(q.Body), usersRule)
	if s.briefed("after "+s.clear, q); strings.Contains(string(q.Body), firstPrompt) {
		s.T.Error("the conversation was not cleared")
	}
}

// fill gives a compaction something to drop.
func (s subject) fill() {
	var text string
	for range 100 {
		text += rand.Text() + " " // Gemini CLI stops an answer that repeats itself
	}
	s.turn("SAY: " + text)
	s.turn("that will do")
}

func (s subject) compacts(since int) {
	s.Eventually("it has compacted", func() bool {
		return slices.ContainsFunc(s.log()[since:], func(e events.Event) bool { return e.Detail == "compacted" || e.Detail == "conversation: compact" })
	})
	s.reach(agents.Idle)
}

func (s subject) isBriefedAfterCompacting() {
	s.fill()
	since := s.mark()
	s.submit(s.compact)
	s.compacts(since)
	if s.provider == "gemini" { // whose hook comes before it compacts
		s.shows("Chat history compressed")
	}
	s.briefed("after "+s.compact, s.turn("and now?"))
}

func (s subject) isBriefedAfterCompactingMidTurn() {
	s.fill()
	since := s.mark()
	s.turn(mockmodel.Heavy + " RUN: git status")
	s.compacts(since)
	if s.provider != "gemini" { // whose next hook that reaches the model is a tool's or a prompt's
		turns := slices.DeleteFunc(s.Model.Requests(), func(q mockmodel.Request) bool { return q.Kind == mockmodel.Side })
		s.briefed("in the rest of the turn", turns[len(turns)-1])
	}
	s.run("git status")
	s.briefed("after compacting by itself", s.turn("and now?"))
}

func (s subject) isBriefedAfterResuming() {
	s.crash()
	s.holds(s.Amux("restore"), "resumed")
	if q := s.turn("after the crash"); s.provider != "gemini" {
		s.briefed("after a resume", q)
	} else if !q.Contains("amux ctx") { // it saves only a briefing that came with a tool's result
		s.T.Error("it was not briefed after a resume")
	}
}
