// Package sandbox runs agents away from the host. A runtime only makes, runs commands in and removes a guest;
// files, git and the terminal all go through that one way in.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"amux/agents"
	"amux/internal/proc"
)

// What a guest can be.
const (
	Running = "running"
	Stopped = "stopped"
	Removed = "removed"
)

type runtime interface {
	// create makes a running guest with nothing to do, and returns the runtime's id for it.
	create(ctx context.Context, g Guest) (string, error)
	// exec is the command line that runs argv in the guest, with stdin.
	exec(g Guest, terminal bool, argv ...string) []string
	status(ctx context.Context, g Guest) (string, error)
	start(ctx context.Context, g Guest) error
	// stop keeps the guest's files.
	stop(ctx context.Context, g Guest) error
	remove(ctx context.Context, g Guest) error
	// address is where the guest finds the host.
	address(g Guest) string
	// check is a read-only preflight.
	check(ctx context.Context, p agents.Placement) []Check
}

// Check is one thing that a preflight looked at. Problem, if set, says how to fix it.
type Check struct{ Name, Found, Problem string }

// The runtimes that differ from the rest in more than their commands.
const (
	dockerSandbox  = "docker-sandbox"
	appleContainer = "apple-container"
	kubernetes     = "kubernetes"
)

func runtimes() map[string]runtime {
	return map[string]runtime{"podman": engine("podman"), "docker": engine("docker"), kubernetes: kube{}, dockerSandbox: sbx{}, appleContainer: apple{}}
}

// Names lists the values of --runtime.
func Names() []string { return append([]string{agents.Host}, slices.Sorted(maps.Keys(runtimes()))...) }

// The defaults of a placement.
const (
	DefaultImage = "docker.io/library/node:26"
	DefaultPort  = 47317
	defaultCPUs  = 2
	defaultMiB   = 4096
)

// Settle checks a placement and fills in its defaults.
func Settle(ctx context.Context, name string, p agents.Placement) (agents.Placement, error) {
	switch {
	case name == agents.Host && p == agents.Placement{}:
		return p, nil
	case name == agents.Host:
		return p, errors.New("--image, --cpus, --memory and the like describe a guest; add --runtime")
	case runtimes()[name] == nil:
		return p, fmt.Errorf("%q is not a runtime: use %s", name, strings.Join(Names(), ", "))
	case name != kubernetes && p.KubeContext+p.Namespace != "":
		return p, errors.New("--kube-context and --namespace go with --runtime kubernetes")
	case name != dockerSandbox && p.Port != 0:
		return p, errors.New("--context-port goes with --runtime docker-sandbox")
	case !(p.CPUs >= 0 && p.CPUs <= 1024) || p.Port < 0 || p.Port > 65535 || strings.HasPrefix(p.Image, "-"):
		return p, errors.New("--cpus must be a positive number, --context-port a port, and --image an image's name")
	case (name == dockerSandbox || name == appleContainer) && p.CPUs != float64(int(p.CPUs)):
		return p, fmt.Errorf("%s takes a whole number for --cpus", name)
	}
	p.CPUs, p.Memory = cmp.Or(p.CPUs, defaultCPUs), cmp.Or(p.Memory, defaultMiB)
	if name == dockerSandbox {
		p.Port = cmp.Or(p.Port, DefaultPort)
	}
	if name == kubernetes {
		return pinContext(ctx, p)
	}
	return p, nil
}

// Preflight checks that a runtime can be used. It changes nothing.
func Preflight(ctx context.Context, name string, p agents.Placement) []Check {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	client := Check{Name: "guest client"}
	if path, err := clientFor(goruntime.GOARCH); err != nil {
		client.Problem = err.Error()
	} else {
		client.Found = path
	}
	return append(runtimes()[name].check(ctx, p), client)
}

func run(ctx context.Context, argv ...string) (string, error) {
	// From /, since Podman leaves a file in its caller's directory when a guest runs out of memory.
	out, err := proc.Run(ctx, proc.Cmd{Name: argv[0], Args: argv[1:], Dir: "/"})
	return strings.TrimSpace(out), err
}

func do(ctx context.Context, argv ...string) error { _, err := run(ctx, argv...); return err }

// probe makes a check of one command.
func probe(ctx context.Context, name, fix string, argv ...string) Check {
	out, err := run(ctx, argv...)
	if err != nil {
		return Check{Name: name, Problem: err.Error() + "; " + fix}
	}
	found, _, _ := strings.Cut(out, "\n")
	return Check{Name: name, Found: found}
}

func execFlags(terminal bool) string {
	if terminal {
		return "-it"
	}
	return "-i"
}

func cpus(g Guest) string { return strconv.FormatFloat(g.Task.Placement.CPUs, 'f', -1, 64) }

func image(p agents.Placement) string { return cmp.Or(p.Image, DefaultImage) }

// idle keeps a guest up. As its first process it reaps orphans, and leaves at once when told to.
const idle = "trap 'exit 0' TERM; while :; do sleep 86400 & wait; done"
