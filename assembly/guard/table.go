package guard

import (
	"bytes"
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

var (
	//go:embed rules.toml
	rulesFile []byte
	//go:embed programs.toml
	programsFile []byte
)

// table and programs are read on first use: every command of the binary would otherwise pay for them.
var (
	table    = sync.OnceValue(func() ruleTable { return decode[ruleTable](rulesFile) })
	programs = sync.OnceValue(func() programTable { return decode[programTable](programsFile) })
)

func decode[T any](file []byte) (value T) {
	if err := toml.NewDecoder(bytes.NewReader(file)).DisallowUnknownFields().Decode(&value); err != nil {
		panic(err) // the files are embedded, and the tests read them
	}
	return value
}

// The two files explain their fields.
type (
	ruleTable struct {
		Places map[string]words
		Rules  []rule `toml:"rule"`
	}
	rule struct {
		Name, Reason string
		Critical     bool
		When         []match
	}
	programTable struct {
		Shells, Interpreters, Downloaders, Filters, Lookers, Searchers, Prose words
		WriteAll, WriteLast, WriteInPlace, TextOptions, Broad                 words
		Senders, Archivers, Consoles, Packaged, Settings                      words

		Valued   map[string]words
		Wrappers map[string]wrapper
	}
	wrapper struct {
		Valued, Inert            words
		Skip                     int
		Joins, Distant, Packaged bool
	}
)

// words is a list that the files write as one string.
type words []string

func (w *words) UnmarshalText(text []byte) error {
	*w = strings.Fields(string(text))
	return nil
}

func (w words) has(word string) bool { return slices.Contains(w, word) }

func (w words) hasAny(given []string) bool { return slices.ContainsFunc(given, w.has) }

// A pattern is a regular expression that is compiled only if a command comes that needs it.
type pattern struct{ compiled func() *regexp.Regexp }

func lazy(expression string) pattern {
	return pattern{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })}
}

func (p *pattern) UnmarshalText(text []byte) error {
	*p = lazy("(?is)^(?:" + string(text) + ")$")
	return nil
}

func (p pattern) matchesAny(texts []string) bool {
	return slices.ContainsFunc(texts, p.compiled().MatchString)
}
