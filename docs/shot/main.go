// Command shot turns a screen from `tmux capture-pane -e`, on stdin, into an SVG picture.
package main

import (
	"flag"
	"fmt"
	"html"
	"image/color"
	"io"
	"log"
	"os"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// In pixels.
const cellWidth, cellHeight, baseline, margin = 9, 19, 14, 12

type theme struct {
	ink, paper string
	basic      [8]string // what a terminal makes of the first colours
}

var (
	dark  = theme{"#d7dae0", "#16181d", [8]string{"#16181d", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#d7dae0"}}
	light = theme{"#24292f", "#ffffff", [8]string{"#24292f", "#cf222e", "#116329", "#7d4e00", "#0969da", "#8250df", "#1b7c83", "#6e7781"}}
)

func main() {
	onLight := flag.Bool("light", false, "draw on a light background")
	flag.Parse()
	screen, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	t := dark
	if *onLight {
		t = light
	}
	fmt.Print(t.draw(strings.TrimSuffix(string(screen), "\n")))
}

func (t theme) draw(screen string) string {
	styled := uv.NewStyledString(screen)
	area := styled.Bounds()
	cells := uv.NewScreenBuffer(area.Dx(), area.Dy())
	styled.Draw(cells, area)

	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-size="15" `+
		`font-family="'DejaVu Sans Mono',Menlo,Consolas,monospace">`+"\n"+`<rect width="100%%" height="100%%" rx="8" fill="%s"/>`+"\n",
		area.Dx()*cellWidth+2*margin, area.Dy()*cellHeight+2*margin, t.paper)
	for y := range area.Dy() {
		for x := 0; x < area.Dx(); {
			first, start := cells.CellAt(x, y), x
			run := first.Content
			for x += max(1, first.Width); x < area.Dx() && joins(first, cells.CellAt(x, y)); x++ {
				run += cells.CellAt(x, y).Content
			}
			t.drawRun(&out, run, first.Style, margin+start*cellWidth, margin+y*cellHeight, (x-start)*cellWidth)
		}
	}
	return out.String() + "</svg>\n"
}

// joins reports whether two cells can be drawn as one. Each word and symbol is placed by itself, so that any font keeps the grid.
func joins(a, b *uv.Cell) bool {
	letter := func(c *uv.Cell) bool { return len(c.Content) == 1 && c.Content != " " }
	return a.Style.Equal(&b.Style) && (letter(a) && letter(b) || a.Content == b.Content && (a.Content == " " || a.Content == "─"))
}

func (t theme) drawRun(out *strings.Builder, run string, style uv.Style, x, y, width int) {
	ink, paper := t.colour(style.Fg, t.ink), t.colour(style.Bg, t.paper)
	if style.Attrs&uv.AttrReverse != 0 {
		ink, paper = paper, ink
	}
	box := func(x, y, width, height int, fill string) {
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" shape-rendering="crispEdges"/>`+"\n", x, y, width, height, fill)
	}
	if paper != t.paper {
		box(x, y, width, cellHeight, paper)
	}
	if style.Underline != 0 {
		box(x, y+baseline+2, width, 1, ink)
	}
	switch {
	case strings.HasPrefix(run, "─"): // a font's lines leave gaps
		box(x, y+cellHeight/2, width, 1, ink)
	case run == "│":
		box(x+cellWidth/2, y, 1, cellHeight, ink)
	case strings.TrimSpace(run) != "":
		weight := ""
		if style.Attrs&uv.AttrBold != 0 {
			weight = ` font-weight="bold"`
		}
		fmt.Fprintf(out, `<text x="%d" y="%d" fill="%s"%s>%s</text>`+"\n", x, y+baseline, ink, weight, html.EscapeString(run))
	}
}

func (t theme) colour(c color.Color, standard string) string {
	switch c := c.(type) {
	case nil:
		return standard
	case ansi.BasicColor:
		return t.basic[c%8]
	case ansi.IndexedColor:
		if c < 16 {
			return t.basic[c%8]
		}
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
