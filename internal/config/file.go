package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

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
		return nil, fmt.Errorf("%s:%d: %s; `amux config --help` shows the form of each key", path, line, explain(bad))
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

// explain leaves out the Go types that the decoder names.
func explain(bad *toml.DecodeError) string {
	message := strings.TrimPrefix(bad.Error(), "toml: ")
	if given, _, mismatch := strings.Cut(message, " into "); mismatch && strings.HasPrefix(given, "cannot decode TOML ") {
		return "a value of type " + strings.TrimPrefix(given, "cannot decode TOML ") + " does not fit here"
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
