package proc

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
)

// FuzzCommandLine reads any process's arguments, and any stored name of one.
func FuzzCommandLine(f *testing.F) {
	for _, line := range []string{"-bash", "/bin/sh\x00-ec\x00true\x00", "zsh\x00-o", "fish\x00--init-command\x00x\x00script", "12@34"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		argv := splitNUL([]byte(line))
		if use := ShellUseOf(argv); use == Wrapper && ShellUseOf(append(argv, "more")) != use {
			t.Errorf("an argument after its command changes what %q is", argv)
		}
		if ShellUseOf(slices.Concat([]string{"node"}, argv)) != NotShell || ShellUseOf(slices.Concat([]string{"sh", "-s"}, argv)) != Interactive {
			t.Errorf("the arguments %q change what a program is", argv)
		}
		if info := (Info{PID: ID(line).PID(), start: ID(line).start()}); info.ID().PID() != info.PID || info.ID().start() != info.start {
			t.Errorf("%q is not read back from %q", line, info.ID())
		}
	})
}

// FuzzProcArgs lays a command line out as macOS does, and also reads bytes that a process has overwritten.
func FuzzProcArgs(f *testing.F) {
	f.Add("sh\x00-c\x00\x00x", "A=1", uint8(3))
	f.Fuzz(func(t *testing.T, line, variable string, padding uint8) {
		parseProcArgs([]byte(line))
		args, env := strings.Split("x"+line, "\x00"), []string{"V" + strings.ReplaceAll(variable, "\x00", "")}
		data := binary.NativeEndian.AppendUint32(nil, uint32(len(args)))
		data = append(data, "/bin/x"+strings.Repeat("\x00", 1+int(padding%8))+strings.Join(slices.Concat(args, env, []string{"", "executable_path=/bin/x", ""}), "\x00")...)
		if gotArgs, gotEnv := parseProcArgs(data); !slices.Equal(gotArgs, args) || !slices.Equal(gotEnv, env) {
			t.Errorf("got %q and %q, want %q and %q", gotArgs, gotEnv, args, env)
		}
	})
}
