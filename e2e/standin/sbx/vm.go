//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"amux/e2e/standin"
	"amux/internal/proc"
)

// A running VM is a container and one process of this program, which holds the lock "vm", serves the git remote
// and the proxy, and stops the container once no client has held the lock "attached" for a while.
const (
	vmCommand = "stand-in-vm"
	gateway   = "127.0.0.2" // host.docker.internal; the guest's own localhost is not the host's
	idleStop  = 500 * time.Millisecond
	tick      = 20 * time.Millisecond
)

// running reports whether the VM's process has finished starting it and is still there.
func (s sandbox) running() bool { return s.process().Alive() }

func (s sandbox) process() proc.ID {
	id, _ := os.ReadFile(s.file("process"))
	return proc.ID(id)
}

// attached keeps the VM running while f does, and starts it if need be.
func (s sandbox) attached(f func() error) error {
	hold, err := standin.Lock(s.file("attached"), syscall.LOCK_SH)
	if err != nil {
		return err
	}
	defer hold.Close()
	if !s.running() {
		if err := standin.Daemon(vmCommand, s.Name); err != nil {
			return err
		}
	}
	for start := time.Now(); !s.running(); time.Sleep(tick) {
		if why, _ := os.ReadFile(s.file("failure")); len(why) > 0 || time.Since(start) > time.Minute || !standin.Exists(s.file("json")) {
			return fmt.Errorf("sandbox %q did not start: %s", s.Name, why)
		}
	}
	if err := os.Chtimes(s.file("attached"), time.Now(), time.Now()); err != nil {
		return err
	}
	return f()
}

func (s sandbox) halt() error {
	if id := s.process(); id.Alive() {
		_ = syscall.Kill(id.PID(), syscall.SIGTERM) // it may be gone already
		for id.Alive() {
			time.Sleep(tick)
		}
	}
	return nil
}

func runVM(args []string) error {
	s, err := named(standin.NewFlags(), args)
	if err != nil {
		return err
	}
	only, err := standin.Lock(s.file("vm"), syscall.LOCK_EX|syscall.LOCK_NB)
	if err != nil {
		return nil // another client started it at the same moment
	}
	defer only.Close()
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGTERM)
	pid, err := s.boot()
	if err != nil {
		return errors.Join(err, os.WriteFile(s.file("failure"), []byte(err.Error()), 0o600))
	}
	ports := map[string]bool{}
	for last := time.Now(); len(ended) == 0 && standin.Exists(s.file("json")); time.Sleep(tick) {
		for _, port := range namedPorts() {
			if !ports[port] {
				ports[port] = true
				go s.proxy(listenInside(pid, port), port)
			}
		}
		if !s.running() {
			if err := os.WriteFile(s.file("process"), []byte(proc.Identify(os.Getpid())), 0o600); err != nil {
				return err
			}
		}
		alone, err := standin.Lock(s.file("attached"), syscall.LOCK_EX|syscall.LOCK_NB)
		if err != nil {
			last = time.Now()
			continue
		}
		if info, err := alone.Stat(); err == nil && min(time.Since(last), time.Since(info.ModTime())) > idleStop {
			defer runtime.KeepAlive(alone) // held until this process is gone, so that a new client finds the VM stopped
			break
		}
		_ = alone.Close()
	}
	_, err = standin.Podman("stop", "--time=0", s.container())
	return err
}

// boot starts the container, gives its git daemon a new port on the host, and returns its first process.
func (s sandbox) boot() (pid string, err error) {
	if _, err := standin.Podman("start", s.container()); err != nil {
		return "", err
	}
	if s.Clone {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		go standin.Serve(listener, s.serveGit)
		_ = s.editConfig("remote", "set-url", s.remote(), "git://"+listener.Addr().String()+"/repository") // it or the repository may be gone
	}
	return standin.Podman("inspect", "--format={{.State.Pid}}", s.container())
}

// serveGit is a git daemon that offers fetches only. A fetch does not count as being attached.
func (s sandbox) serveGit(conn net.Conn) {
	var length int64
	if _, err := fmt.Fscanf(io.LimitReader(conn, 4), "%x", &length); err != nil {
		return
	}
	var service string
	request, _ := io.ReadAll(io.LimitReader(conn, length-4))
	if _, _ = fmt.Sscan(string(request), &service); service != "git-upload-pack" {
		return
	}
	cmd := exec.Command("podman", "exec", "--interactive", "--user=agent", s.container(), "git", "upload-pack", s.Workspace)
	cmd.Stdin, cmd.Stdout, cmd.WaitDelay = conn, conn, tick
	_ = cmd.Run() // the client reports it
}

// listenInside listens on the gateway's address in the network of a process.
func listenInside(pid, port string) net.Listener {
	made := make(chan net.Listener)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		network, err := os.Open("/proc/" + pid + "/ns/net")
		if err == nil {
			defer network.Close()
			err = unix.Setns(int(network.Fd()), unix.CLONE_NEWNET)
		}
		var listener net.Listener
		if err == nil {
			listener, err = net.Listen("tcp", net.JoinHostPort(gateway, port))
		}
		if err != nil {
			log.Fatal(err)
		}
		made <- listener
	}()
	return <-made
}

// proxy carries HTTP, and nothing else, to the host's loopback, while a rule for localhost allows it.
func (s sandbox) proxy(listener net.Listener, port string) {
	host := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: net.JoinHostPort("127.0.0.1", port)})
	host.Transport = &http.Transport{DisableKeepAlives: true}
	_ = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !allowed(s.Name, "localhost:"+port) {
			http.Error(w, "Blocked by network policy", http.StatusForbidden)
			return
		}
		host.ServeHTTP(w, r)
	}))
}
