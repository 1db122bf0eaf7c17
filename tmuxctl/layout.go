package tmuxctl

import (
	"fmt"
	"strings"
)

// Each pane gets this much room until a client attaches; the agent CLIs need about 40x10.
const paneWidth, paneHeight = 100, 30

// gridSize counts the borders: one between columns, and a title line above every row.
func gridSize(rows, cols int) (width, height int) {
	return cols*(paneWidth+1) - 1, rows * (paneHeight + 1)
}

// gridLayout is the layout string of an even grid. tmux's own "tiled" picks its own shape.
func gridLayout(rows, cols int) string {
	width, height := gridSize(rows, cols)
	group := func(size, brackets string, cells []string) string {
		if len(cells) == 1 {
			return cells[0]
		}
		return size + brackets[:1] + strings.Join(cells, ",") + brackets[1:]
	}
	var bands []string
	for r, y := 0, 0; r < rows; r++ {
		h := paneHeight
		if r == 0 {
			h++ // the top row's title line is taken out of its cell
		}
		var cells []string
		for c := range cols {
			cells = append(cells, fmt.Sprintf("%dx%d,%d,%d,%d", paneWidth, h, c*(paneWidth+1), y, r*cols+c))
		}
		bands = append(bands, group(fmt.Sprintf("%dx%d,0,%d", width, h, y), "{}", cells))
		y += h + 1
	}
	layout := group(fmt.Sprintf("%dx%d,0,0", width, height), "[]", bands)

	var sum uint16
	for _, c := range []byte(layout) {
		sum = (sum>>1 | sum<<15) + uint16(c)
	}
	return fmt.Sprintf("%04x,%s", sum, layout)
}
