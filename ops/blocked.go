package ops

import (
	"slices"
	"strings"
)

// A blocked agent keeps a bell named blocked-WAITER-TARGET, which goes away with its process.
const blockedTopic = "blocked-"

// block announces that the calling agent, if there is one, waits for another.
func (s *Session) block(targetID string) (unblock func(), err error) {
	if s.agent == nil {
		return func() {}, nil
	}
	b, err := s.Bells().Listen(blockedTopic + s.agent.ID + "-" + targetID)
	if err != nil {
		return nil, err
	}
	s.Bells().Ring(s.agent.ID) // whoever waits for the caller must look again
	return b.Close, nil
}

// blockedOn lists the agents that an agent waits for.
func (s *Session) blockedOn(id string) (targets []string) {
	for _, topic := range s.Bells().Listening(blockedTopic + id + "-") {
		_, target, _ := strings.CutLast(topic, "-")
		targets = append(targets, target)
	}
	return targets
}

// awaitedBy reports whether a chain of waits leads from an agent to the caller.
func (s *Session) awaitedBy(id string) bool {
	if s.agent == nil {
		return false
	}
	chain := []string{id}
	for i := 0; i < len(chain); i++ {
		for _, next := range s.blockedOn(chain[i]) {
			if next == s.agent.ID {
				return true
			}
			if !slices.Contains(chain, next) {
				chain = append(chain, next)
			}
		}
	}
	return false
}
