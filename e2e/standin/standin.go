//go:build linux

// Package standin is what the stand-ins for sbx and Apple's container share. Each takes only the documented
// command lines of its program, and runs its guests on Podman with no network, so their isolation is real.
//
// State is kept under HOME, so each test has its own.
package standin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"amux/internal/proc"
)

// Commands maps a command's words, such as "policy init", to what runs it.
type Commands map[string]func(args []string) error

// Exit is an exit status that needs no message.
type Exit int

func (e Exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

// Home is the directory of the stand-in's state.
var Home string

// Main runs the command that args name, and exits. Each call is appended to the file "calls".
func Main(program string, args []string, commands Commands) {
	Home = filepath.Join(os.Getenv("HOME"), "."+program)
	err := errors.Join(os.MkdirAll(Home, 0o700), appendLine(filepath.Join(Home, "calls"), strings.Join(args, " ")))
	if err == nil {
		err = commands.run(args)
	}
	if code, ok := errors.AsType[Exit](err); ok {
		os.Exit(int(code))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func (c Commands) run(args []string) error {
	for n := len(args); n > 0; n-- {
		if run, ok := c[strings.Join(args[:n], " ")]; ok {
			return run(args[n:])
		}
	}
	return fmt.Errorf("unknown command %q", args)
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}

// Flags are a command's options, which end at its first operand.
type Flags struct{ *pflag.FlagSet }

// NewFlags starts with no options.
func NewFlags() Flags {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetInterspersed(false)
	set.SetOutput(io.Discard)
	return Flags{set}
}

// Many is a limit on operands that no command reaches.
const Many = 1 << 20

// Operands parses args and checks how many are left.
func (f Flags) Operands(args []string, least, most int) ([]string, error) {
	if err := f.Parse(args); err != nil {
		return nil, err
	}
	if f.NArg() < least || f.NArg() > most {
		return nil, fmt.Errorf("wrong number of arguments: %q", f.Args())
	}
	return f.Args(), nil
}

// Env declares -e and --env-file. The result, called after parsing, gives NAME=value pairs:
// a bare name takes the caller's value, and is skipped if there is none.
func (f Flags) Env() func() ([]string, error) {
	given, files := f.StringArrayP("env", "e", nil, ""), f.StringArray("env-file", nil, "")
	return func() (env []string, err error) {
		var all []string
		for _, path := range *files {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			for lines := bufio.NewScanner(strings.NewReader(string(text))); lines.Scan(); {
				if line := strings.TrimSpace(lines.Text()); line != "" && line[0] != '#' {
					all = append(all, line)
				}
			}
		}
		for _, v := range append(all, *given...) {
			if strings.Contains(v, "=") {
				env = append(env, v)
			} else if value, set := os.LookupEnv(v); set {
				env = append(env, v+"="+value)
			}
		}
		return env, nil
	}
}

// Process is how a command runs in a guest.
type Process struct {
	Stdin, TTY bool
	User, Dir  string
	env        func() ([]string, error)
}

// Process declares the options that both programs have for it.
func (f Flags) Process() *Process {
	p := &Process{env: f.Env()}
	f.BoolVarP(&p.Stdin, "interactive", "i", false, "")
	f.BoolVarP(&p.TTY, "tty", "t", false, "")
	f.StringVarP(&p.User, "user", "u", "", "")
	f.StringVarP(&p.Dir, "workdir", "w", "", "")
	return p
}

// Options says the same to Podman.
func (p Process) Options() ([]string, error) {
	options := []string{fmt.Sprint("--interactive=", p.Stdin), fmt.Sprint("--tty=", p.TTY), "--user=" + p.User, "--workdir=" + p.Dir}
	if p.env == nil {
		return options, nil
	}
	env, err := p.env()
	return append(options, Each("--env", env)...), err
}

// Exec runs a command in a container on the caller's own input and output.
func (p Process) Exec(container string, argv []string) error {
	options, err := p.Options()
	if err != nil {
		return err
	}
	return Attach(slices.Concat([]string{"exec", "--detach-keys="}, options, []string{container}, argv)...)
}

// Each repeats an option for every value.
func Each(option string, values []string) (args []string) {
	for _, v := range values {
		args = append(args, option+"="+v)
	}
	return args
}

var size = regexp.MustCompile(`^(?i)(\d+)(?:([kmgt])(?:i?b)?)?$`)

// MiB is a mebibyte.
const MiB = 1 << 20

// Bytes reads a size such as 4g.
func Bytes(text string) (int64, error) {
	m := size.FindStringSubmatch(text)
	if m == nil {
		return 0, fmt.Errorf("invalid size %q", text)
	}
	n, err := strconv.ParseInt(m[1], 10, 64)
	return n << (10 * strings.Index(" kmgt", strings.ToLower(m[2]))), err
}

// Create makes a container with no network and the given caps.
func Create(name string, cpus uint, memory int64, rest ...string) error {
	_, err := Podman(append([]string{"create", "--name", name, "--pull=never", "--network=none",
		fmt.Sprint("--cpus=", cpus), fmt.Sprint("--memory=", memory), fmt.Sprint("--memory-swap=", memory)}, rest...)...)
	return err
}

// Podman runs it to its end and returns what it printed.
func Podman(args ...string) (string, error) {
	out, err := proc.Run(context.Background(), proc.Cmd{Name: "podman", Args: args, Dir: Home, Env: daemonEnv()})
	return strings.TrimSpace(out), err
}

// Attach runs Podman on the caller's own input and output, and passes on its exit status.
func Attach(args ...string) error {
	cmd := exec.Command("podman", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Dir, cmd.Env = os.Stdin, os.Stdout, os.Stderr, Home, daemonEnv()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return Exit(exit.ExitCode())
	}
	return err
}

// Running reports whether a container is.
func Running(container string) bool {
	out, _ := Podman("inspect", "--format={{.State.Running}}", container)
	return out == "true"
}

// Daemon starts another command of this program, which outlives its caller as the real one's service does.
func Daemon(args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return proc.Detach(append([]string{self}, args...), daemonEnv())
}

// daemonEnv leaves out the variables by which amux finds an agent's processes: a real VM is not one of them.
func daemonEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "TMUX") || strings.HasPrefix(v, "AMUX_") && !strings.HasPrefix(v, "AMUX_TEST_")
	})
}

// Lock takes flock(2) on a file until the result is closed.
func Lock(path string, how int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Serve handles each connection to a listener, and then closes it.
func Serve(listener net.Listener, handle func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			handle(conn)
			_ = conn.Close()
		}()
	}
}

// Exists reports whether there is a file at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
