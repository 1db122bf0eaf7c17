//go:build linux

package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"amux/e2e/standin"
)

// A rule is an empty file named by its id, SANDBOX@HOST:PORT. With no sandbox it applies to all.
func rule(id string) string { return filepath.Join(standin.Home, "rules", id) }

const allowAll = "@all"

func rules() (ids []string) {
	files, _ := os.ReadDir(rule(""))
	for _, file := range files {
		ids = append(ids, file.Name())
	}
	return ids
}

func initialized() error {
	if !standin.Exists(rule("")) {
		return errors.New("no network policy is set; run sbx policy init")
	}
	return nil
}

func allowed(sandbox, address string) bool {
	return slices.ContainsFunc(rules(), func(id string) bool { return id == allowAll || id == "@"+address || id == sandbox+"@"+address })
}

func initPolicy(args []string) error {
	if len(args) != 1 || !slices.Contains([]string{"allow-all", "balanced", "deny-all"}, args[0]) {
		return errors.New("the policy must be allow-all, balanced or deny-all")
	}
	if os.Mkdir(rule(""), 0o700) != nil {
		return errors.New("the policy is already set")
	}
	if args[0] == "allow-all" {
		return os.WriteFile(rule(allowAll), nil, 0o600)
	}
	return nil
}

func listRules(args []string) error {
	_, err := standin.NewFlags().Operands(args, 0, 0)
	for _, id := range rules() {
		fmt.Println(id)
	}
	return errors.Join(err, initialized())
}

// subject reads [--sandbox N] HOST:PORT.
func subject(f standin.Flags, args []string) (sandbox, address string, err error) {
	f.StringVar(&sandbox, "sandbox", "", "")
	if args, err = f.Operands(args, 1, 1); err != nil {
		return "", "", err
	}
	if _, _, err = net.SplitHostPort(args[0]); err == nil && sandbox != "" {
		_, err = find(sandbox)
	}
	return sandbox, args[0], errors.Join(err, initialized())
}

func allow(args []string) error {
	sandbox, address, err := subject(standin.NewFlags(), args)
	if err != nil {
		return err
	}
	return os.WriteFile(rule(sandbox+"@"+address), nil, 0o600)
}

func removeRule(args []string) error {
	if len(args) != 2 || args[0] != "--id" || !slices.Contains(rules(), args[1]) {
		return errors.New("policy rm network takes the --id of a rule")
	}
	return os.Remove(rule(args[1]))
}

// check exits 0 on a denial too: the real status is not documented, so a caller has to read the answer.
func check(args []string) error {
	sandbox, address, err := subject(standin.NewFlags(), args)
	if err == nil {
		fmt.Printf("%s: %s\n", map[bool]string{true: "Allowed", false: "Denied"}[allowed(sandbox, address)], address)
	}
	return err
}

// namedPorts are the host's ports that some rule names. Under allow-all too, only these are carried.
func namedPorts() (ports []string) {
	for _, id := range rules() {
		if _, port, ok := strings.Cut(id, "@localhost:"); ok {
			ports = append(ports, port)
		}
	}
	return ports
}
