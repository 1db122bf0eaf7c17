package agents

import (
	"errors"

	"amux/internal/store"
)

// Each worktree gets this many ports, from a range below those that systems hand out by themselves.
const (
	PortsEach           = 10
	firstPort, lastPort = 20000, 32760
	// Should those run out, the range goes on above Linux's.
	firstSpare, lastSpare = 61000, 65530
)

// PickPorts returns the first ports of n ranges that no agent or task with a worktree or pane has.
func PickPorts(q store.Querier, n int) (ports []int, err error) {
	inUse, err := store.All[int](q, `SELECT a.port FROM `+Tables+` WHERE t.phase != 'cleaned' UNION SELECT port FROM tasks WHERE phase != 'cleaned'`)
	used := make(map[int]bool, len(inUse))
	for _, port := range inUse {
		used[port] = true
	}
	for port := firstPort; len(ports) < n && err == nil; port += PortsEach {
		if port == lastPort {
			port = firstSpare
		}
		if port == lastSpare {
			return nil, errors.New("every port range is taken; remove ended tasks with `amux kw WS --clean`")
		}
		if !used[port] {
			ports = append(ports, port)
		}
	}
	return ports, err
}
