package proc

import "io"

// How much of a program's output Run collects. The list of a million files fits.
const outputLimit, tailLimit = 128 << 20, 64 << 10

// output is a program's stdout. Past the limit it closes the pipe, which stops the program.
type output struct {
	parts []string // one growing buffer would take several times the memory
	size  int
	over  bool
}

func (o *output) Write(p []byte) (int, error) {
	if o.size += len(p); o.size > outputLimit {
		o.over = true
		return 0, io.ErrShortWrite
	}
	o.parts = append(o.parts, string(p))
	return len(p), nil
}

// Tail keeps the end of what a program says. A talkative git hook is no reason to fail.
type Tail []byte

func (c *Tail) Write(p []byte) (int, error) {
	all := append(*c, p...)
	*c = all[max(len(all)-tailLimit, 0):]
	return len(p), nil
}
