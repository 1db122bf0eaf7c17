// Package roles reads the Markdown files that say what part an agent plays.
package roles

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"amux/internal/config"
	"amux/internal/text"
)

//go:embed builtin/*.md
var builtIn embed.FS

// Role is instructions, and how to start an agent that follows them.
type Role struct {
	Name        string `yaml:"name" json:"name"` // the file's, whatever the file says
	Description string `yaml:"description" json:"description"`
	Provider    string `yaml:"provider" json:"provider"`
	Model       string `yaml:"model" json:"model"`
	Effort      string `yaml:"effort" json:"effort"`
	Access      string `yaml:"access" json:"access"`
	Text        string `yaml:"-" json:"text"`
	Path        string `yaml:"-" json:"path"`
}

func shelves(settings *config.Loaded) []config.Shelf {
	files, _ := fs.Sub(builtIn, "builtin") // embedded
	return settings.Shelves(config.Roles, files)
}

// Names lists the roles that a checkout can use.
func Names(settings *config.Loaded) ([]string, error) { return config.Names(shelves(settings), ".md") }

// Load returns a role: the repository's, else the user's, else amux's own.
func Load(settings *config.Loaded, name string) (Role, error) {
	r, err := find(settings, shelves(settings), strings.ToLower(name))
	if err == nil && r.Name == "" {
		names, _ := Names(settings)
		err = fmt.Errorf("%.40q is not a role: use %s, or write .amux/roles/NAME.md", name, strings.Join(names, ", "))
	}
	return r, err
}

func find(settings *config.Loaded, shelves []config.Shelf, name string) (Role, error) {
	for i, shelf := range shelves {
		names, err := shelf.Names(".md")
		if err != nil {
			return Role{}, err
		}
		if names[name] == "" {
			continue
		}
		d, err := shelf.Read(names[name])
		if err != nil {
			return Role{}, err
		}
		r, err := Parse(d)
		r.Name = name
		if err != nil || !d.Waiting {
			return r, err
		}
		// Unless trusted, it keeps the limits of the role that it overrides.
		under, err := find(settings, shelves[i+1:], name)
		r.Access, r.Provider = cmp.Or(r.Access, under.Access), cmp.Or(r.Provider, under.Provider)
		widens := r.Access != "" && r.Access != "read-only" && r.Access != cmp.Or(under.Access, settings.Access)
		bothPlain := settings.Plain(r.Provider) && (under.Provider == "" || settings.Plain(under.Provider))
		if widens || r.Provider != under.Provider && !bothPlain {
			return r, fmt.Errorf("%s sets a provider or an access level that needs your trust; read it, then run `amux config trust` there", d.Path)
		}
		return r, err
	}
	return Role{}, nil
}

// Parse reads a role: Markdown, perhaps after YAML between two lines of ---.
func Parse(d config.Document) (r Role, err error) {
	body := text.Clean(d.Content) // front matter that went unseen would take its limits with it
	if first, rest, _ := strings.Cut(body, "\n"); strings.TrimSpace(first) == "---" {
		end := regexp.MustCompile(`(?m)^---[ \t]*$`).FindStringIndex(rest)
		if end == nil {
			return r, fmt.Errorf("%s:1: the front matter is not closed; end it with a line of ---", d.Path)
		}
		var outline yaml.Node
		if yaml.Unmarshal([]byte(rest[:end[0]]), &outline) == nil && size(&outline) > mostValues {
			return r, fmt.Errorf("%s:1: the front matter has over %d keys and values; move the rest below its closing ---", d.Path, mostValues)
		}
		decoder := yaml.NewDecoder(strings.NewReader("\n" + rest[:end[0]])) // the newline keeps the lines' numbers
		decoder.KnownFields(true)
		err := decoder.Decode(&r)
		if err == nil { // YAML stops at the end of a value, and a limit below it would go unseen
			var next yaml.Node
			if err = decoder.Decode(&next); err == nil {
				err = fmt.Errorf("line %d: a second YAML document starts", next.Line)
			}
		}
		if !errors.Is(err, io.EOF) {
			cause := strings.NewReplacer("yaml: ", "", "construct errors:", "", "cannot construct", "cannot read", " in type roles.Role", "", " into roles.Role", "").Replace(err.Error())
			return r, fmt.Errorf("%s: %s; it takes lines such as `provider: claude`, for description, provider, model, effort and access", d.Path, text.Line(cause, 200))
		}
		body = rest[end[1]:]
	}
	r.Path, r.Text, r.Access = d.Path, strings.TrimSpace(body), strings.ToLower(r.Access)
	if r.Access != "" {
		if err := config.CheckAccess(r.Access); err != nil {
			return r, fmt.Errorf("%s: %w", d.Path, err)
		}
	}
	return r, nil
}

// mostValues bounds the front matter, since the decoder compares every key with every other.
const mostValues = 100

func size(node *yaml.Node) int {
	n := 1
	for _, child := range node.Content {
		n += size(child)
	}
	return n
}
