package worktree

import (
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"
)

// FuzzGitOutput puts a name that an agent chose into what git prints.
func FuzzGitOutput(f *testing.F) {
	f.Add("a b\n? c", uint16(3), uint16(0))
	f.Add("# branch.head x\x001 \x00u", uint16(0), uint16(1))
	f.Add(" 1 file changed, 9 insertions(+)", uint16(2), uint16(2))
	f.Fuzz(func(t *testing.T, name string, added, removed uint16) {
		if s := parseStatus(name); len(s.Unmerged) > len(s.Edited) || len(s.Edited) > len(s.Changed) {
			t.Errorf("read as %+v", s)
		}
		if name = strings.ReplaceAll(name, "\x00", ""); name == "" {
			return
		}
		status := parseStatus(strings.Join([]string{
			"# branch.oid abc", "# branch.head main", "1 .M N... 100644 100644 100644 a b " + name,
			"u UU N... 100644 100644 100644 100644 a b c " + name, "? " + name, "! " + name + "/", "! file", "",
		}, "\x00"))
		if want := (Status{"abc", "main", []string{name, name, name}, []string{name, name}, []string{name}, []string{name + "/"}}); !reflect.DeepEqual(status, want) {
			t.Errorf("the status is %+v", status)
		}
		line := strings.ReplaceAll(name, "\n", " ") // git folds a subject, and quotes a file's name
		if tips := parseTips("a 1 " + line + "\nb 2 "); !maps.Equal(tips, map[string]Tip{"a": {"1", line}, "b": {"2", ""}}) {
			t.Errorf("the branches are %+v", tips)
		}
		stat := fmt.Sprintf(" %s | 2 +-\n 1 file changed, %d insertions(+), %d deletions(-)\n create mode 100644 %[1]s", line, added, removed)
		if size := sizeIn(stat); size != (Size{int(added), int(removed)}) {
			t.Errorf("%q counts as %+v", stat, size)
		}
	})
}
