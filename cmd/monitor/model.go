package monitor

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"amux/agents"
	"amux/cmd/tui"
	"amux/ops"
)

// line is one line of the tree: a heading, or an agent.
type line struct {
	kind lineKind
	row  *ops.Row // for a heading, its first agent
}

type lineKind int

const (
	workspaceLine lineKind = iota
	taskLine
	agentLine
)

type model struct {
	opts          Options
	width, height int
	still         bool // a single frame, with no keys to explain

	data    ops.OverviewResult
	now     time.Time
	err     string
	preview tui.Preview
	lines   []line

	selected string // an agent's address: two workspaces can have the same name for one
	top      int    // the first line of the tree on screen
	filter   tui.Filter
	help     bool
	notice   string

	visit func(address string) tea.Cmd
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case overviewMsg:
		m.data, m.now, m.err = msg.Data, msg.Now, msg.Err
		m.build()
	case tui.Screen:
		m.preview.Show(msg)
	case error:
		m.notice = msg.Error()
	case tea.KeyPressMsg:
		m.notice = ""
		cmd = m.press(msg)
	case tea.PasteMsg:
		m.filter.Take(msg)
		m.build()
	case tea.MouseClickMsg:
		cmd = m.click(msg.Mouse())
	case tea.MouseWheelMsg:
		m.move(tui.Wheel(msg))
	}
	m.scroll()
	m.preview.Watch(m.selected, m.current().Status)
	return m, cmd
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	switch {
	case name == "ctrl+c":
		return tea.Quit
	case m.help:
		m.help = false
		return nil
	case m.filter.Take(key):
		m.build()
		return nil
	}
	switch name {
	case "q":
		return tea.Quit
	case "?":
		m.help = true
	case "enter":
		if m.selected != "" {
			return m.visit(m.selected)
		}
	case "n", "tab":
		m.nextWaiting()
	default:
		m.move(tui.Stride(name, m.layout().body, len(m.lines)))
	}
	return nil
}

// click selects an agent, and goes to one that is selected already.
func (m *model) click(at tea.Mouse) tea.Cmd {
	l, y := m.layout(), at.Y-headerHeight
	if m.help || at.Button != tea.MouseLeft || at.X >= l.tree || y < 0 || y >= l.body || m.top+y >= len(m.lines) {
		m.help = false
		return nil
	}
	target := m.lines[m.top+y]
	if target.kind == agentLine && address(target.row) == m.selected {
		return m.visit(m.selected)
	}
	m.selected = address(target.row)
	return nil
}

// build lays out the agents that pass the filter, each workspace's tasks together.
func (m *model) build() {
	place := slices.Index(m.addresses(), m.selected)
	var order []string
	byWorkspace := map[string][]*ops.Row{}
	for i := range m.data.Agents {
		if row := &m.data.Agents[i]; m.filter.Passes(row.Name, row.Workspace+"/"+row.Task, row.Spec(), string(row.State), row.Detail, row.Label, duty(row)) {
			if byWorkspace[row.Workspace] == nil {
				order = append(order, row.Workspace)
			}
			byWorkspace[row.Workspace] = append(byWorkspace[row.Workspace], row)
		}
	}
	m.lines = nil
	for _, workspace := range order {
		rows := byWorkspace[workspace]
		m.lines = append(m.lines, line{workspaceLine, rows[0]})
		for i, row := range rows {
			if i == 0 || row.Task != rows[i-1].Task {
				m.lines = append(m.lines, line{taskLine, row})
			}
			m.lines = append(m.lines, line{agentLine, row})
		}
	}
	if !slices.Contains(m.addresses(), m.selected) {
		first := m.selected == ""
		m.pick(place)
		if first && m.current().State != agents.NeedsInput {
			m.nextWaiting()
			m.notice = ""
		}
	}
}

func (m *model) rows() (rows []*ops.Row) {
	for _, l := range m.lines {
		if l.kind == agentLine {
			rows = append(rows, l.row)
		}
	}
	return rows
}

func address(row *ops.Row) string { return ops.ByID(row.ID) }

func (m *model) addresses() (addresses []string) {
	for _, row := range m.rows() {
		addresses = append(addresses, address(row))
	}
	return addresses
}

// current is the selected agent, or the zero value.
func (m *model) current() ops.Row {
	if i := m.cursor(); i >= 0 {
		return *m.lines[i].row
	}
	return ops.Row{}
}

func (m *model) cursor() int {
	return slices.IndexFunc(m.lines, func(l line) bool { return l.kind == agentLine && address(l.row) == m.selected })
}

// pick selects the agent nearest to a place in the list.
func (m *model) pick(place int) {
	m.selected = ""
	if addresses := m.addresses(); len(addresses) > 0 {
		m.selected = addresses[max(0, min(place, len(addresses)-1))]
	}
}

func (m *model) move(by int) { m.pick(slices.Index(m.addresses(), m.selected) + by) }

func (m *model) nextWaiting() {
	rows, at := m.rows(), slices.Index(m.addresses(), m.selected)
	for _, row := range slices.Concat(rows[at+1:], rows[:at+1]) {
		if row.State == agents.NeedsInput {
			m.selected = address(row)
			return
		}
	}
	m.notice = "No agent needs input."
}

// scroll keeps the selection on screen, with the headings just above it.
func (m *model) scroll() {
	const headings = 2
	body, at := m.layout().body, m.cursor()
	m.top = min(m.top, at-headings)
	m.top = max(m.top, at-body+1)
	m.top = max(0, min(m.top, len(m.lines)-body))
}
