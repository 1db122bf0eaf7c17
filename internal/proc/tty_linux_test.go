package proc

import (
	"io"
	"testing"

	"github.com/creack/pty"
)

func TestUnreadSeesInputAndLeavesIt(t *testing.T) {
	master, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer master.Close()
	defer tty.Close()
	const line = "typed\n"
	for range 100 {
		if Unread(tty.Name()) {
			t.Fatal("it sees input where all has been read")
		}
		if _, err := master.WriteString(line); err != nil || !Unread(tty.Name()) {
			t.Fatalf("it misses input that was just written (%v)", err)
		}
		got := make([]byte, len(line))
		if _, err := io.ReadFull(tty, got); err != nil || string(got) != line {
			t.Fatalf("the program read %q, %v", got, err)
		}
	}
}
