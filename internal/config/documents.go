package config

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"amux/internal/paths"
)

// The folders, beside config.toml, that hold documents.
const (
	Roles     = "roles"
	Workflows = "workflows"
)

// filesLimit is the most files in one folder of documents.
const filesLimit = 500

// Document is a file of settings, a role, a workflow or a part of one.
type Document struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	// Waiting means that it is the repository's, and nobody has trusted it as it is.
	Waiting bool `json:"-"`
}

// Text is the content without a byte-order mark or carriage returns.
func (d Document) Text() string {
	return strings.ReplaceAll(strings.TrimPrefix(d.Content, "\uFEFF"), "\r\n", "\n")
}

// Shelf is one place that holds documents: the repository, the user's config, or amux itself.
type Shelf struct {
	Source string // "repository", "user" or "built-in"
	dir    string
	files  fs.FS
	state  paths.State
}

// Shelves lists the places of a folder's documents. The first to have a name overrides the rest.
func (l *Loaded) Shelves(folder string, builtIn fs.FS) (all []Shelf) {
	if l.top != "" {
		all = append(all, l.repoShelf(folder))
	}
	dir := filepath.Join(l.userDir, folder)
	return append(all, Shelf{Source: "user", dir: dir, files: os.DirFS(dir)}, Shelf{Source: "built-in", dir: "built-in", files: builtIn})
}

func (l *Loaded) repoShelf(folder string) Shelf {
	return Shelf{Source: "repository", dir: filepath.Join(l.top, ".amux", folder), files: within{l.top, path.Join(".amux", folder)}, state: l.state}
}

// within opens no file outside a checkout, whatever links the repository holds.
type within struct{ top, folder string }

func (w within) Open(name string) (fs.File, error) {
	root, err := os.OpenRoot(w.top)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(path.Join(w.folder, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// Names maps the name of each document with an extension, in lower case, to its file.
func (s Shelf) Names(extension string) (map[string]string, error) {
	entries, err := fs.ReadDir(s.files, ".")
	if missing(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read %s: %w", s.dir, err)
	}
	names := map[string]string{}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(strings.ToLower(entry.Name()), extension); ok && !entry.IsDir() && !strings.HasPrefix(name, ".") {
			names[name] = entry.Name()
		}
	}
	return names, nil
}

// Names lists the documents of all the shelves.
func Names(shelves []Shelf, extension string) ([]string, error) {
	all := map[string]string{}
	for _, shelf := range shelves {
		names, err := shelf.Names(extension)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, names)
	}
	return slices.Sorted(maps.Keys(all)), nil
}

// Read returns a document.
func (s Shelf) Read(file string) (Document, error) {
	d := Document{Path: filepath.Join(s.dir, file)}
	if info, err := fs.Stat(s.files, file); err == nil && !info.Mode().IsRegular() && s.Source != "file" { // a FIFO must not hang amux
		return d, fmt.Errorf("%s is not an ordinary file; remove it", d.Path)
	}
	in, err := s.files.Open(file)
	if err != nil {
		return d, fmt.Errorf("read %s: %w", d.Path, err)
	}
	defer func() { _ = in.Close() }()
	if d, err = ReadDocument(d.Path, in); err == nil && s.state != "" {
		d.Waiting = !d.trusted(s.state)
	}
	return d, err
}

// Under returns the documents below a directory of the shelf, by their path in it.
func (s Shelf) Under(dir string) (map[string]Document, error) {
	all := map[string]Document{}
	return all, fs.WalkDir(s.files, dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		if len(all) == filesLimit {
			return fmt.Errorf("%s holds over %d files; move some out", filepath.Join(s.dir, dir), filesLimit)
		}
		all[file], err = s.Read(file)
		return err
	})
}

// Beside is the shelf that a file named by a person lies on.
func Beside(file string) Shelf {
	return Shelf{Source: "file", dir: filepath.Dir(file), files: os.DirFS(filepath.Dir(file))}
}

// sizeLimit is the largest document, in bytes.
const sizeLimit = 256 << 10

// ReadDocument refuses what is too large, or not text.
func ReadDocument(path string, in io.Reader) (Document, error) {
	content, err := io.ReadAll(io.LimitReader(in, sizeLimit+1))
	switch {
	case err != nil:
		err = fmt.Errorf("read %s: %w", path, err)
	case len(content) > sizeLimit:
		err = fmt.Errorf("%s is over %d KB; shorten it", path, sizeLimit>>10)
	case bytes.IndexByte(content, 0) >= 0:
		err = fmt.Errorf("%s:1: this is not UTF-8 text; save it as UTF-8", path)
	}
	return Document{Path: path, Content: string(content)}, err
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// mark is the file that exists if a person has trusted the document.
func (d Document) mark(state paths.State) string {
	return state.Trust(fmt.Sprintf("%x", sha256.Sum256([]byte(d.Path+"\x00"+d.Content))))
}

func (d Document) trusted(state paths.State) bool {
	_, err := os.Stat(d.mark(state))
	return err == nil
}

// Trust remembers the repository's config file, roles and workflows as they are now, and returns them.
func (l *Loaded) Trust() (trusted []Document, err error) {
	for _, folder := range []string{Roles, Workflows} {
		found, err := l.repoShelf(folder).Under(".")
		if err != nil && !missing(err) {
			return nil, err
		}
		trusted = slices.AppendSeq(trusted, maps.Values(found))
	}
	slices.SortFunc(trusted, func(a, b Document) int { return strings.Compare(a.Path, b.Path) })
	if l.repo != nil {
		trusted = slices.Insert(trusted, 0, l.repo.Document)
	}
	if len(trusted) == 0 {
		return nil, errors.New("this checkout has no .amux/config.toml, roles or workflows, so there is nothing to trust")
	}
	for _, d := range trusted {
		mark := d.mark(l.state)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(mark), 0o700), os.WriteFile(mark, []byte(d.Path+"\n"), 0o600))
	}
	return trusted, err
}
