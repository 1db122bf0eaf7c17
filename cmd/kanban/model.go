package kanban

import (
	"context"
	"slices"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"

	"amux/agents"
	"amux/board"
	"amux/cmd/tui"
	"amux/ops"
)

type model struct {
	ctx           context.Context
	client        *ops.Client
	width, height int

	walls   []ops.Wall
	err     string
	paused  agents.Workspace // as it was when its autopilot was turned off here, to turn it on the same
	columns []ops.Column     // of every wall, with the cards that pass the filter

	col, row int            // the selection
	wanted   board.ID       // a card to select once it shows
	left     int            // the first column on screen
	tops     map[string]int // the first card on screen, by heading
	spots    []spot

	filter     tui.Filter
	prompt     *prompt
	page       *page
	open       atomic.Int64 // the card whose page is shown, for the feed
	previewing bool
	preview    tui.Preview
	notice     string
	failed     bool // the notice is an error
}

// spot is where a card was last drawn.
type spot struct{ x, y, width, height, col, row int }

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tui.Reading[snapshot]:
		m.err = msg.Err
		if m.err == "" {
			m.walls = msg.Data.walls
			m.build()
			m.refreshPage(msg.Data.detail)
		}
	case tui.Screen:
		m.preview.Show(msg)
	case outcome:
		m.notice, m.failed, m.wanted = msg.news, false, msg.show
		m.build()
	case refusal:
		m.notice, m.failed = msg.err.Error(), true
		if m.prompt == nil {
			m.prompt = msg.prompt
		}
	case error:
		m.notice, m.failed = msg.Error(), true
	case *page:
		m.show(msg)
	case tea.KeyPressMsg:
		m.notice, m.wanted = "", 0
		cmd = m.press(msg)
	case tea.PasteMsg:
		if m.prompt != nil {
			m.prompt.Edit(msg)
		} else if m.filter.Take(msg) {
			m.build()
		}
	case tea.MouseClickMsg:
		cmd = m.click(msg.Mouse())
	case tea.MouseWheelMsg:
		m.move(tui.Wheel(msg))
	}
	if t := m.current(); t != nil && m.previewing && m.page == nil && t.State != "" {
		m.preview.Watch(ops.ByID(t.AssigneeID), t.State)
	} else {
		m.preview.Watch("", nil)
	}
	return m, cmd
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	switch {
	case name == "ctrl+c" && m.prompt == nil:
		return tea.Quit
	case m.prompt != nil:
		return m.answer(key)
	case m.page != nil && (name == "q" || name == "esc" || name == "enter" || name == "?" && m.page.card == 0):
		m.show(nil)
		return nil
	case m.page == nil && m.filter.Take(key):
		m.build()
		return nil
	case name == "?":
		m.show(helpPage())
		return nil
	}
	if by := tui.Stride(name, m.pageSize(), 1<<30); by != 0 {
		m.move(by)
		return nil
	}
	if m.page != nil {
		switch name {
		case "space":
			m.move(m.pageSize())
		case "left", "h":
			m.page.left = max(0, m.page.left-m.width/2)
		case "right", "l":
			m.page.left += m.width / 2
		}
		return m.act(name, m.find(m.page.card))
	}
	switch name {
	case "q":
		return tea.Quit
	case "left", "h":
		m.cross(-1)
	case "right", "l":
		m.cross(1)
	case "n", "tab":
		m.nextWaiting()
	case "p":
		m.previewing = !m.previewing
	case "a":
		m.add()
	case "A":
		return m.toggleAutopilot()
	}
	return m.act(name, m.current())
}

// click selects a card, and opens one that is selected already.
func (m *model) click(at tea.Mouse) tea.Cmd {
	i := slices.IndexFunc(m.spots, func(s spot) bool { return at.X >= s.x && at.X < s.x+s.width && at.Y >= s.y && at.Y < s.y+s.height })
	if i < 0 || at.Button != tea.MouseLeft || m.page != nil || m.prompt != nil {
		return nil
	}
	if s := m.spots[i]; s.col != m.col || s.row != m.row {
		m.col, m.row = s.col, s.row
		return nil
	}
	return m.act("enter", m.current())
}

// build lays out the cards that pass the filter. The selection follows its card to another column.
func (m *model) build() {
	var selected board.ID
	if t := m.current(); t != nil {
		selected = t.ID
	}
	m.columns = nil
	for _, w := range m.walls {
		m.columns = ops.Weave(m.columns, w.Columns)
	}
	for i, c := range m.columns {
		cards := c.Cards // the feed still reads these
		if m.filter.String() != "" {
			cards = slices.DeleteFunc(slices.Clone(cards), func(t ops.Tile) bool {
				return !m.filter.Passes(t.ID.String(), t.Title, t.Workspace, heading(c), t.Assignee, string(t.State), string(t.Status), t.Type, t.Forecast, t.Escalation)
			})
		}
		if c.Is(ops.Column{Name: string(board.Done)}) {
			cards = slices.Clone(cards)
			slices.Reverse(cards) // the newest are the ones worth seeing
		}
		m.columns[i].Cards = cards
	}
	// Only cards outside workflows are ever there.
	m.columns = slices.DeleteFunc(m.columns, func(c ops.Column) bool { return len(c.Cards) == 0 && c.Is(ops.Column{Name: string(board.Active)}) })
	switch {
	case m.pick(func(t *ops.Tile) bool { return t.ID == m.wanted }):
		m.wanted = 0
	case m.pick(func(t *ops.Tile) bool { return t.ID == selected }):
	case selected == 0 && m.pick(waitsForPerson):
	default:
		m.col, m.row = 0, 0
		m.pick(func(*ops.Tile) bool { return true })
	}
}

// places lists where each card that passes a test is, column by column.
func (m *model) places(passes func(*ops.Tile) bool) (found [][2]int) {
	for col, c := range m.columns {
		for row := range c.Cards {
			if passes(&c.Cards[row]) {
				found = append(found, [2]int{col, row})
			}
		}
	}
	return found
}

// pick selects the first card that passes a test, and reports whether there was one.
func (m *model) pick(passes func(*ops.Tile) bool) bool {
	found := m.places(passes)
	if len(found) > 0 {
		m.col, m.row = found[0][0], found[0][1]
	}
	return len(found) > 0
}

func (m *model) nextWaiting() {
	found := m.places(waitsForPerson)
	if len(found) == 0 {
		m.notice, m.failed = "No card needs you.", false
		return
	}
	next := found[max(0, slices.IndexFunc(found, func(at [2]int) bool { return slices.Compare(at[:], []int{m.col, m.row}) > 0 }))]
	m.col, m.row = next[0], next[1]
}

// find returns a card whether or not it passes the filter, or nil.
func (m *model) find(id board.ID) *ops.Tile {
	for _, w := range m.walls {
		for _, c := range w.Columns {
			if i := slices.IndexFunc(c.Cards, func(t ops.Tile) bool { return t.ID == id }); i >= 0 {
				return &c.Cards[i]
			}
		}
	}
	return nil
}

// current is the selected card, or nil.
func (m *model) current() *ops.Tile {
	if m.col < len(m.columns) && m.row < len(m.columns[m.col].Cards) {
		return &m.columns[m.col].Cards[m.row]
	}
	return nil
}

// wall is the selected card's workspace, or else the first. With none, operations go by the directory.
func (m *model) wall() (w ops.Wall) {
	t := m.current()
	for i, each := range m.walls {
		if i == 0 || t != nil && each.ID == t.WorkspaceID {
			w = each
		}
	}
	return w
}

// move goes down the page, or else the column.
func (m *model) move(by int) {
	if m.page != nil {
		m.page.top += by // drawing bounds it
	} else if m.current() != nil {
		m.row = max(0, min(m.row+by, len(m.columns[m.col].Cards)-1))
	}
}

// cross goes sideways to the next column that has cards, at about the same height.
func (m *model) cross(by int) {
	for col := m.col + by; col >= 0 && col < len(m.columns); col += by {
		if c := m.columns[col]; len(c.Cards) > 0 {
			m.col, m.row = col, max(0, min(m.row-m.tops[heading(m.columns[m.col])]+m.tops[heading(c)], len(c.Cards)-1))
			return
		}
	}
}

func (m *model) pageSize() int {
	const cardHeight = 3
	if m.page != nil {
		return max(1, m.height-4)
	}
	return max(1, (m.height-8)/cardHeight)
}
