package board

import "amux/internal/store"

// Prune deletes the claims of agents that have ended for good, which nothing reads, and finished runs' copies of their skills.
func Prune(q store.Querier) error {
	_, err := q.Exec(`DELETE FROM claims WHERE card_id = 0 AND agent_id IN (SELECT agent_id FROM status WHERE ending IN ('exited', 'closed'));
		UPDATE runs SET definition = json_remove(definition, '$.skill_files')
		WHERE step IN ('reviewed', 'stopped') AND (SELECT phase FROM tasks WHERE id = task_id) = 'cleaned'
			AND (SELECT status = 'done' OR archived FROM cards WHERE id = card_id) AND instr(definition, '"skill_files":')`)
	return err
}

// Unfinished maps each task that a card's run may yet return to, to that card.
func Unfinished(q store.Querier) (map[string]ID, error) {
	runs, err := store.All[Run](q, `SELECT r.card_id, r.task_id FROM runs r CROSS JOIN cards c ON c.id = r.card_id WHERE c.status != 'done' AND NOT c.archived`)
	cards := make(map[string]ID, len(runs))
	for _, r := range runs {
		cards[r.TaskID] = r.CardID
	}
	return cards, err
}
