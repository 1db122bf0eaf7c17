package proc

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// parseProcArgs reads macOS's kern.procargs2: argc, the executable's path, padding, the arguments, the environment.
// It is built everywhere so that it is tested everywhere.
func parseProcArgs(data []byte) (args, env []string) {
	if len(data) < 4 {
		return nil, nil
	}
	_, rest, _ := bytes.Cut(data[4:], []byte{0})
	all := splitNUL(bytes.TrimLeft(rest, "\x00"))
	argc := min(int(binary.NativeEndian.Uint32(data)), len(all))
	args, env = all[:argc], all[argc:]
	if end := slices.Index(env, ""); end >= 0 {
		env = env[:end]
	}
	return args, env
}
