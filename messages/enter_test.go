package messages

import "testing"

func TestEnterIsOnlyForABoxThatEndsAsTheMessageDoes(t *testing.T) {
	m := Message{ID: 7, Signature: "user", Body: "please read @cart.go, then the tests 🙂"}
	for draft, want := range map[string]bool{
		"[amux user message #7] please read \\@cart.go,\nthen the tests 🙂":    true,
		"mine[amux user message #7] please read \\@cart.go, then the tests 🙂": false, "then the tests 🙂 ?": false, "/": false,
		m.Text() + " " + m.Text(): false,
		"then the  █\ntests █":    true, "[Pasted Text: 9 lines]": true, "[Pasted ~3 lines]": true,
		"[amux user message #7] please read": false, "then the tests 🙂 and": false, "[Pasted ~3 lines] and": false, "mine": false,
	} {
		if m.endsAs(draft) != want {
			t.Errorf("%q: want %v", draft, want)
		}
	}
}
