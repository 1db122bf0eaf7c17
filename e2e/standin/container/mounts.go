//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"amux/e2e/standin"
)

type mount struct {
	source, target string
	readOnly       bool
	mode           fs.FileMode
}

func parseMounts(volumes, binds []string) (mounts []mount, err error) {
	for i, text := range slices.Concat(volumes, binds) {
		parse := parseVolume
		if i >= len(volumes) {
			parse = parseBind
		}
		m, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("mount %q: %w", text, err)
		}
		mounts = append(mounts, m)
	}
	return mounts, nil
}

func parseVolume(text string) (mount, error) {
	parts := strings.Split(text, ":")
	if len(parts) < 2 || len(parts) > 3 || len(parts) == 3 && parts[2] != "ro" && parts[2] != "rw" {
		return mount{}, errors.New("want SOURCE:TARGET[:ro]")
	}
	if !strings.Contains(parts[0], "/") {
		return mount{}, errors.New("no such named volume")
	}
	return mount{source: parts[0], target: parts[1], readOnly: parts[len(parts)-1] == "ro"}.checked()
}

func parseBind(text string) (m mount, err error) {
	for field := range strings.SplitSeq(text, ",") {
		switch key, value, _ := strings.Cut(field, "="); {
		case key == "source":
			m.source = value
		case key == "target":
			m.target = value
		case field == "readonly":
			m.readOnly = true
		case field != "type=bind":
			return m, fmt.Errorf("unknown field %q", field)
		}
	}
	if m, err = m.checked(); err == nil && !m.mode.IsDir() {
		err = errors.New("the source is not a directory")
	}
	return m, err
}

func (m mount) checked() (mount, error) {
	info, err := os.Stat(m.source)
	if err != nil {
		return m, err
	} else if !filepath.IsAbs(m.target) {
		return m, errors.New("the target is not an absolute path")
	}
	// Podman would let it answer, and so hide that it cannot in a VM.
	if entries, _ := os.ReadDir(m.source); slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Type() == fs.ModeSocket }) {
		return m, errors.New("a socket in a shared directory cannot be reached from a VM; mount the socket itself")
	}
	m.mode = info.Mode()
	m.source, err = filepath.Abs(m.source)
	return m, err
}

const (
	relayCommand = "stand-in-relay"
	tick         = 20 * time.Millisecond
)

// share returns Podman's volumes, with a relay in place of each socket.
func (g guest) share(mounts []mount) (volumes []string, err error) {
	for i, m := range mounts {
		if m.mode.Type() == fs.ModeSocket {
			near := g.file(fmt.Sprint(i))
			if err := standin.Daemon(relayCommand, near, m.source); err != nil {
				return nil, err
			}
			for start := time.Now(); os.Chmod(near, m.mode.Perm()) != nil; time.Sleep(tick) {
				if time.Since(start) > time.Minute {
					return nil, fmt.Errorf("the relay of %s did not start", m.source)
				}
			}
			m.source = near
		}
		volumes = append(volumes, m.source+":"+m.target+map[bool]string{true: ":ro"}[m.readOnly])
	}
	return volumes, nil
}

// relay dials the host's socket afresh for each connection, as Containerization's UnixSocketRelay does,
// until its container is removed.
func relay(args []string) error {
	near, far := args[0], args[1]
	if err := os.Chdir(filepath.Dir(near)); err != nil { // the whole path may be too long for a socket
		return err
	}
	listener, err := net.Listen("unix", "./"+filepath.Base(near))
	if err != nil {
		return err
	}
	go standin.Serve(listener, func(inside net.Conn) {
		host, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: far})
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(host, inside)
			_ = host.CloseWrite()
		}()
		_, _ = io.Copy(inside, host)
		_ = host.Close()
	})
	for standin.Exists(near) {
		time.Sleep(10 * tick)
	}
	return nil
}
