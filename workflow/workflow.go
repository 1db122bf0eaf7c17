// Package workflow reads the TOML files that say which phases a card goes through.
package workflow

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"amux/internal/config"
)

//go:embed builtin/*.toml
var builtIn embed.FS

// Workflow is one file. A run keeps it as JSON, so a later edit changes no card under way.
type Workflow struct {
	Name   string `toml:"-" json:"name"`
	Path   string `toml:"-" json:"path"`
	Source string `toml:"-" json:"source"` // repository, user, built-in or file

	Description string   `toml:"description" json:"description"`
	Providers   []string `toml:"providers" json:"providers,omitempty"`
	Setup       string   `toml:"setup" json:"setup,omitempty"`
	Copy        []string `toml:"copy" json:"copy,omitempty"`
	Skills      []string `toml:"skills" json:"skills,omitempty"`
	Cycles      int      `toml:"cycles" json:"cycles"`   // the most passes through all the phases
	Returns     int      `toml:"returns" json:"returns"` // how often work can be sent back
	Idle        int      `toml:"idle" json:"idle"`       // seconds between the steps of an escalation
	Silence     int      `toml:"silence" json:"silence"` // seconds that an agent may work with no news; 0 for any time
	Phases      []Phase  `toml:"phase" json:"phases"`

	// SkillFiles holds the skills' content, by NAMESPACE/NAME/FILE.
	SkillFiles map[string]string `toml:"-" json:"skill_files,omitempty"`
	// Untrusted means that it is the repository's and has not been trusted, and Waiting that it needs to be.
	Untrusted bool `toml:"-" json:"-"`
	Waiting   bool `toml:"-" json:"waiting"`

	lines config.Lines
	text  string
}

// Phase is one step of a workflow.
type Phase struct {
	Name     string   `toml:"name" json:"name"`
	Agent    string   `toml:"agent" json:"agent,omitempty"`
	Role     string   `toml:"role" json:"role,omitempty"`
	Prompt   string   `toml:"prompt" json:"prompt,omitempty"`
	Command  string   `toml:"command" json:"command,omitempty"`
	Artifact string   `toml:"artifact" json:"artifact,omitempty"`
	Check    string   `toml:"check" json:"check,omitempty"`
	Share    []string `toml:"share" json:"share,omitempty"`
	Gate     string   `toml:"gate" json:"gate,omitempty"`
	Back     string   `toml:"back" json:"back,omitempty"` // makes it a review, which can send the card there
	Once     bool     `toml:"once" json:"once,omitempty"` // skipped when what it shares is kept already
}

// Index is the place of a phase, or -1.
func (w Workflow) Index(name string) int {
	return slices.IndexFunc(w.Phases, func(p Phase) bool { return strings.EqualFold(p.Name, name) })
}

// PhaseNames lists the phases in order.
func (w Workflow) PhaseNames() (names []string) {
	for _, p := range w.Phases {
		names = append(names, p.Name)
	}
	return names
}

// Text is the file as it was read.
func (w Workflow) Text() string { return w.text }

func shelves(settings *config.Loaded) []config.Shelf {
	files, _ := fs.Sub(builtIn, "builtin") // embedded
	return settings.Shelves(config.Workflows, files)
}

// Names lists the workflows that a checkout can use.
func Names(settings *config.Loaded) ([]string, error) {
	return config.Names(shelves(settings), ".toml")
}

// Load returns a workflow: the repository's, else the user's, else amux's own.
func Load(settings *config.Loaded, name string) (Workflow, error) {
	for _, shelf := range shelves(settings) {
		names, err := shelf.Names(".toml")
		if err != nil {
			return Workflow{}, err
		}
		if file := names[strings.ToLower(name)]; file != "" {
			return read(settings, shelf, file)
		}
	}
	names, _ := Names(settings)
	return Workflow{}, fmt.Errorf("%.40q is not a workflow: use %s, or write .amux/workflows/NAME.toml", name, strings.Join(names, ", "))
}

// LoadFile reads a workflow that lies anywhere.
func LoadFile(settings *config.Loaded, file string) (Workflow, error) {
	return read(settings, config.Beside(file), filepath.Base(file))
}

func read(settings *config.Loaded, shelf config.Shelf, file string) (Workflow, error) {
	d, err := shelf.Read(file)
	if err != nil {
		return Workflow{}, err
	}
	w, err := Parse(d)
	w.Name, w.Source = strings.TrimSuffix(strings.ToLower(file), ".toml"), shelf.Source
	if err != nil {
		return w, err
	}
	w.Untrusted = d.Waiting
	w.Waiting = d.Waiting && w.needsTrust(settings)
	err = w.readSkills(shelf)
	return w, err
}

// needsTrust reports whether the workflow runs commands, or brings in files.
func (w Workflow) needsTrust(settings *config.Loaded) bool {
	runsCommand := func(p Phase) bool {
		return p.Check != "" || p.Command != "" || p.Agent != "" && !settings.Plain(p.Agent)
	}
	return w.Setup != "" || len(w.Copy) > 0 || len(w.Skills) > 0 || slices.ContainsFunc(w.Phases, runsCommand)
}

// skillsLimit bounds a workflow's skills together, in bytes. Each run has a copy.
const skillsLimit = 8 << 20

// readSkills takes in each directory of Skills. Its parent's name is the namespace, unless that is skills.
func (w *Workflow) readSkills(shelf config.Shelf) error {
	w.SkillFiles = map[string]string{}
	size := 0
	for _, dir := range w.Skills {
		dir = path.Clean(dir)
		files, err := shelf.Under(dir)
		if _, whole := files[dir+"/SKILL.md"]; err != nil || !whole {
			return w.Fault("skills", "%s is no skill (%v); give a directory beside this file that holds SKILL.md", dir, cmp.Or(err, fs.ErrNotExist))
		}
		namespace := path.Base(path.Dir(dir))
		if namespace == "." || namespace == "skills" {
			namespace = w.Name
		}
		for file, d := range files {
			w.SkillFiles[path.Join(namespace, path.Base(dir), strings.TrimPrefix(file, dir))] = d.Text()
			w.Waiting, size = w.Waiting || d.Waiting, size+len(d.Content)
		}
		if size > skillsLimit {
			return w.Fault("skills", "together they are over %d MB; bring large files in with copy instead", skillsLimit>>20)
		}
	}
	return nil
}

// Usable fails for a workflow that waits for trust.
func (w Workflow) Usable() error {
	if w.Waiting {
		return fmt.Errorf("%s runs commands or widens access, so it waits for your trust; read it, then run `amux config trust` there", w.Path)
	}
	return nil
}
