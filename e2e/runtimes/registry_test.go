//go:build runtimes

package runtimes

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
)

// registry serves the packages installed in a project as npm's registry would, on loopback, and returns its URL.
func (h *host) registry(project string) string {
	type manifest = map[string]json.RawMessage
	routes, versions := http.NewServeMux(), map[string]map[string]manifest{}
	server := httptest.NewServer(routes)
	h.T.Cleanup(server.Close)
	for path := range h.decode[struct{ Packages map[string]struct{} }](h.Read(project + "/package-lock.json")).Packages {
		dir := filepath.Join(project, path)
		text := h.Read(dir + "/package.json")
		if path == "" || text == "" { // the project itself, or a package for another system
			continue
		}
		is, fields, tarball := h.decode[struct{ Name, Version string }](text), h.decode[manifest](text), "/-/"+path+".tgz"
		fields["dist"] = fmt.Appendf(nil, `{"tarball":%q}`, server.URL+tarball)
		if versions[is.Name] == nil {
			versions[is.Name] = map[string]manifest{}
		}
		versions[is.Name][is.Version] = fields
		routes.HandleFunc(tarball, func(w http.ResponseWriter, r *http.Request) {
			pack := exec.CommandContext(r.Context(), "tar", "-c", "--hard-dereference", "--exclude=node_modules", "-C", filepath.Dir(dir), filepath.Base(dir))
			pack.Stdout = w
			_ = pack.Run() // npm reports an archive that is cut short
		})
	}
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if name := r.URL.Path[1:]; versions[name] == nil {
			http.NotFound(w, r)
		} else {
			_ = json.NewEncoder(w).Encode(struct {
				Name     string              `json:"name"`
				Versions map[string]manifest `json:"versions"`
			}{name, versions[name]})
		}
	})
	return server.URL
}
