//go:build linux

// Command container stands in for the CLI of Apple's container. Files in ~/.container set what varies on a real host:
// "status" holds what `system status` says in place of "running", and "flat-status" picks the older shape of `list`.
package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"amux/e2e/standin"
)

func main() {
	commands := standin.Commands{
		"run": run, "start": start, "exec": execute, "stop": stop, "rm": remove, "delete": remove, "list": list, "ls": list,
	}
	for name, command := range commands {
		commands[name] = func(args []string) error {
			if serviceStatus() != running {
				return errors.New("XPC connection error; start the service with `container system start`")
			}
			return command(args)
		}
	}
	commands["system status"], commands["system start"], commands[relayCommand] = systemStatus, systemStart, relay
	standin.Main("container", os.Args[1:], commands)
}

const running = "running"

// guest is a container's name. It exists while its directory does.
type guest string

func (g guest) file(name string) string {
	return filepath.Join(standin.Home, "containers", string(g), name)
}

// container is its name in Podman, which the tests share.
func (g guest) container() string {
	return fmt.Sprintf("apple-%.8x", sha256.Sum256([]byte(g.file(""))))
}

var validName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.-]{1,62}$`)

// find parses a command whose first operand is a container, and returns the other operands.
func find(f standin.Flags, args []string, least, most int) (guest, []string, error) {
	args, err := f.Operands(args, least, most)
	if err != nil {
		return "", nil, err
	}
	if g := guest(args[0]); validName.MatchString(args[0]) && standin.Exists(g.file("")) {
		return g, args[1:], nil
	}
	return "", nil, fmt.Errorf("notFound: container with ID %s not found", args[0])
}

func run(args []string) error {
	f := standin.NewFlags()
	p, name := f.Process(), f.String("name", "", "")
	detach, once := f.BoolP("detach", "d", false, ""), f.Bool("rm", false, "")
	cpus, memory := f.UintP("cpus", "c", 4, ""), f.StringP("memory", "m", "1G", "")
	volumes, binds := f.StringArrayP("volume", "v", nil, ""), f.StringArray("mount", nil, "")
	labels, entrypoint := f.StringArrayP("label", "l", nil, ""), f.String("entrypoint", "", "")
	withInit, readOnly := f.Bool("init", false, ""), f.Bool("read-only", false, "")
	args, err := f.Operands(args, 1, standin.Many)
	if err != nil {
		return err
	}
	g := guest(*name)
	bytes, sizeErr := standin.Bytes(*memory)
	options, optionsErr := p.Options()
	mounts, mountsErr := parseMounts(*volumes, *binds)
	switch err := errors.Join(sizeErr, optionsErr, mountsErr); {
	case err != nil:
		return err
	case bytes < 200*standin.MiB:
		return errors.New("memory must be at least 200 MiB")
	case !validName.MatchString(*name):
		return fmt.Errorf("invalid container ID %q", *name)
	}
	if _ = os.MkdirAll(guest("").file(""), 0o700); os.Mkdir(g.file(""), 0o700) != nil {
		return fmt.Errorf("exists: container with ID %s already exists", g)
	}
	if *entrypoint != "" {
		options = append(options, "--entrypoint="+*entrypoint)
	}
	shared, err := g.share(mounts)
	if err == nil {
		err = standin.Create(g.container(), *cpus, bytes, slices.Concat(options, standin.Each("--volume", shared), standin.Each("--label", *labels),
			[]string{fmt.Sprint("--init=", *withInit), fmt.Sprint("--read-only=", *readOnly)}, args)...)
	}
	switch {
	case err != nil:
		return errors.Join(err, g.destroy())
	case *detach:
		return g.start()
	case *once:
		defer g.destroy() //nolint:errcheck // the command's status is what counts
	}
	// It is not known whether the real VM ends with its client, so this one does not.
	return standin.Attach("start", "--attach", "--sig-proxy=false", "--detach-keys=", fmt.Sprint("--interactive=", p.Stdin), g.container())
}

func (g guest) start() error {
	_, err := standin.Podman("start", g.container())
	if err == nil {
		fmt.Println(g)
	}
	return err
}

func start(args []string) error {
	g, _, err := find(standin.NewFlags(), args, 1, 1)
	if err != nil {
		return err
	}
	return g.start()
}

func execute(args []string) error {
	f := standin.NewFlags()
	p := f.Process()
	g, argv, err := find(f, args, 2, standin.Many)
	if err != nil {
		return err
	}
	return p.Exec(g.container(), argv) // a stopped one refuses
}

func stop(args []string) error {
	f := standin.NewFlags()
	seconds := f.UintP("time", "t", 5, "")
	g, _, err := find(f, args, 1, 1)
	if err == nil {
		_, err = standin.Podman("stop", fmt.Sprint("--time=", *seconds), g.container())
	}
	return err
}

func remove(args []string) error {
	f := standin.NewFlags()
	force := f.BoolP("force", "f", false, "")
	g, _, err := find(f, args, 1, 1)
	if err != nil {
		return err
	} else if !*force && standin.Running(g.container()) {
		return fmt.Errorf("invalidState: container %s is running", g)
	}
	return g.destroy()
}

func (g guest) destroy() error {
	_, err := standin.Podman("rm", "--force", "--ignore", "--time=0", g.container())
	return errors.Join(err, os.RemoveAll(g.file("")))
}

func list(args []string) error {
	f := standin.NewFlags()
	all, quiet, format := f.BoolP("all", "a", false, ""), f.BoolP("quiet", "q", false, ""), f.String("format", "table", "")
	if _, err := f.Operands(args, 0, 0); err != nil {
		return err
	}
	live, err := standin.Podman("ps", "--format={{.Names}}")
	if err != nil {
		return err
	}
	shape := `{"id":%[1]q,"configuration":{"id":%[1]q},"status":{"state":%[2]q,"networks":[]}}`
	if standin.Exists(filepath.Join(standin.Home, "flat-status")) {
		shape = `{"configuration":{"id":%q},"status":%q,"networks":[]}`
	}
	items := []json.RawMessage{}
	dirs, _ := os.ReadDir(guest("").file(""))
	for _, dir := range dirs {
		g, state := guest(dir.Name()), "stopped"
		if slices.Contains(strings.Fields(live), g.container()) {
			state = running
		}
		switch {
		case state != running && !*all:
		case *format == "json":
			items = append(items, fmt.Appendf(nil, shape, g, state))
		case *quiet:
			fmt.Println(g)
		default:
			fmt.Println(g, state)
		}
	}
	return printJSON(*format, items)
}

// printJSON does nothing for the table format, which the caller prints.
func printJSON(format string, value any) error {
	switch format {
	case "json":
		return json.NewEncoder(os.Stdout).Encode(value)
	case "table":
		return nil
	}
	return fmt.Errorf("unknown format %q", format)
}

func serviceStatus() string {
	text, _ := os.ReadFile(filepath.Join(standin.Home, "status"))
	return cmp.Or(strings.TrimSpace(string(text)), running)
}

func systemStatus(args []string) error {
	f := standin.NewFlags()
	format := f.String("format", "table", "")
	if _, err := f.Operands(args, 0, 0); err != nil {
		return err
	}
	status := serviceStatus()
	if *format == "table" {
		fmt.Println("status", status)
	}
	if err := printJSON(*format, map[string]string{"status": status}); err != nil || status == running {
		return err
	}
	return standin.Exit(1)
}

func systemStart(args []string) error {
	if len(args) != 1 || args[0] != "--enable-kernel-install" && args[0] != "--disable-kernel-install" {
		return errors.New("install the recommended kernel? there is no answer")
	}
	return os.RemoveAll(filepath.Join(standin.Home, "status"))
}
