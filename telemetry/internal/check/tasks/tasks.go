// Package tasks reads what a project's task runners and CI files say: which tasks there are, what each
// includes, and which command is the project's own for a purpose. It is pure.
package tasks

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"dissonance/telemetry/internal/check/shell"
)

// A Task is one named entry of a task runner's file.
type Task struct {
	// Runner is the program that runs it, and File where it is defined.
	Runner, Name, File string
	// Dir is the folder that it is run from, and Invocation the command that runs it from the project's root.
	// That is empty if it cannot be written whole.
	Dir, Invocation string
	// Needs names the tasks that run with it, and Body is its own shell.
	Needs, Body []string

	// workdir is where the body runs, from Dir. Names has its aliases, and pack names its package.
	workdir, pack string
	names         []string
	// first marks the task that runs when none is named.
	first bool
}

// A Set is a project's tasks at one time. It is not safe for use by several goroutines.
type Set struct {
	files map[string]string
	tasks []*Task
	// parts has what each task runs, once that has been asked.
	parts map[*Task][]shell.Command
}

// Read takes a state's files, by path, and passes over those that it cannot read.
// The paths of the state's other files tell which package manager is in use.
func Read(files map[string]string, paths ...string) *Set {
	s := &Set{files: files, parts: map[*Task][]shell.Command{}}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		read, dir := readerOf(file)
		if read == nil {
			continue
		}
		found := read(file, plain(files[file]))
		slices.SortStableFunc(found, func(a, b Task) int { return cmp.Compare(a.Name, b.Name) })
		for _, t := range found {
			t.File, t.Dir = file, dir
			if t.Runner == "npm" {
				t.Runner = packageManager(dir, files, paths)
			}
			t.Invocation = invocation(t)
			s.tasks = append(s.tasks, &t)
		}
	}
	return s
}

// IsFile reports whether a path is that of a task runner's file.
func IsFile(file string) bool {
	read, _ := readerOf(file)
	return read != nil
}

// Reads reports whether the set was read from the same texts.
func (s *Set) Reads(files map[string]string) bool { return maps.Equal(s.files, files) }

func plain(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}

func parent(file string) string { return shell.Resolve(path.Dir(file), ".") }

func invocation(t Task) string {
	command, ok := shell.Join(append(launcher(t.Runner), t.Name)...)
	enter, entered := shell.Join("cd", t.Dir)
	switch {
	case !ok || strings.HasPrefix(t.Name, "-") || t.Dir != "" && (!entered || t.Dir[0] == '-'):
		return ""
	case t.Dir != "":
		return enter + " && " + command
	}
	return command
}

// launcher is the words ahead of a task's name, as package shell spells them.
func launcher(runner string) []string {
	switch runner {
	case "make", "just", "task", "poe":
		return []string{runner}
	case "deno":
		return []string{runner, "task"}
	}
	return []string{runner, "run"}
}

// family is the same for the runners that read the same file.
func family(runner string) string {
	if slices.Contains([]string{"pnpm", "yarn", "bun"}, runner) {
		return "npm"
	}
	return runner
}

// All lists the tasks by file and name.
func (s *Set) All() []Task {
	all := make([]Task, len(s.tasks))
	for i, t := range s.tasks {
		all[i] = *t
	}
	return all
}

// Find gives the task that a command runs, or the first of several.
func (s *Set) Find(c shell.Command) (Task, bool) {
	if launches := s.resolve(c); launches[0].task != nil {
		return *launches[0].task, true
	}
	return Task{}, false
}

// named finds a task from a folder. Every runner but make also looks in the folders above.
func (s *Set) named(runner, dir, name string) *Task {
	for ; shell.Inside(dir); dir = parent(dir) {
		for _, t := range s.tasks {
			if t.Dir == dir && family(t.Runner) == family(runner) && (t.Name == name || slices.Contains(t.names, name) || name == "" && t.first) {
				return t
			}
		}
		if _, own := s.files[path.Join(dir, "package.json")]; dir == "" || runner == "make" || own && family(runner) == "npm" {
			break
		}
	}
	return nil
}

// partsOf gives the commands that a task runs, with those that start the tasks that it needs.
func (s *Set) partsOf(t *Task) []shell.Command {
	parts, known := s.parts[t]
	if known {
		return parts
	}
	for _, need := range t.Needs {
		for _, name := range s.matching(t.Runner, t.Dir, need) {
			if name != t.Name && (t.Runner != "make" || s.named(t.Runner, t.Dir, name) != nil) { // make also needs plain files
				parts = append(parts, shell.Command{Words: append(launcher(t.Runner), name), Dir: t.Dir})
			}
		}
	}
	for _, script := range t.Body {
		parts = append(parts, slices.DeleteFunc(shell.Parse(script, shell.Resolve(t.Dir, t.workdir)), shell.Command.Idle)...)
	}
	s.parts[t] = parts
	return parts
}

// matching gives the names that fit one with a star in it, as in lint:*.
func (s *Set) matching(runner, dir, pattern string) (names []string) {
	if !strings.Contains(pattern, "*") {
		return []string{pattern}
	}
	for _, t := range s.tasks {
		if fits, _ := path.Match(pattern, t.Name); fits && t.Dir == dir && family(t.Runner) == family(runner) {
			names = append(names, t.Name)
		}
	}
	return names
}
