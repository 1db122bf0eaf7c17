package rig

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"amux/board"
	"amux/ops"
)

// turnScript is what the agents of Flow do with a prompt. It names the turn after its phase, or after what amux wants instead.
const turnScript = `prompt=$(cat) card=${AMUX_TASK#card-}
case $prompt in
/*|\$*) turn=command ;;
*"You were restarted"*) turn=restart ;;
*"cannot go to review"* | *"was not merged"*) turn=mend ;;
*"] The phase "*) turn=nudge ;;
*"] Card #$card is not finished"*) turn=fix ;;
*"] Card #$card, phase "*) turn=${prompt#*, phase }; turn=${turn%%:*} ;;
*) turn=other ;;
esac
echo "$card $turn $AMUX_NAME $1" >>"$BOT_LOG/turns"
nth=$(grep -c "^$card $turn " "$BOT_LOG/turns")
printf %s "$prompt" >"$BOT_LOG/prompt.$card.$turn"
await() { until [ -e "$BOT_LOG/$1" ]; do sleep 0.05; done; }
. "$BOT_LOG/script"
case $turn in
build) echo "$nth" >>"card-$card.txt"; echo "built $nth" ;;
review) echo "VERDICT: approve" ;;
*) echo "did $turn" ;;
esac
`

// Flow sets the machine up to run workflows, with the providers one, which is the default, and two.
// Each turn first runs script, which has $card, $turn, $nth, $prompt and `await FILE`, and can exit. Then build writes card-N.txt and review approves.
// A turn is named after its phase, or is command, fix, nudge, mend, restart or other. Alerts go to the file alerts in Root.
func (r *Rig) Flow(script string) *Rig {
	r.Write(filepath.Join(r.Root, "turn"), turnScript)
	r.Write(filepath.Join(r.Root, "script"), script)
	config := fmt.Sprintf("agents = ['one']\n[alerts]\ncommand = 'cat >>%s/alerts'\n", r.Root)
	for _, name := range []string{"one", "two"} {
		config += fmt.Sprintf("[providers.%s]\ncommand = ['bot', '-script', 'sh %s/turn %[1]s']\nread_only_flags = ['-late', '0s']\nresume_flags = ['-swallow', '0']\n", name, r.Root)
	}
	r.Configure(config)
	return r
}

// Workflow writes one of the user's, and returns its path.
func (r *Rig) Workflow(name, content string) string {
	path := filepath.Join(r.Home, ".config/amux/workflows", name+".toml")
	r.Write(path, content)
	return path
}

// Open lets the turns that `await` this name go on.
func (r *Rig) Open(name string) { r.Write(filepath.Join(r.Root, name), "") }

// Turn is one turn of an agent of Flow.
type Turn struct{ Card, Name, Agent, Provider string }

// AllTurns lists the turns that have begun, in order.
func (r *Rig) AllTurns() (all []Turn) {
	for line := range strings.Lines(r.Read(filepath.Join(r.Root, "turns"))) {
		if f := strings.Fields(line); len(f) == 4 {
			all = append(all, Turn{f[0], f[1], f[2], f[3]})
		}
	}
	return all
}

// Turns names a card's turns, in order.
func (r *Rig) Turns(card int) string {
	var names []string
	for _, turn := range r.AllTurns() {
		if turn.Card == strconv.Itoa(card) {
			names = append(names, turn.Name)
		}
	}
	return strings.Join(names, " ")
}

// AwaitTurns waits until a card has had these turns.
func (r *Rig) AwaitTurns(card int, want string) {
	r.T.Helper()
	r.Eventually(fmt.Sprintf("card %d has had the turns %s", card, want), func() bool { return len(r.Turns(card)) >= len(want) })
	r.Is("the turns", r.Turns(card), want)
}

// LastPrompt is what began a card's latest turn of that name.
func (r *Rig) LastPrompt(card int, turn string) string {
	return r.Read(filepath.Join(r.Root, fmt.Sprintf("prompt.%d.%s", card, turn)))
}

// Tiles is the board's cards.
func (r *Rig) Tiles() map[int]ops.Tile {
	r.T.Helper()
	tiles := map[int]ops.Tile{}
	for _, wall := range r.JSON[[]ops.Wall]("board") {
		for _, column := range wall.Columns {
			for _, tile := range column.Cards {
				tiles[int(tile.ID)] = tile
			}
		}
	}
	return tiles
}

// History is what `card show` prints.
func (r *Rig) History(card int) string {
	r.T.Helper()
	return r.Amux("card", "show", strconv.Itoa(card))
}

// AwaitStep waits until a card's run is at a step. It gives up at once if the run has stopped instead.
func (r *Rig) AwaitStep(card int, step board.Step) (tile ops.Tile) {
	r.T.Helper()
	defer func() {
		if r.T.Failed() {
			r.T.Logf("turns: %s\n%s", r.Turns(card), r.Try("card", "show", strconv.Itoa(card)).Out)
		}
	}()
	r.Eventually(fmt.Sprintf("card %d is %s", card, step), func() bool {
		tile = r.Tiles()[card]
		return tile.Step == step || tile.Step == board.Stopped
	})
	r.Is("the step", tile.Step, step)
	return tile
}

// AwaitEscalation waits until a card needs a person for a reason that holds these words.
func (r *Rig) AwaitEscalation(card int, words string) (tile ops.Tile) {
	r.T.Helper()
	r.Eventually(fmt.Sprintf("card %d needs a person, as %q", card, words), func() bool { tile = r.Tiles()[card]; return strings.Contains(tile.Escalation, words) })
	return tile
}

// AwaitNoServer waits until the tmux server has exited.
func (r *Rig) AwaitNoServer() {
	r.T.Helper()
	r.Eventually("the tmux server is gone", func() bool { return r.Exec("", "tmux", "-L", "amux-root", "show-options", "-s").Code != 0 })
}
