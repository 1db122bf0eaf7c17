package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/events"
	"amux/messages"
	"amux/ops"
)

// oracle runs what follows "SH: " in a prompt, and ends its turn with what that prints.
const oracle = `bot -remote -script 'sed -n "s/.*SH: //p" | sh'`

// once is a question whose turn ends with the answer when the gate exists.
func once(gate, answer string) string {
	return fmt.Sprintf("SH: until [ -e %s ]; do sleep 0.05; done; echo %s", gate, answer)
}

// posted waits until there are that many messages.
func posted(r *rig.Rig, n int) {
	r.T.Helper()
	r.Eventually(fmt.Sprint("there are ", n, " messages"), func() bool { return len(r.Messages()) >= n })
}

// listening waits until an ask waits for the answer to each question. An earlier answer would be sent to an idle asker as a message.
func listening(r *rig.Rig, ids ...int) {
	r.T.Helper()
	for _, id := range ids {
		r.Eventually(fmt.Sprint("it waits for #", id), func() bool { return r.Ringing(fmt.Sprintf("hearing-%d-", id)) })
	}
}

// heard is everything that an agent has been sent, once its queue is empty.
func heard(r *rig.Rig, a events.Agent) string {
	r.T.Helper()
	r.Amux("event", "wait", "--drained", a.Name)
	return strings.Join(r.Bodies(a), "|")
}

func TestAskGetsTheLastMessageOrTheReply(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team(oracle)[0]
	r.Is("the last message", r.Amux("ask", a.Name, `SH: printf 'one\ntwo'`), "one\ntwo")
	r.Says(r.Prompts(a.Name)[0], "[amux user asks in message #1] ")
	got := r.JSON[ops.Answer]("ask", a.Name, "SH: amux reply 3 early >/dev/null; echo late")
	r.Is("an explicit reply", got, ops.Answer{ID: 3, To: a.Name, Status: ops.Answered, Answer: "early"})
	r.Reach(a.Name, agents.Idle)
	r.Is("messages in the thread", len(r.Messages("--thread", "3")), 2)
	r.Says(r.Amux("messages", "--thread", "2"), "#1 ", "one\n    two")
	r.Is("asked again", r.Amux("ask", "--wait", "3"), "early")
	r.Fails("no question", "ask", "--wait", "2")
	r.Fails("only its receiver", "reply", "1", "mine")
}

func TestOnlyTheTurnThatAQuestionStartedAnswersIt(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a, gate := r.Team(oracle)[0], r.Root+"/gate"
	r.Amux("send", a.Name, once(gate, "earlier"))
	r.Want(r.Try("ask", a.Name, "--timeout", "0", "SH: true"), 3, "amux ask --wait 2")
	r.Write(gate, "")
	r.Amux("send", a.Name, "SH: echo later")
	r.Reach(a.Name, agents.Idle)
	r.Want(r.Try("ask", "--wait", "2", "--timeout", "0"), 3, "amux reply 2 TEXT")
	waiting, _ := r.Background("ask", "--wait", "2")
	r.Want(r.As(a, "amux reply 2 at last"), 0)
	r.Want(waiting.Wait(), 0, "at last\n")
}

func TestAskFailsWhenTheAgentDies(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team(oracle, oracle)[0]
	taken, _ := r.Background("ask", a.Name, once("/nowhere", "never"))
	r.Outcome(1, messages.Delivered)
	queued, _ := r.Background("ask", a.Name, "next")
	posted(r, 2)
	r.Crash(r.PaneProcess(a.Pane))
	r.Want(taken.Wait(), 1, "did not answer")
	r.Want(queued.Wait(), 1, "dead")
	r.Outcome(2, messages.Undelivered)
	r.Want(r.Try("ask", a.Name, "anyone?"), 1, "undelivered")
}

func TestCtrlCWithdrawsOnlyAQuestionThatHasNotGone(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a, gate := r.Team(oracle)[0], r.Root+"/gate"
	taken, first := r.Background("ask", a.Name, once(gate, "kept"))
	r.Outcome(1, messages.Delivered)
	queued, second := r.Background("ask", a.Name, "SH: echo dropped")
	posted(r, 2)
	for _, p := range []*os.Process{first, second} {
		r.Is("signal", p.Signal(os.Interrupt), nil)
	}
	r.Want(taken.Wait(), 130, "amux ask --wait 1")
	r.Want(queued.Wait(), 130, "#2 was withdrawn")
	r.Write(gate, "")
	r.Is("the answer", r.Amux("ask", "--wait", "1"), "kept")
	r.Is("prompts", heard(r, a), once(gate, "kept"))
}

func TestAnAnswerReachesItsAskerOnce(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"claude", "codex"} { // the second asks through its sandbox's channel
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t).WithStandIns()
			team, gate := r.Team(provider, oracle), r.Root+"/gate"
			asker, b := team[0], team[1]
			first := r.Start(asker, fmt.Sprintf("amux ask %s '%s'", b.Name, once(gate+"1", "fetched")))
			listening(r, 1)
			r.Write(gate+"1", "")
			r.Want(first.Wait(), 0, "fetched\n")

			r.Want(r.As(asker, fmt.Sprintf("amux ask %s --timeout 0 '%s'", b.Name, once(gate, "pushed"))), 3, "--wait 3")
			r.Outcome(3, messages.Delivered)
			r.Want(r.As(asker, "amux ctx"), 0, "#3 you asked "+b.Name)
			r.Want(r.As(b, "amux ctx"), 0, "#3 "+asker.Name+" asks you", "next: `amux reply 3 TEXT`")
			// A wait for another question is no wait for this one.
			second := r.Start(asker, "amux ask "+b.Name+" 'SH: echo second'")
			listening(r, 4)
			r.Write(gate, "")
			r.Want(second.Wait(), 0, "second\n")
			r.Is("prompts", heard(r, asker), "pushed")
			r.Says(r.Prompts(asker.Name)[0], "answers #3 in message #5]")

			killed := r.Start(asker, fmt.Sprintf("amux ask %s '%s' || exit 1", b.Name, once(gate+"2", "orphan")))
			listening(r, 7)
			r.Crash(r.Running("amux ask " + b.Name))
			r.Eventually("the wait is over", func() bool { return killed.SoFar().Code > 0 && !r.Ringing("hearing-7-") })
			r.Write(gate+"2", "")
			r.Outcome(8, messages.Delivered)
			r.Is("prompts", heard(r, asker), "pushed|orphan")
			r.Is("ctx shows a question or an answer", strings.Contains(r.As(asker, "amux ctx").Out, "#"), false)
		})
	}
}

func TestAgentsThatAskEachOtherBothGetAnswers(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, gate := r.Team(oracle, oracle), r.Root+"/gate"
	for i, a := range team {
		r.Write(r.Root+"/"+a.Name+".ask", "SH: echo answer-for-"+a.Name)
		r.Amux("send", a.Name, fmt.Sprintf("%s; amux ask %s - <%s/%s.ask >%[3]s/%[4]s.out; echo $? >%[3]s/%[4]s.code", once(gate, ""), team[1-i].Name, r.Root, a.Name))
	}
	r.Write(gate, "")
	var codes []string
	for _, a := range team {
		codes = append(codes, r.AwaitFile(r.Root+"/"+a.Name+".code"))
	}
	r.Is("one gave way", slices.Contains(codes, "3\n"), true)
	r.Eventually("all is delivered", func() bool { return len(r.Messages("--status", "delivered")) == 6 })
	for _, a := range team {
		r.Is("answers that "+a.Name+" got", strings.Count(heard(r, a)+r.Read(r.Root+"/"+a.Name+".out"), "answer-for-"+a.Name), 1)
	}
}

func TestAskingSeveralAndSynthesizing(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team, gate := r.Team("codex", oracle, oracle, "bot -script cat -gate $BOT_LOG/judging"), r.Root+"/gate"
	asker, a, b, judge := team[0], team[1], team[2], team[3]
	// Neither answers until both have the question.
	question := fmt.Sprintf("SH: touch %[1]s$AMUX_NAME; until [ -e %[1]s -a -e %[1]s%s -a -e %[1]s%[3]s ]; do sleep 0.05; done; echo I am $AMUX_NAME", gate, a.Name, b.Name)
	asking := r.Start(asker, fmt.Sprintf("amux ask %s,@%s,%s '%s' --synthesize %s", a.Name, b.Label, a.Pane, question, judge.Name))
	listening(r, 1, 2)
	r.Write(gate, "")
	listening(r, 5)
	r.Write(r.Root+"/judging", "")
	r.Want(asking.Wait(), 0, a.Name+" (#1):\n    I am "+a.Name, b.Name+" (#2):\n    I am "+b.Name, judge.Name+" compares them (#5):", b.Name+" answered:")
	r.Is("messages that are not delivered", len(r.Messages("--status", "pending")), 0)
	r.Is("prompts", heard(r, asker), "")

	// A command that is killed while it waits for the slowest must not swallow the others' answers.
	killed := r.Start(asker, fmt.Sprintf("amux ask %s,%s 'SH: [ $AMUX_NAME = %[1]s ] || sleep 999; echo quick' || exit 1", a.Name, b.Name))
	posted(r, 9)
	r.Crash(r.Running("amux ask " + a.Name))
	killed.Wait()
	r.Says(r.As(asker, "amux ctx").Out+heard(r, asker), "quick")

	r.Amux("ka", b.Name)
	r.Want(r.Try("ask", a.Name+","+b.Name, "SH: echo alive"), 1, "alive", "to "+b.Name+" failed")
	r.Want(r.As(asker, "amux ask "+a.Name+","+asker.Name+" hello"), 1, "is you")
	r.Fails("not found", "ask", a.Name, "hello", "--synthesize", "nobody")
}

func TestSendingToAllAndQuietly(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team(rig.Remote + ":3")
	other := r.Spawn("spg", "shop", "docs", "-a", rig.Remote)[0]
	r.Want(r.As(team[0], "amux send all hello"), 0, "delivered to "+team[1].Name, "delivered to "+team[2].Name)
	r.Fails("--workspace and --task", "send", "all", "which?")
	r.Fails("not found", "send", team[1].Name+",nobody", "half")
	r.Is("messages", len(r.Messages()), 2)

	r.Is("ids", r.Amux("send", "--quiet", "--task", "task0", "all", "by the way"), "3\n4\n5")
	r.Amux("send", team[1].Name, "loud")
	r.Is("prompts", heard(r, team[1]), "hello|loud")
	r.Says(r.Amux("ctx", "--pane", team[1].Name), "#4 from user: by the way") // a person's look does not count
	r.Want(r.As(team[1], "amux ctx"), 0, "#4 from user: by the way")
	r.Is("route", r.Outcome(4, messages.Delivered).Route, messages.Fetched)
	r.Is("shown twice", strings.Contains(r.As(team[1], "amux ctx").Out, "by the way"), false)
	r.Is("the other task's prompts", heard(r, other), "")
}

func TestWaitingForSeveral(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team("bot:2")
	a, b := team[0].Name, team[1].Name
	release := r.Occupy(team[0])
	r.Want(r.Try("event", "wait", a+","+b, "--timeout", "0.1"), 1, b+" idle", "timed out: "+a+" is busy")
	r.Is("--any", r.Amux("event", "wait", "all", "--any", "--workspace", "shop"), a+" busy\n"+b+" idle")
	both, _ := r.Background("event", "wait", a+","+b)
	release()
	r.Want(both.Wait(), 0, a+" idle\n"+b+" idle\n")
	r.Amux("ka", b)
	r.Want(r.Try("event", "wait", a+","+b), 2, b+" dead")
}
