package messages

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Compiled on first use: every hook starts this program.
var (
	lookalike = sync.OnceValue(func() *regexp.Regexp {
		// The word must stand alone: git commit prints [amux/shop/task0/NAME 1a2b3c4], and that is no envelope.
		const unseen = `[\p{Cf}\p{Mn}]*`
		return regexp.MustCompile(`(?i)([\[［][\s\pZ\p{Cf}\p{Mn}]*)(a` + unseen + `m` + unseen + `u` + unseen + `x[^\pL\pN/._\[［\]-])`)
	})
	// pastePlaceholder is what a box shows for a long paste. Its groups are the size and the unit.
	pastePlaceholder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\[(?:Pasted|paste)\s[^\]]*?(\d+)\s+(line|char)[^\]]*\]$`)
	})
)

const envelopeStart, envelopeID = "[amux ", " message #"

func (m Message) envelope() string {
	verb := ""
	switch m.Kind {
	case Command:
		return ""
	case Question:
		verb = " asks in"
	case Reply:
		verb = fmt.Sprintf(" answers #%d in", m.ReplyTo)
	}
	return fmt.Sprintf("%s%s%s%s%d] ", envelopeStart, m.Signature, verb, envelopeID, m.ID)
}

// quoted is the body with anything that could pass for an envelope marked as a quotation.
func (m Message) quoted() string {
	if !strings.ContainsAny(m.Body, "[［") {
		return m.Body
	}
	return lookalike().ReplaceAllString(m.Body, "${1}quoted $2")
}

// Text is what the receiver gets. The envelope also disarms a leading / or !.
func (m Message) Text() string { return m.envelope() + m.quoted() }

// envelopeIDs finds the ids of the envelopes in a prompt.
func envelopeIDs(prompt string) (ids []int64) {
	const most = 16 // a prompt holds more than one only when a person has joined leftovers
	for _, part := range strings.SplitN(prompt, envelopeStart, most+1)[1:] {
		envelope, _, closed := strings.Cut(part, "]")
		_, number, _ := strings.Cut(envelope, envelopeID)
		if id, err := strconv.ParseInt(number, 10, 64); err == nil && closed {
			ids = append(ids, id)
		}
	}
	return ids
}

// essence is a text without what CLIs change on the way: white space, invisible characters and composition.
func essence(s string) string {
	return strings.Map(func(r rune) rune {
		if r > ' ' && r < 0x7f || r > 0x7f && unicode.In(r, unicode.L, unicode.N, unicode.P, unicode.S) && !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r) {
			return r
		}
		return -1
	}, norm.NFD.String(s))
}

// wholeIn reports whether a prompt holds all of the message, in order. CLIs add wrappers and escapes, so gaps are allowed.
func (m Message) wholeIn(prompt string) bool {
	want := m.Text()
	if strings.Contains(prompt, want) {
		return true
	}
	prompt = essence(prompt)
	for _, r := range essence(want) {
		_, rest, found := strings.Cut(prompt, string(r))
		if !found {
			return false
		}
		prompt = rest
	}
	return true
}

// leftIn reports whether what a box shows is this message's text and nothing of a person's.
func (m Message) leftIn(draft string) bool {
	const distinctive = 16
	plain := strings.NewReplacer(`\@`, "@")
	shown := plain.Replace(essence(draft))
	return len(shown) >= distinctive && strings.Contains(plain.Replace(essence(m.Text())), shown)
}

// foldedSize is the size that a box gives, if it shows only a placeholder that has one.
func foldedSize(draft string) (size int, unit string) {
	if found := pastePlaceholder().FindStringSubmatch(draft); found != nil {
		size, _ = strconv.Atoi(found[1])
		unit = found[2]
	}
	return size, unit
}

// mayFoldTo reports whether a box shows only a placeholder, and one that could stand for this message.
func (m Message) mayFoldTo(draft string) bool {
	const fewestBytes, fewestBreaks = 140, 2 // no CLI folds a text under both
	size, unit := foldedSize(draft)
	if unit == "" {
		return false
	}
	text := m.Text()
	breaks := strings.Count(text, "\n")
	if len(text) < fewestBytes && breaks < fewestBreaks {
		return false
	}
	if unit == "line" { // some count the breaks, and some trim first
		return size >= strings.Count(strings.TrimSpace(text), "\n") && size <= breaks+1
	}
	// Outside ASCII a letter may count as several, and the rest also as none. amux adds escapes and a space, and a CLI widens tabs.
	least, most := 0, len(text)+1+strings.Count(text, "@")+3*strings.Count(text, "\t")
	for _, r := range norm.NFC.String(strings.TrimSpace(text)) {
		if r < utf8.RuneSelf || unicode.IsLetter(r) {
			least++
		}
	}
	return size >= least && size <= most
}

// foldedIn is mayFoldTo for a box that a person may have filled since. Too many pastes are one line long to go by that.
func (m Message) foldedIn(draft string) bool {
	size, _ := foldedSize(draft)
	return size > 1 && m.mayFoldTo(draft)
}
