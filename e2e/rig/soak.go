package rig

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"amux/events"
	"amux/messages"
)

const soakSenders = 8

// attempt is one run of send.
type attempt struct {
	to, body string
	killed   bool
}

// Soak sends scripted agents messages from several senders while it kills senders and the controller.
// Each agent's prompts must then be its queue: every message once, whole and in order.
func (r *Rig) Soak(team []events.Agent, total int, seed uint64, prompts func(events.Agent) []string) {
	t := r.T
	start := time.Now()

	attempts := make([][]attempt, soakSenders)
	var senders sync.WaitGroup
	for i := range attempts {
		senders.Go(func() { attempts[i] = soakSend(r, team, seed, i, total/soakSenders) })
	}
	sent := make(chan struct{})
	go func() { senders.Wait(); close(sent) }()

	kills := 0
	random := rand.New(rand.NewPCG(seed, soakSenders))
	for sending := true; sending; kills++ {
		controller := r.Controller()
		select {
		case <-sent:
			sending = false
		case <-time.After(time.Duration(random.IntN(800)) * time.Millisecond):
		}
		r.Crash(controller)
	}
	r.Eventually("the queues are empty", func() bool { return len(r.Messages("--status", "pending")) == 0 })

	stored := r.Messages()
	killed := checkSenders(t, attempts, stored)
	for _, a := range team {
		var want []string
		for _, m := range stored {
			if m.To == a.Name {
				want = append(want, fmt.Sprintf("[amux user message #%d] %s", m.ID, m.Body))
			}
		}
		got := prompts(a)
		for i := range max(len(got), len(want)) {
			if i >= len(got) || i >= len(want) || !slices.Equal(strings.Fields(got[i]), strings.Fields(want[i])) {
				t.Fatalf("%s's prompts differ from its queue at %d:\n got %.60q\nwant %.60q", a.Name, i, got[i:], want[i:])
			}
		}
	}
	t.Logf("seed %d: %d agents, %d messages delivered in %s; %d kills of the controller, %d aimed at senders",
		seed, len(team), len(stored), time.Since(start).Round(time.Second), kills, killed)
}

// soakSend runs send until n runs have been left to succeed, and kills about one more in ten.
func soakSend(r *Rig, team []events.Agent, seed uint64, sender, n int) (attempts []attempt) {
	random := rand.New(rand.NewPCG(seed, uint64(sender)))
	for n > 0 {
		filler := strings.Repeat([]string{"x = 1; ", "漢字\n", `"$a" \ `}[random.IntN(3)], random.IntN(1<<random.IntN(12)))
		a := attempt{team[random.IntN(len(team))].Name, fmt.Sprintf("%d/%d %send", sender, len(attempts), filler), random.IntN(10) == 0}
		args := []string{"send", fmt.Sprint("--no-wait=", random.IntN(3) == 0), a.to, a.body}
		attempts = append(attempts, a)
		if a.killed {
			r.KillAfter(time.Duration(random.IntN(1<<random.IntN(9)))*time.Millisecond, args...)
		} else if res := r.Try(args...); res.Code == 0 {
			n--
		} else {
			r.T.Errorf("send %.20q: %+v", a.body, res)
			break
		}
	}
	return attempts
}

// checkSenders requires the store to hold each sender's messages once, in its order and delivered.
// A killed sender may have stored nothing. It returns how many were killed.
func checkSenders(t testing.TB, attempts [][]attempt, stored []messages.Message) (killed int) {
	byBody := map[string]messages.Message{}
	for _, m := range stored {
		if _, doubled := byBody[m.Body]; doubled || m.Status != messages.Delivered {
			t.Errorf("message #%d is %s (%s); stored twice: %t", m.ID, m.Status, m.Reason, doubled)
		}
		byBody[m.Body] = m
	}
	for _, sender := range attempts {
		var last int64
		for _, a := range sender {
			if a.killed {
				killed++
			}
			m, found := byBody[a.body]
			if found && (m.To != a.to || m.ID < last) || !found && !a.killed {
				t.Errorf("%.20q for %s is lost or misplaced: it is #%d for %q, after #%d", a.body, a.to, m.ID, m.To, last)
			}
			last = max(last, m.ID)
			delete(byBody, a.body)
		}
	}
	if len(byBody) > 0 {
		t.Errorf("%d messages were stored that nobody sent", len(byBody))
	}
	return killed
}
