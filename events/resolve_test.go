package events

import (
	"fmt"
	"slices"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"amux/agents"
	"amux/internal/seeded"
	"amux/internal/store"
)

func fold(s Status, reports ...agents.Report) Status {
	for _, r := range reports {
		s = Resolve(s, r, s.Heard+1)
	}
	return s
}

var anyReport = rapid.Custom(func(t *rapid.T) agents.Report {
	kinds := []agents.Kind{agents.KindSpawn, agents.KindBusy, agents.KindStop, agents.KindNotify, agents.KindExit, agents.KindInfo}
	r := agents.Report{
		Kind:     rapid.SampledFrom(kinds).Draw(t, "kind"),
		Turn:     rapid.SampledFrom([]string{"", "a", "b", "c"}).Draw(t, "turn"),
		Detail:   rapid.OneOf(rapid.Just(""), rapid.StringN(0, 300, -1)).Draw(t, "detail"),
		Trailing: rapid.Bool().Draw(t, "trailing"),
		Reminder: rapid.Bool().Draw(t, "reminder"),
		Fault:    rapid.Ptr(rapid.String(), true).Draw(t, "fault"),
	}
	if r.Kind == agents.KindExit {
		r.Ending = rapid.SampledFrom([]agents.Ending{"", agents.Crashed}).Draw(t, "ending")
	}
	return r
})

// anyStatus is where reports in any order, with any missing or repeated, can lead.
var anyStatus = rapid.Custom(func(t *rapid.T) Status {
	return fold(Status{State: agents.Starting}, rapid.SliceOf(anyReport).Draw(t, "history")...)
})

var liveStatus = anyStatus.Filter(func(s Status) bool { return s.Ending == "" })

func TestPlainEventsSetTheirStateWhateverCameBefore(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s := liveStatus.Draw(t, "status")
		for kind, want := range map[agents.Kind]agents.State{
			agents.KindSpawn: agents.Starting, agents.KindBusy: agents.Busy, agents.KindStop: agents.Idle,
			agents.KindNotify: agents.NeedsInput, agents.KindExit: agents.Dead, agents.KindInfo: s.State,
		} {
			if got := fold(s, agents.Report{Kind: kind}); got.State != want || got.LastEvent != kind {
				t.Fatalf("%s gave %+v", kind, got)
			}
		}
	})
}

func TestRepeatedEventChangesNothing(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		r := anyReport.Draw(t, "report")
		once := fold(anyStatus.Draw(t, "status"), r)
		twice := fold(once, r)
		if twice.Heard = once.Heard; twice != once {
			t.Fatalf("%+v became %+v", once, twice)
		}
	})
}

func TestSinceMovesOnlyWithTheStateAndDetailStaysShort(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		const now = store.Time(1 << 40)
		s := anyStatus.Draw(t, "status")
		got := Resolve(s, anyReport.Draw(t, "report"), now)
		if (got.Since == now) != (got.State != s.State) || utf8.RuneCountInString(got.Detail) > detailLimit {
			t.Fatalf("%+v became %+v", s, got)
		}
	})
}

func TestOnlySpawnRevivesAnEndedAgent(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		dead := fold(anyStatus.Draw(t, "status"), agents.Report{Kind: agents.KindExit, Ending: agents.Crashed})
		r := anyReport.Draw(t, "report")
		if got := fold(dead, r); dead.State != agents.Dead || (got == dead) == (r.Kind == agents.KindSpawn) {
			t.Fatalf("%+v became %+v", dead, got)
		}
	})
}

// work is a turn's prompt and tool events, shuffled, with some missing and some repeated.
func work(turn string) *rapid.Generator[[]agents.Report] {
	return rapid.SliceOf(rapid.SampledFrom([]agents.Report{
		{Kind: agents.KindBusy, Turn: turn}, {Kind: agents.KindBusy, Turn: turn, Trailing: true}, {Kind: agents.KindInfo, Turn: turn},
	}))
}

func TestTurnEndsIdleHoweverItsEventsArrive(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s := liveStatus.Draw(t, "status")
		for i := range 3 {
			turn := fmt.Sprint(i)
			stops := slices.Repeat([]agents.Report{{Kind: agents.KindStop, Turn: turn}}, rapid.IntRange(1, 2).Draw(t, "stops"))
			if s = fold(s, rapid.Permutation(append(work(turn).Draw(t, "work"), stops...)).Draw(t, "order")...); s.State != agents.Idle {
				t.Fatalf("turn %s ended %+v", turn, s)
			}
		}
	})
}

func TestEchoesOfTheLastTurnDoNotEndTheNext(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		stop := agents.Report{Kind: agents.KindStop, Turn: "old"}
		s := fold(liveStatus.Draw(t, "status"), stop, agents.Report{Kind: agents.KindBusy, Turn: "new"})
		mixed := slices.Concat(work("old").Draw(t, "echoes"), work("new").Draw(t, "work"), []agents.Report{stop})
		for _, r := range rapid.Permutation(mixed).Draw(t, "order") {
			if s = fold(s, r); s.State != agents.Busy || s.Turn != "new" {
				t.Fatalf("%+v gave %+v", r, s)
			}
		}
	})
}

func TestStopWithNoWordShowsTheTurnsFault(t *testing.T) {
	s := fold(Status{}, agents.Report{Kind: agents.KindBusy}, agents.Report{Kind: agents.KindInfo, Fault: new("error: 500")}, agents.Report{Kind: agents.KindStop})
	if s = fold(s, agents.Report{Kind: agents.KindStop, Reminder: true}); s.Detail != "error: 500" {
		t.Errorf("the detail is %q", s.Detail)
	}
}
