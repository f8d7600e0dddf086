package configs

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A file knows where each key of a settings file is.
type file struct {
	path   string
	lines  []string
	places []place // in the file's order
	// excess says why only the first places were taken.
	excess error
}

type place struct {
	key  string // dotted
	line int
	// bare is the value, if it is a number, true or false, without quotes.
	bare string
	// entry tells apart the tables of a list, in each of which a key may come again. It is -1 for a heading.
	entry int
}

// index finds the tables and keys of text, as far as it parses.
func index(path string, text []byte) *file {
	f := &file{path: path, lines: strings.Split(string(text), "\n")}
	if len(f.lines) > mostLines { // the decoder goes through them again for each key that it does not know
		f.excess = f.at(0, fmt.Sprintf("settings may have %d lines; name another file with --config", mostLines))
	}
	var parser unstable.Parser
	var table []string
	entries, listed := 0, false
	for parser.Reset(text); f.excess == nil && parser.NextExpression(); {
		expression, line, bare, entry := parser.Expression(), 0, "", -1
		var key []string
		for parts := expression.Key(); parts.Next(); {
			key = append(key, string(parts.Node().Data))
			if line == 0 {
				line = parser.Shape(parts.Node().Raw).Start.Line
			}
		}
		if expression.Kind == unstable.KeyValue {
			key, entry = slices.Concat(table, key), 0
			if listed {
				entry = entries
			}
			bare = bareText(expression.Value())
		} else {
			table, listed, entries = key, expression.Kind == unstable.ArrayTable, entries+1
		}
		f.add(place{strings.Join(key, "."), line, bare, entry})
		if expression.Kind == unstable.KeyValue {
			f.indexInline(f.places[len(f.places)-1], expression.Value())
		}
	}
	return f
}

func (f *file) add(p place) {
	f.places = append(f.places, p)
	if len(f.places) > mostKeys || len(p.key) > longestKey {
		f.excess = f.at(p.line, fmt.Sprintf("settings may have %d keys, of %d bytes each; name another file with --config", mostKeys, longestKey))
	}
}

// indexInline adds the keys of a table that is written in braces.
func (f *file) indexInline(table place, value *unstable.Node) {
	if value.Kind != unstable.InlineTable {
		return
	}
	for pairs := value.Children(); f.excess == nil && pairs.Next(); {
		if pair, p := pairs.Node(), table; pair.Kind == unstable.KeyValue {
			for parts := pair.Key(); len(p.key) <= longestKey && parts.Next(); {
				p.key += "." + string(parts.Node().Data)
			}
			p.bare = bareText(pair.Value())
			f.add(p)
			f.indexInline(p, pair.Value())
		}
	}
}

func bareText(value *unstable.Node) string {
	if slices.Contains([]unstable.Kind{unstable.Integer, unstable.Float, unstable.Bool}, value.Kind) {
		return string(value.Data)
	}
	return ""
}

// checkUnits refuses a bare number for a time or a size. The decoder would take `window = 7` as nanoseconds.
func (f *file) checkUnits() error {
	types := keyTypes()
	for _, p := range f.places {
		if t, known := types[strings.ToLower(p.key)]; known && p.bare != "" {
			if value, ok := reflect.New(t).Interface().(encoding.TextUnmarshaler); ok {
				if err := value.UnmarshalText([]byte(p.bare)); err != nil {
					return f.at(p.line, p.key+": "+err.Error()+", in quotes")
				}
			}
		}
	}
	return nil
}

// checkCase refuses a key that is set twice in different letter case. Only one of the two would count.
func (f *file) checkCase() error {
	for i, p := range f.places {
		for _, earlier := range f.places[:i] {
			if p.entry >= 0 && p.entry == earlier.entry && p.key != earlier.key && strings.EqualFold(p.key, earlier.key) {
				return f.at(p.line, fmt.Sprintf("%s was set on line %d already, as %s; keep one of the two", p.key, earlier.line, earlier.key))
			}
		}
	}
	return nil
}

// explain rewrites the errors of decoding and validation, one to a line.
func (f *file) explain(err error) error {
	var all []error
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, unknown := range strict.Errors {
			line, _ := unknown.Position()
			all = append(all, f.at(line, unknownKey(unknown.Key())))
		}
		return errors.Join(all...)
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			all = append(all, f.explain(one))
		}
		return errors.Join(all...)
	}
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := decode.Position()
		return f.at(line, f.misread(line, strings.TrimPrefix(decode.Error(), "toml: ")))
	}
	if wrong, ok := errors.AsType[*keyError](err); ok {
		return f.at(f.lineOf(wrong.key), wrong.Error())
	}
	return f.at(0, err.Error())
}

func (f *file) at(line int, problem string) error { return errors.New(f.where(line) + problem) }

func (f *file) where(line int) string {
	if line == 0 {
		return f.path + ": "
	}
	return fmt.Sprintf("%s:%d: ", f.path, line)
}

// lineOf finds a key, or else the nearest table or inline table around it.
func (f *file) lineOf(key string) int {
	if i := slices.IndexFunc(f.places, func(p place) bool { return strings.EqualFold(p.key, key) }); i >= 0 {
		return f.places[i].line
	}
	if dot := strings.LastIndexByte(key, '.'); dot > 0 {
		return f.lineOf(key[:dot])
	}
	return 0
}

// misread explains a line that is not TOML, or whose value is of the wrong type.
func (f *file) misread(line int, problem string) string {
	text := strings.TrimSpace(f.lines[min(max(line, 1), len(f.lines))-1])
	mistyped := strings.HasPrefix(problem, "cannot ") // the decoder would name Go types
	for _, p := range slices.Backward(f.places) {
		if kind := kindOf(p.key); kind != "" && mistyped && p.line <= line { // a list may run over several lines
			return p.key + " must be " + kind
		} else if p.line == line {
			return p.key + ": " + problem
		} else if p.line < line {
			break
		}
	}
	name, _, _ := strings.Cut(text, "=")
	key := f.tableAt(line) + strings.TrimSpace(name)
	problem = fmt.Sprintf("cannot read `%.80s`: %s", text, problem)
	switch {
	case strings.ContainsAny(text, "“”‘’"):
		return problem + `; use straight quotes (")`
	case strings.Contains(text, `\`):
		return problem + "; put text with backslashes in single quotes"
	case kindOf(key) != "" && !strings.ContainsAny(text, `"'`):
		return problem + "; " + key + " must be " + kindOf(key)
	case strings.Contains(text, "=") && !strings.ContainsAny(text, `"'`):
		return problem + "; put text in quotes"
	case strings.Contains(strings.Split(text, "=")[0], ":"):
		return problem + `; write key = "value", and put a key with a colon in quotes`
	}
	return problem
}

// tableAt is the heading that a line stands under, with a dot after it. It is empty above the first.
func (f *file) tableAt(line int) (table string) {
	for _, p := range f.places {
		if p.entry < 0 && p.line < line {
			table = p.key + "."
		}
	}
	return table
}
