package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// sizeLimit is the largest config file, in bytes.
const sizeLimit = 256 << 10

// file is one parsed config file.
type file struct {
	path    string
	content []byte
	values  Config
	lines   map[string]int // by lower-case key
}

// readFile returns nil if there is no such file.
func readFile(path string) (*file, error) {
	in, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not hang amux
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer in.Close()
	content, err := io.ReadAll(io.LimitReader(in, sizeLimit+1))
	if err != nil {
		return nil, err
	}
	return parse(path, content)
}

func parse(path string, content []byte) (*file, error) {
	if len(content) > sizeLimit {
		return nil, fmt.Errorf("%s: a config file may be at most %d KB", path, sizeLimit>>10)
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return nil, fmt.Errorf("%s:1: this is not UTF-8 text; save it as UTF-8", path)
	}
	f := &file{path: path, content: content, lines: map[string]int{}}
	source := bytes.TrimPrefix(content, []byte("\uFEFF"))
	err := toml.NewDecoder(bytes.NewReader(source)).DisallowUnknownFields().Decode(&f.values)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return nil, fmt.Errorf("%s:%d: unknown key %q; `amux config --help` lists the keys", path, line, key(unknown.Errors[0].Key()))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return nil, fmt.Errorf("%s:%d: %s; `amux config --help` shows the form of each key", path, line, explain(bad, source))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	var p unstable.Parser
	var table key
	for p.Reset(source); p.NextExpression(); {
		if node := p.Expression(); node.Kind == unstable.KeyValue {
			f.note(&p, table, node)
		} else {
			table = f.note(&p, nil, node)
		}
	}
	return f, nil
}

// explain puts the decoder's complaint in a user's terms: it names Go types, and bytes for characters.
func explain(bad *toml.DecodeError, source []byte) string {
	line, column := bad.Position()
	if lines := bytes.Split(source, []byte("\n")); line >= 1 && line <= len(lines) && column >= 1 && column <= len(lines[line-1]) {
		if r, _ := utf8.DecodeRune(lines[line-1][column-1:]); r >= utf8.RuneSelf && r != utf8.RuneError {
			return fmt.Sprintf("%#U cannot stand here; use plain spaces and straight quotes", r)
		}
	}
	message := strings.TrimPrefix(bad.Error(), "toml: ")
	if given, wanted, mismatch := strings.Cut(message, " into "); mismatch && strings.HasPrefix(given, "cannot decode TOML ") {
		kinds := map[string]string{"int": "a whole number", "bool": "true or false", "string": "text in quotes", "[]string": `a list, as in ["a", "b"]`}
		return fmt.Sprintf("a value of type %s does not fit here, where it takes %s",
			strings.TrimPrefix(given, "cannot decode TOML "), cmp.Or(kinds[wanted[strings.LastIndexByte(wanted, ' ')+1:]], "a table"))
	}
	return message
}

// note records the line of each key in a node, and returns the node's whole key.
func (f *file) note(p *unstable.Parser, under key, node *unstable.Node) key {
	k := slices.Clone(under)
	for parts := node.Key(); parts.Next(); {
		k = append(k, strings.ToLower(string(parts.Node().Data)))
		if f.lines[k.String()] == 0 {
			f.lines[k.String()] = p.Shape(parts.Node().Raw).Start.Line
		}
	}
	if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.InlineTable {
		for children := node.Value().Children(); children.Next(); {
			if children.Node().Kind == unstable.KeyValue {
				f.note(p, k, children.Node())
			}
		}
	}
	return k
}
