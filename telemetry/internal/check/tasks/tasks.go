// Package tasks reads what a project's task runners and CI files say: which tasks there are, what each
// includes, and which command is the project's own for a purpose. It is pure.
package tasks

import "dissonance/telemetry/internal/check/shell"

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

// A Task is one named entry of a task runner's file.
type Task struct {
	// Runner is the program that runs it, and File where it is defined.
	Runner, Name, File string
	// Dir is the folder that it is run from, and Invocation the command that runs it from the project's root.
	Dir, Invocation string
	// Needs names the tasks that run before it, and Body is its own shell.
	Needs, Body []string
}

// A Set is a project's tasks at one time. It is not safe for use by several goroutines.
type Set struct{ tasks []Task }

// Read takes a state's files, by path. It passes over those that it cannot read.
func Read(map[string]string) *Set { return &Set{} }

// All lists the tasks by file and name.
func (s *Set) All() []Task { return s.tasks }

// Find gives the task that a command runs.
func (s *Set) Find(shell.Command) (Task, bool) { return Task{}, false }

// Own gives the project's own command for a purpose, as it is run from the root.
func (s *Set) Own(Purpose) (command string, ok bool) { return "", false }

// Purposes says what a command is for, with all that it includes.
func (s *Set) Purposes(shell.Command) []Purpose { return nil }

// Covers reports whether the commands that ran did all that the wanted line does.
func (s *Set) Covers(ran []shell.Command, wanted string) bool { return false }
