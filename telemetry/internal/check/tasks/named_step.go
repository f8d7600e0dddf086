package tasks

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"dissonance/telemetry/internal/check/shell"
)

// A NamedStep is a step of a GitHub workflow.
type NamedStep struct {
	// Workflow is the name that its runs go by.
	Workflow string
	// Line runs all of its script from the project's root. It is empty if the step is an action, or rests on what only CI has.
	Line string
}

// StepsNamed finds the steps that GitHub would report under a job's name and a step's.
func (s *Set) StepsNamed(job, step string) (found []NamedStep) {
	for _, file := range slices.Sorted(maps.Keys(s.files)) {
		if path.Dir(file) != ".github/workflows" {
			continue
		}
		workflow := fromYAML(s.files[file])
		jobs := table(workflow["jobs"])
		for _, id := range slices.Sorted(maps.Keys(jobs)) {
			if !isJob(firstText(field(jobs[id], "name"), id), job) {
				continue
			}
			for _, one := range items(field(jobs[id], "steps")) {
				if fitsName(stepName(one), step) {
					found = append(found, NamedStep{firstText(workflow["name"], file), localLine(workflow, jobs[id], one)})
				}
			}
		}
	}
	return found
}

// WithoutMatrix is a job's name less the values in brackets that tell the jobs of a matrix apart.
func WithoutMatrix(job string) string {
	parts := strings.Split(job, " / ")
	for i, part := range parts {
		parts[i], _, _ = strings.Cut(part, " (")
	}
	return strings.Join(parts, " / ")
}

// isJob allows for a matrix, and for the caller's name that comes before the job of a called workflow.
func isJob(written, reported string) bool {
	parts := strings.Split(reported, " / ")
	return slices.ContainsFunc([]string{reported, parts[len(parts)-1]}, func(name string) bool {
		return fitsName(written, name) || fitsName(written, WithoutMatrix(name))
	})
}

// stepName is a step's own name, or else the one that GitHub gives it.
func stepName(step any) string {
	first, _, _ := strings.Cut(strings.TrimSpace(firstText(field(step, "run"), field(step, "uses"))), "\n")
	return firstText(field(step, "name"), "Run "+first)
}

// fitsName lets the part of a written name from its first expression to its last stand for any text.
func fitsName(written, reported string) bool {
	written = strings.Join(strings.Fields(written), " ")
	start, rest, templated := strings.Cut(written, "${{")
	if end := strings.LastIndex(rest, "}}"); templated && end >= 0 {
		return strings.HasPrefix(reported, start) && strings.HasSuffix(reported[len(start):], rest[end+len("}}"):])
	}
	return written == reported
}

// localLine is empty for a step with variables of its own, and in a job with secrets, services or an environment to deploy to.
func localLine(workflow, job, step any) string {
	setting := func(name string) string {
		return firstText(field(step, name), field(job, "defaults", "run", name), field(workflow, "defaults", "run", name))
	}
	if field(step, "env") != nil || field(job, "services") != nil || field(job, "environment") != nil ||
		strings.Contains(fmt.Sprint(field(workflow, "env"), field(job, "env")), "secrets.") ||
		!slices.Contains([]string{"bash", "sh"}, cmp.Or(setting("shell"), "bash")) {
		return ""
	}
	line, dir := oneLine(firstText(field(step, "run"))), path.Clean(setting("working-directory"))
	if line == "" || dir == "." {
		return line
	}
	if enter, whole := shell.Join("cd", dir); whole && shell.Inside(dir) && !strings.Contains(dir, "$") {
		return enter + " && " + line
	}
	return ""
}

// oneLine joins a script that is a plain list of commands, and gives nothing for any other.
func oneLine(script string) string {
	var commands []string
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(script)) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0][0] == '#':
		case strings.ContainsAny(strings.ReplaceAll(line, "&&", ""), "$`|&;<>()#") || syntax.IsKeyword(words[0]):
			return ""
		case words[0] != "set" && words[0] != "echo" || strings.Contains(line, "&&"):
			commands = append(commands, strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(line), "&&")))
		}
	}
	return strings.Join(commands, " && ")
}
