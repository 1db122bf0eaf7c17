package messages

import (
	"amux/internal/store"
)

// Every change of stage is conditional, since a hook, a sender and the controller race for the same row.

// sameBody holds unless a notice has changed since it was read. Its argument is the body then.
const sameBody = `body = ?`

// claim records the route before the message takes it. It is false if the message was withdrawn meanwhile.
func (m *Message) claim(q store.Querier, route Route, receipt string) (bool, error) {
	m.Stage, m.Route, m.Receipt, m.Sent = sending, route, receipt, store.Now()
	return store.Changed(q, `UPDATE messages SET stage = 'sending', route = ?, receipt = ?, sent = ?, reason = ''
		WHERE id = ? AND stage = 'queued' AND (deadline = 0 OR deadline > ?) AND `+sameBody, route, receipt, m.Sent, m.ID, m.Sent, m.Body)
}

func (m Message) markSent(q store.Querier) error {
	_, err := q.Exec(`UPDATE messages SET stage = 'sent', sent = ? WHERE id = ? AND stage = 'sending'`, m.Sent, m.ID)
	return err
}

// unsend takes back a claim when the message has surely not arrived. One that its sender has given up on ends here.
func (m Message) unsend(q store.Querier, reason string) error {
	_, err := q.Exec(`UPDATE messages SET route = '', receipt = '', sent = 0,
		stage = iif(status = 'pending', 'queued', 'done'), reason = iif(status = 'pending', ?, 'withdrawn before it arrived')
		WHERE id = ? AND stage IN ('sending', 'sent')`, reason, m.ID)
	return err
}

// finish ends a message that was sent. Nothing overrules proof.
func (m Message) finish(q store.Querier, status Status, reason string) error {
	_, err := q.Exec(`UPDATE messages SET stage = 'done', status = ?, reason = ? WHERE id = ? AND sent > 0 AND status != 'delivered'`, status, reason, m.ID)
	return err
}

// drop ends a message that is still queued, and reports whether it was.
func (m Message) drop(q store.Querier, reason string) (bool, error) {
	return store.Changed(q, `UPDATE messages SET stage = 'done', status = 'undelivered', reason = ? WHERE id = ? AND stage IN ('queued', 'left')`, reason, m.ID)
}

// giveUp tells the sender that no proof came in time. The message keeps its place, and proof may still come.
func (m Message) giveUp(q store.Querier, reason string) error {
	_, err := q.Exec(`UPDATE messages SET status = 'undelivered', reason = ? WHERE id = ? AND status = 'pending' AND stage IN ('sending', 'sent')`, reason, m.ID)
	return err
}

// hold records why a queued message cannot go yet.
func (m Message) hold(q store.Querier, reason string) error {
	if m.Reason == reason {
		return nil
	}
	_, err := q.Exec(`UPDATE messages SET reason = ? WHERE id = ? AND stage = 'queued'`, reason, m.ID)
	return err
}

// Persist removes a pending message's deadline.
func (m Message) Persist(q store.Querier) error {
	_, err := q.Exec(`UPDATE messages SET deadline = 0 WHERE id = ? AND status = 'pending'`, m.ID)
	return err
}
