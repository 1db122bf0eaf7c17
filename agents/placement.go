package agents

import (
	"database/sql/driver"
	"encoding/json"

	"amux/internal/store"
)

// Host is the runtime of agents that run on this machine.
const Host = "host"

// Placement is how a task's guests are made.
type Placement struct {
	Image       string  `json:"image,omitempty"` // "" is the runtime's default
	CPUs        float64 `json:"cpus,omitempty"`
	Memory      int64   `json:"memory,omitempty"` // MiB
	Port        int     `json:"port,omitempty"`
	KubeConfig  string  `json:"kube_config,omitempty"`
	KubeContext string  `json:"kube_context,omitempty"`
	Namespace   string  `json:"namespace,omitempty"`
}

// Value implements driver.Valuer.
func (p Placement) Value() (driver.Value, error) { return json.Marshal(p) }

// Scan implements sql.Scanner.
func (p *Placement) Scan(value any) error {
	if data, _ := value.([]byte); len(data) > len("{}") {
		return json.Unmarshal(data, p)
	}
	return nil
}

// Presence is what a guest last said of its terminal. It is empty while the pane is not connected to it.
type Presence string

// The presences.
const (
	Connected  Presence = "connected"
	ReadsKeys  Presence = "keys" // a program that has emitted an event is reading
	ReadsLines Presence = "lines"
)

// Sandbox is an agent's guest, if it has one.
type Sandbox struct {
	SandboxName   string   `db:"sandbox_name" json:"sandbox_name,omitempty"`
	SandboxID     string   `db:"sandbox_id" json:"sandbox_id,omitempty"`
	RuntimeStatus string   `db:"runtime_status" json:"runtime_status,omitempty"` // as amux last left it
	Presence      Presence `db:"presence" json:"-"`
	TokenDigest   string   `db:"token_digest" json:"-"`
}

// Guest reports whether the agent runs away from the host.
func (s Sandbox) Guest() bool { return s.SandboxName != "" }

// Mark records how amux has left the agent's guest. A removed one's token is void.
func (a *Agent) Mark(q store.Querier, status string) error {
	a.RuntimeStatus = status
	_, err := q.Exec(`UPDATE agents SET runtime_status = ?1, token_digest = iif(?1 = 'removed', '', token_digest) WHERE id = ?2`, status, a.ID)
	return err
}

// Present records the presence of the agent's guest.
func (a Agent) Present(q store.Querier, p Presence) error {
	_, err := q.Exec(`UPDATE agents SET presence = ? WHERE id = ?`, p, a.ID)
	return err
}
