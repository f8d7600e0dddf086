// Package misstep finds the calls in a conversation that failed because they were made wrongly, and what worked in their place.
//
// It is pure. A check that ran and found a fault is no misstep.
package misstep

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/project"
	"dissonance/telemetry/internal/table"
)

// Kind is what was wrong with a call.
type Kind string

// The kinds of misstep.
const (
	// Path is a file or folder that is not there.
	Path Kind = "path"
	// Subfolder is a path from the project's root, used while the shell stood in a folder below it. Wrong is that folder.
	Subfolder Kind = "subfolder"
	// Quoting is a word that the shell took for a pattern.
	Quoting Kind = "quoting"
	// Option, Task and Program are ones that do not exist, and Endpoint an address that GitHub does not know.
	Option   Kind = "option"
	Task     Kind = "task"
	Program  Kind = "program"
	Endpoint Kind = "endpoint"
	// Setting is a command that works only in another folder or environment.
	Setting Kind = "setting"
)

// reach is how many of an agent's later steps are searched for the one that worked.
const reach = 8

// A Misstep is one wrong call.
type Misstep struct {
	Step conversation.Step
	Kind Kind
	// Wrong is the path or command at fault, and Right the one that then worked, if any did.
	// Both leave out what differs from one call to the next, such as operands.
	Wrong, Right string
}

//go:embed data/complaints.tsv
var complaintsTable string

type complaint struct {
	kind    Kind
	cue     string
	pattern *regexp.Regexp
}

var complaints = sync.OnceValue(func() (all []complaint) {
	for _, row := range table.Rows(complaintsTable) {
		all = append(all, complaint{Kind(row[0]), row[1], regexp.MustCompile(row[2])})
	}
	return all
})

// In gives a conversation's missteps in order.
func In(c conversation.Conversation, states project.States) (found []Misstep) {
	for i, step := range c.Steps {
		if step.Outcome != conversation.Failed {
			continue
		}
		m, later := Misstep{Step: step}, c.Steps[i+1:]
		switch lower := strings.ToLower(step.Failure); {
		case step.Kind == conversation.Command:
			m.ofCommand(lower, later, states.At(step.Time).Paths)
		case step.Kind == conversation.Read && (strings.Contains(lower, "does not exist") || strings.Contains(lower, "file not found") || strings.Contains(lower, "no such file or directory, open")):
			m.ofPath(step.Path, later)
		}
		if m.Wrong != "" {
			found = append(found, m)
		}
	}
	return found
}

func (m *Misstep) ofCommand(lower string, later []conversation.Step, tracked []string) {
	for _, c := range complaints() {
		if !strings.Contains(lower, c.cue) {
			continue
		}
		match := c.pattern.FindStringSubmatch(m.Step.Failure)
		if match == nil {
			continue
		}
		switch word := match[1]; c.kind {
		case Quoting:
			m.Kind, m.Wrong = Quoting, word
		case Path:
			m.ofOperand(word, later, tracked)
		default:
			m.ofCall(c.kind, word, later)
		}
		return
	}
}

func (m *Misstep) ofOperand(operand string, later []conversation.Step, tracked []string) {
	dir := m.Step.Dir
	top, _, _ := strings.Cut(dir, "/")
	_, atRoot := slices.BinarySearch(tracked, path.Clean(operand))
	fromRoot := dir != "" && shell.Inside(dir) && (atRoot || strings.HasPrefix(path.Clean(operand)+"/", top+"/"))
	for _, c := range commandsOf(m.Step) {
		switch {
		case !c.Has(operand):
			continue
		case fromRoot && (c.Dir == dir || c.Is("cd")):
			m.Kind, m.Wrong = Subfolder, dir
		case !c.Is("cd"):
			m.ofPath(shell.Resolve(c.Dir, operand), later)
		}
		return
	}
}

func (m *Misstep) ofPath(missing string, later []conversation.Step) {
	made := slices.ContainsFunc(later, func(step conversation.Step) bool { return step.Kind == conversation.Edit && step.Path == missing })
	if made || missing == "" || missing == "." || !shell.Inside(missing) {
		return
	}
	m.Kind, m.Wrong = Path, missing
	for _, step := range m.successes(later) {
		paths := []string{step.Path}
		for _, c := range commandsOf(step) {
			for _, word := range c.Words[1:] {
				paths = append(paths, shell.Resolve(c.Dir, word))
			}
		}
		if i := slices.IndexFunc(paths, func(other string) bool { return resembles(other, missing) }); i >= 0 {
			m.Right = paths[i]
			return
		}
	}
}

// resembles reports whether a path has the missing one's name in another folder, or starts as it does in the same.
func resembles(other, missing string) bool {
	const alike = 4
	name, wanted := path.Base(other), path.Base(missing)
	if other == missing || other == "" || !shell.Inside(other) {
		return false
	}
	return name == wanted || path.Dir(other) == path.Dir(missing) && strings.HasPrefix(name, wanted[:min(alike, len(wanted))])
}

// successes gives those of the same agent's next steps that went well, up to the person's next message.
func (m *Misstep) successes(later []conversation.Step) (steps []conversation.Step) {
	seen := 0
	for _, step := range later {
		if step.Subagent != m.Step.Subagent {
			continue
		}
		seen++
		if seen > reach || step.Kind == conversation.Typed {
			break
		}
		if step.Outcome == conversation.OK {
			steps = append(steps, step)
		}
	}
	return steps
}

func commandsOf(step conversation.Step) []shell.Command {
	if step.Kind != conversation.Command {
		return nil
	}
	return shell.Parse(step.Text, step.Dir)
}
