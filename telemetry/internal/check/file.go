package check

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// FileName is the file at a project's root that holds its checks.
const FileName = ".dissonance.toml"

// The limits on that file.
const (
	LongestFile = 256 << 10
	mostChecks  = 200
	// The decoder goes through the lines again for each key that it does not know.
	mostKeys, mostLines = 20 * mostChecks, 50 * mostChecks
)

const bom = "\ufeff"

type file struct {
	Checks []Check `toml:"check"`
}

// Parse reads a file of [[check]] tables strictly. A check with no id is given its fingerprint.
func Parse(text []byte) ([]Check, error) { return parse(text, Check.Validate) }

// ParseAgain is Parse for a text that Parse has accepted before: it does not validate the checks again.
func ParseAgain(text []byte) ([]Check, error) { return parse(text, func(Check) error { return nil }) }

func parse(text []byte, validate func(Check) error) ([]Check, error) {
	if len(text) > LongestFile {
		return nil, fmt.Errorf("it is over %d KiB long; keep only checks in it", LongestFile>>10)
	}
	if bytes.Count(text, []byte("\n")) > mostLines || countKeys(bytes.TrimPrefix(text, []byte(bom))) > mostKeys {
		return nil, fmt.Errorf("it has over %d keys or %d lines; keep only checks in it, and at most %d", mostKeys, mostLines, mostChecks)
	}
	var f file
	if err := toml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte(bom)))).DisallowUnknownFields().Decode(&f); err != nil {
		return nil, explain(err)
	}
	if len(f.Checks) > mostChecks {
		return nil, fmt.Errorf("it has %d checks; the limit is %d", len(f.Checks), mostChecks)
	}
	for i, c := range f.Checks {
		if err := validate(c); err != nil {
			return nil, fmt.Errorf("check %d: %s", i+1, strings.ReplaceAll(err.Error(), "\n", ". Also, "))
		}
		f.Checks[i] = c.WithID()
		if first := index(f.Checks, f.Checks[i].ID); first < i {
			return nil, fmt.Errorf("checks %d and %d are both %s; remove one, or give it another id", first+1, i+1, f.Checks[i].ID)
		}
	}
	return f.Checks, nil
}

// countKeys counts tables and keys, as far as the text parses.
func countKeys(text []byte) (keys int) {
	var count func(node *unstable.Node)
	count = func(node *unstable.Node) {
		if node.Kind == unstable.KeyValue || node.Kind == unstable.Table || node.Kind == unstable.ArrayTable {
			keys++
		}
		for inner := node.Children(); inner.Next(); {
			count(inner.Node())
		}
	}
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		count(parser.Expression())
	}
	return keys
}

func index(checks []Check, id string) int {
	return slices.IndexFunc(checks, func(c Check) bool { return c.ID == id })
}

func explain(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: %.64q is unknown. Each check is a [[check]] table with id, kind, mode, rule, and some of "+
			"commands, before, branch, instead, paths, except, only, by_hand, pattern, unless, with, same_folder, max and per",
			line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		if strings.Contains(err.Error(), "[]string") {
			return fmt.Errorf(`line %d: give a list, as in ["one", "two"]`, line)
		}
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return err
}

// Add returns the file with the checks at its end, and all else as it was. One that it holds already is passed over.
func Add(text []byte, checks ...Check) ([]byte, error) {
	held, err := Parse(text)
	if err != nil {
		return nil, err
	}
	for _, c := range checks {
		if err := c.Validate(); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(held, func(other Check) bool { return other.Fingerprint() == c.Fingerprint() }) {
			continue
		}
		table, err := toml.Marshal(file{[]Check{c.WithID()}})
		if err != nil {
			return nil, err
		}
		text, held = appendTable(text, table), append(held, c)
	}
	_, err = Parse(text)
	return text, err
}

// appendTable leaves a blank line, and ends lines as the file does.
func appendTable(text, table []byte) []byte {
	if len(bytes.TrimPrefix(text, []byte(bom))) > 0 {
		table = append([]byte("\n"), table...)
		if !bytes.HasSuffix(text, []byte("\n")) {
			table = append([]byte("\n"), table...)
		}
	}
	if bytes.Contains(text, []byte("\r\n")) {
		table = bytes.ReplaceAll(table, []byte("\n"), []byte("\r\n"))
	}
	return slices.Concat(text, table)
}

// Remove returns the file without one check's lines. Comments on lines of their own stay.
func Remove(text []byte, id string) ([]byte, error) {
	held, err := Parse(text)
	if err != nil {
		return nil, err
	}
	at := index(held, id)
	if at < 0 {
		return nil, fmt.Errorf("it has no check %q", id)
	}
	body := bytes.TrimPrefix(text, []byte(bom))
	left := slices.Concat(text[:len(text)-len(body)], withoutTable(body, at))
	if kept, err := Parse(left); err != nil || !slices.EqualFunc(kept, slices.Delete(held, at, at+1), func(a, b Check) bool { return reflect.DeepEqual(a, b) }) {
		return nil, fmt.Errorf("%s is not a [[check]] table of its own; remove it by hand", id)
	}
	return left, nil
}

// withoutTable drops the lines of the nth table, and a blank line before them.
func withoutTable(text []byte, nth int) (left []byte) {
	var parser unstable.Parser
	table, copied := -1, 0
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		span := node.Raw
		if node.Kind == unstable.ArrayTable {
			table, span = table+1, node.Child().Raw
		}
		if table != nth {
			continue
		}
		left = append(left, text[copied:max(copied, bytes.LastIndexByte(text[:span.Offset], '\n')+1)]...)
		if node.Kind == unstable.ArrayTable && (bytes.HasSuffix(left, []byte("\n\n")) || bytes.HasSuffix(left, []byte("\n\r\n"))) {
			left = bytes.TrimSuffix(left[:len(left)-1], []byte("\r"))
		}
		_, rest, _ := bytes.Cut(text[span.Offset+span.Length:], []byte("\n"))
		copied = len(text) - len(rest)
	}
	return append(left, text[copied:]...)
}
