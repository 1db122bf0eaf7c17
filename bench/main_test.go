//go:build bench

// Package bench measures amux against baselines taken in the same run. scripts/bench.sh runs it.
//
// Each area has a file that adds its rows in init. A missed target is printed and fails nothing.
package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"testing"

	"amux/e2e/rig"
)

var (
	selection = flag.String("rows", "", "run only the rows whose name matches this `REGEXP`")
	list      = flag.Bool("list", false, "only print the names of the rows")
)

// row is one line of the table.
type row struct {
	name    string
	target  float64 // the highest ratio to the baseline that passes; 0 for none
	measure func(*bench) figure
}

var rows []row

func add(name string, target float64, measure func(*bench) figure) {
	rows = append(rows, row{name, target, measure})
}

// bench is what a row measures with.
type bench struct {
	*testing.T
	suite   *testing.T // outlives the row, for what rows share
	skipped string
}

// skip ends a row that cannot run here.
func (b *bench) skip(why string) {
	b.skipped = why
	b.SkipNow()
}

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == probeName {
		serveProbe()
	}
	flag.Parse()
	pattern, err := regexp.Compile(*selection)
	if err == nil {
		rows = slices.DeleteFunc(rows, func(r row) bool { return !pattern.MatchString(r.name) })
	}
	if err != nil || len(rows) == 0 {
		fmt.Fprintf(os.Stderr, "bench: %q is not a regular expression that matches a row; `bin/bench -list` names them\n", *selection)
		os.Exit(2)
	}
	if !*list {
		rig.Main(m)
	}
	for _, r := range rows {
		fmt.Println(r.name)
	}
}

const columns = "%-46s %9s %9s %-18s %6s %6s  %s\n"

func TestBench(t *testing.T) {
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(rig.Bin, probeName))
	}
	if err != nil {
		t.Fatal(err)
	}
	r := rig.New(t)
	fmt.Printf("%s/%s, %d cores, %s, %s\n%s\n%s\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), r.Tmux("-V"), r.Git("version"),
		"Times are medians, sampled in turn with their baseline. T is one `tmux display -p x`.", storeLegend)
	fmt.Printf(columns, "row", "amux", "baseline", "", "ratio", "target", "verdict")

	verdicts := map[string]int{}
	for _, r := range rows {
		var f figure
		b := &bench{suite: t}
		passed := t.Run(r.name, func(t *testing.T) { b.T = t; f = r.measure(b) })
		target, verdict := fmt.Sprint(r.target), "ok"
		switch {
		case !passed:
			verdict = "FAILED"
		case b.skipped != "":
			verdict = "skipped"
		case r.target == 0:
			target, verdict = "-", "-"
		case f.ratio() > r.target:
			verdict = "MISSED"
		}
		if verdicts[verdict]++; f == (figure{}) {
			fmt.Printf("%-46s %s %s\n", r.name, verdict, b.skipped)
			continue
		}
		fmt.Printf(columns, r.name, f.show(f.value), f.show(f.baseline), f.against, fmt.Sprintf("%.2f", f.ratio()), target, verdict)
	}
	fmt.Printf("\ntargets: %d met, %d missed; rows: %d skipped, %d failed\n", verdicts["ok"], verdicts["MISSED"], verdicts["skipped"], verdicts["FAILED"])
}
