package providers

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Lend returns what a guest gets from the user: the provider's variables, and whether they trust the checkout in that CLI.
func Lend(provider, checkout string, env []string) (keys []string, trusted bool) {
	p := Named(provider)
	if p == nil {
		return nil, false
	}
	return slices.DeleteFunc(slices.Clone(env), func(v string) bool {
		return !slices.ContainsFunc(p.Keys, func(prefix string) bool { return strings.HasPrefix(v, prefix) })
	}), p.Trusts != nil && p.Trusts(checkout)
}

// seed writes a file in a guest's home unless the image has one.
func seed(name string, value any) error {
	path := filepath.Join(os.Getenv("HOME"), name)
	data, err := json.Marshal(value)
	if _, missing := os.Stat(path); missing == nil || err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
}

// GuestLogin returns the first arguments of a CLI in a guest, which spare it a login.
func (r Recipe) GuestLogin() ([]string, error) {
	if r.Adapted == nil || r.Adapted.Login == nil {
		return nil, nil
	}
	return r.Adapted.Login(r.Command)
}
