package tasks

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"dissonance/telemetry/internal/check/shell"
)

// A Purpose is what a command is for.
type Purpose string

// The purposes.
const (
	Lint   Purpose = "lint"
	Format Purpose = "format"
	Types  Purpose = "types"
	Tests  Purpose = "tests"
	Build  Purpose = "build"
)

//go:embed tools.toml
var toolsFile string

// tools is read on first use. The file explains its fields.
var tools = sync.OnceValue(func() (table toolTable) {
	if err := toml.NewDecoder(strings.NewReader(toolsFile)).DisallowUnknownFields().Decode(&table); err != nil {
		panic(err) // the file is embedded, and the tests read it
	}
	return table
})

type (
	toolTable struct {
		Valued, Cosmetic, Narrowing, Inert, Whole words

		Programs  map[string]program
		Purposes  []purpose  `toml:"purpose"`
		Languages []language `toml:"language"`
	}
	program struct {
		Cosmetic, Narrowing words
		Shallow             bool
	}
	purpose struct {
		Name         Purpose
		Tasks, Tools words
	}
)

// words is a list that the file writes as one string.
type words []string

func (w *words) UnmarshalText(text []byte) error {
	*w = strings.Fields(string(text))
	return nil
}

func (w words) has(word string) bool { return slices.Contains(w, word) }

// Purposes says what a command is for, with all that it includes.
func (s *Set) Purposes(c shell.Command) (all []Purpose) {
	for _, r := range s.expand([]shell.Command{c}) {
		all = append(all, r.purposes()...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (r launch) purposes() []Purpose {
	if r.task != nil {
		return namePurposes(r.task.Name)
	}
	if sortWords(r.Words[0], r.Words[1:]).runsNothing() {
		return nil
	}
	if start := launcher(r.Words[0]); r.Is(start...) && len(r.Words) > len(start) {
		if found := namePurposes(r.Words[len(start)]); found != nil {
			return found
		}
	}
	return toolPurposes(r.Words)
}

// namePurposes goes by a task's whole name, or else by its start: test:unit is for tests.
func namePurposes(name string) []Purpose {
	start := name[:strings.IndexAny(name+":", ":-_")]
	for _, name := range []string{name, start} {
		for _, p := range tools().Purposes {
			if p.Tasks.has(name) {
				return []Purpose{p.Name}
			}
		}
	}
	return nil
}

func toolPurposes(words []string) (found []Purpose) {
	for _, p := range tools().Purposes {
		if p.Tools.has(words[0]) || len(words) > 1 && p.Tools.has(words[0]+":"+words[1]) {
			found = append(found, p.Name)
		}
	}
	return found
}

// Own gives the project's own command for a purpose, as it is run from the root: a task with a usual name,
// or else what CI runs, or else a task that does nothing else, or else the one such task in any folder.
func (s *Set) Own(wanted Purpose) (command string, ok bool) {
	inCI, usual := s.inCI(), s.usual(wanted)
	atRoot := slices.DeleteFunc(slices.Clone(usual), func(t *Task) bool { return t.Dir != "" })
	for _, t := range atRoot {
		// CI only looks at the format, and the usual task mends it.
		if wanted != Format && slices.ContainsFunc(inCI, func(c shell.Command) bool { return s.resolve(c)[0].task == t }) {
			return t.Invocation, true
		}
	}
	if len(atRoot) > 0 {
		return atRoot[0].Invocation, true
	}
	for _, c := range inCI {
		if line, whole := rebuilt(c); whole && c.Decides && slices.Contains(s.Purposes(c), wanted) && s.resolve(c)[0].isFor(wanted) {
			return line, true
		}
	}
	for _, t := range s.tasks {
		if t.Dir == "" && t.Invocation != "" && namePurposes(t.Name) == nil && s.onlyFor(t, wanted) {
			return t.Invocation, true
		}
	}
	if len(usual) > 0 && !slices.ContainsFunc(usual, func(t *Task) bool { return t.Dir != usual[0].Dir }) {
		return usual[0].Invocation, true
	}
	return "", false
}

// onlyFor reports whether each command of a task's own body is a tool for the purpose.
func (s *Set) onlyFor(t *Task, wanted Purpose) bool {
	parts := s.partsOf(t)
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(c shell.Command) bool {
		r := s.resolve(c)[0]
		return r.task != nil || !slices.Contains(r.purposes(), wanted)
	})
}

// isFor reports whether a run is for the purpose itself, or is a task whose name says nothing.
func (r launch) isFor(wanted Purpose) bool {
	own := r.purposes()
	return len(own) == 0 || slices.Contains(own, wanted)
}

// usual lists the tasks that have one of a purpose's names, the most usual first.
func (s *Set) usual(wanted Purpose) (found []*Task) {
	for _, p := range tools().Purposes {
		for _, name := range p.Tasks {
			for _, t := range s.tasks {
				if p.Name == wanted && t.Name == name && t.Invocation != "" && !strings.Contains(strings.Join(t.Body, " "), "no test specified") {
					found = append(found, t)
				}
			}
		}
	}
	return found
}

// rebuilt gives a command of CI as one to run from the root, if it has no part that only CI could fill in.
func rebuilt(c shell.Command) (string, bool) {
	line, whole := shell.Join(slices.Concat(slices.Concat(c.Via...), c.Words)...)
	if c.Dir == "" {
		return line, whole
	}
	enter, entered := shell.Join("cd", c.Dir)
	return enter + " && " + line, whole && entered && shell.Inside(c.Dir)
}
