package messages

import (
	"cmp"
	"strings"

	"amux/agents"
	"amux/events"
	"amux/internal/store"
)

// Open reports whether the message is a question that has no answer yet.
func (m Message) Open() bool { return m.Kind == Question && m.AnswerID == 0 }

// Thread is the id of the message that began the exchange.
func (m Message) Thread() int64 { return cmp.Or(m.ReplyTo, m.ID) }

// Respond stores a reply to a message from its receiver, which is nil for a person. The first reply to a question is its answer.
// It is pushed like any message, unless the other side is waiting to fetch it.
func (m Message) Respond(tx store.Querier, from *events.Agent, body string, awaited bool) (Message, error) {
	to := events.Agent{Name: m.From}
	if sender, err := events.ByID(tx, m.SenderID); err != nil {
		return m, err
	} else if sender != nil {
		to = *sender
	}
	reply := New(from, to.Agent, strings.ToValidUTF8(body[:min(len(body), BodyLimit)], ""))
	reply.Kind, reply.ReplyTo = Reply, m.Thread()
	switch {
	case to.ID == "": // a person and amux fetch theirs
		reply.Stage, reply.Status, reply.Route = done, Delivered, Fetched
	case awaited && m.Open(), to.Gone():
		reply.Leave()
	default:
		w, err := agents.WorkspaceByID(tx, to.WorkspaceID)
		if err != nil {
			return m, err
		}
		if w.TeamOff {
			reply.Stage = left
		}
	}
	if err := cmp.Or(m.MarkRead(tx), reply.Store(tx)); err != nil || !m.Open() {
		return reply, err
	}
	_, err := tx.Exec(`UPDATE messages SET answer_id = ? WHERE id = ?`, reply.ID, m.ID)
	return reply, err
}

// Exchange lists the message that began a thread, and its replies.
func Exchange(q store.Querier, first Message) ([]Message, error) {
	list, err := store.All[Message](q, `SELECT * FROM messages WHERE receiver_id IN (?, ?) AND id >= ?3 AND (id = ?3 OR reply_to = ?3) ORDER BY id`,
		first.SenderID, first.ReceiverID, first.ID)
	return explain(q, list, err)
}

// OpenQuestions lists the newest questions, to or from an agent, that can still be answered. Those of workflows are left out.
func OpenQuestions(q store.Querier, agentID string, n int) ([]Message, error) {
	var where store.Where
	where.And(`m.kind = 'question' AND m.answer_id = 0 AND ? IN (m.sender_id, m.receiver_id)`, agentID)
	where.And(`m.status != 'undelivered' AND m.sender != 'amux' AND s.ending IN ('', 'crashed', 'cut')`)
	return store.Newest[Message](q, `SELECT m.* FROM messages m INDEXED BY messages_unanswered CROSS JOIN status s ON s.agent_id = m.receiver_id`, where, "m.id", n)
}

// Expected reports whether an agent has a message in its queue, which will start another turn.
func Expected(q store.Querier, agentID string) (bool, error) {
	m, err := head(q, agentID)
	return m != nil, err
}
