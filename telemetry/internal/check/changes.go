package check

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"dissonance/telemetry/internal/project"
	"dissonance/telemetry/internal/redact"
)

// A finding is what a check makes of a set of changes. Why is empty if it lets them pass.
type finding struct {
	relevant   bool
	why, quote string
}

// judge returns the function that holds changes to a check which git alone can judge.
func (c Check) judge() func([]project.Change) finding {
	switch c.Kind {
	case NeverEdit:
		return c.judgeEdits
	case NeverWrite:
		pattern := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(c.Pattern) })
		unless := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(c.Unless) })
		return func(changes []project.Change) finding {
			return c.judgeLines(changes, func(line string) bool {
				return pattern().MatchString(line) && (c.Unless == "" || !unless().MatchString(line))
			})
		}
	case ChangeTogether:
		return c.judgeCompanions
	case MaxFiles:
		return c.judgeSize
	}
	return func([]project.Change) finding { return finding{} }
}

// concerns reports whether a change is to one of the check's files.
func (c Check) concerns(change project.Change) bool {
	return (c.Only == "" || change.Created == (c.Only == OnlyNew)) && c.Covers(change.Path)
}

func (c Check) concerned(changes []project.Change) (paths []string) {
	for _, change := range changes {
		if c.concerns(change) {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

// some names the first of several files.
func some(paths []string) string {
	if len(paths) == 1 {
		return code(paths[0])
	}
	return fmt.Sprintf("%s and %d more", code(paths[0]), len(paths)-1)
}

func (c Check) judgeEdits(changes []project.Change) finding {
	if paths := c.concerned(changes); paths != nil {
		return finding{relevant: true, why: "it changes " + some(paths)}
	}
	return finding{relevant: len(changes) > 0}
}

// judgeLines lets a line pass that was only moved or indented.
func (c Check) judgeLines(changes []project.Change, banned func(string) bool) (f finding) {
	var moved map[string]int
	for _, change := range changes {
		if len(change.Added) == 0 || change.Path == FileName || !c.concerns(change) {
			continue
		}
		f.relevant = true
		for _, line := range change.Added {
			if !banned(line) {
				continue
			}
			if moved == nil {
				moved = c.removed(changes)
			}
			moved[strings.TrimSpace(line)]--
			if moved[strings.TrimSpace(line)] < 0 {
				line = redact.Text(line) // the pattern may be that of a secret
				return finding{true, fmt.Sprintf("it adds %s to %s", code(opening(line)), code(change.Path)), opening(line)}
			}
		}
	}
	return f
}

func (c Check) removed(changes []project.Change) map[string]int {
	lines := map[string]int{}
	for _, change := range changes {
		if c.Covers(change.Path) {
			for _, line := range change.Removed {
				lines[strings.TrimSpace(line)]++
			}
		}
	}
	return lines
}

// judgeCompanions asks no companion for a file that is deleted, or that is one itself.
func (c Check) judgeCompanions(changes []project.Change) (f finding) {
	folder := func(file string) string {
		if c.SameFolder {
			return path.Dir(file)
		}
		return ""
	}
	accompanied := map[string]bool{}
	for _, change := range changes {
		if fitsAny(c.With, change.Path) {
			accompanied[folder(change.Path)] = true
		}
	}
	var alone []string
	for _, change := range changes {
		if !change.Deleted && c.concerns(change) && !fitsAny(c.With, change.Path) {
			f.relevant = true
			if !accompanied[folder(change.Path)] {
				alone = append(alone, change.Path)
			}
		}
	}
	if alone != nil {
		f.why = "it changes " + some(alone) + " without " + list(c.With, "or")
		if c.SameFolder {
			f.why += " in the same folder"
		}
	}
	return f
}

func (c Check) judgeSize(changes []project.Change) finding {
	paths, n := map[string]bool{}, 0
	for _, change := range changes {
		if c.concerns(change) {
			paths[change.Path] = true
		} else if change.Path == "" && len(c.Paths) == 0 { // past the end of a large commit's list
			n++
		}
	}
	for _, change := range changes {
		delete(paths, change.From) // a file that is moved is one file
	}
	n += len(paths)
	if n > c.Max {
		return finding{relevant: true, why: fmt.Sprintf("the %s changes %s, and the most is %d", cmp.Or(c.Per, PerCommit), files(n), c.Max)}
	}
	return finding{relevant: n > 0}
}

// inCommits judges each commit whose changes are known. A branch is judged at each of its commits, by all so far.
func (e *Evaluator) inCommits(c Check) (found []Occasion) {
	judge, branches := c.judge(), map[string][]project.Change{}
	commits := e.history.Commits
	if c.Per == PerBranch {
		commits = slices.SortedStableFunc(slices.Values(commits), func(a, b Commit) int { return a.Time.Compare(b.Time) })
	}
	for _, commit := range commits {
		changes := commit.Changes
		if c.Per == PerBranch && commit.Branch != "" {
			changes = append(branches[commit.Branch], changes...)
			branches[commit.Branch] = changes
		}
		if f := judge(changes); f.relevant {
			found = append(found, Occasion{Time: commit.Time, Commit: commit.Commit, Quote: cmp.Or(f.quote, opening(commit.Subject)), Stopped: f.why != "", Why: f.why})
		}
	}
	return found
}

// neverEdit judges commits, and the agents' edits that no commit took in within a day: those to a file that git ignores, or that were undone.
// By hand, it judges every edit and no commit.
func (e *Evaluator) neverEdit(c Check) (found []Occasion) {
	if !c.ByHand {
		found = e.inCommits(c)
	}
	return append(found, e.inConversations(func(acts []act) (edits []Occasion) {
		for _, a := range acts {
			if a.away || a.end == failed || a.end == skipped || c.ByHand && !a.byHand() {
				continue
			}
			var changes []project.Change
			for _, file := range a.Writes {
				if inProject(file) && (c.ByHand || c.Covers(file) && e.commitOf(file, a.step.Time, a.step.Time.Add(24*time.Hour)) == "") {
					changes = append(changes, project.Change{Path: file, Created: !e.tracked(file, a.step.Time)})
				}
			}
			if f := c.judgeEdits(changes); f.relevant && (c.ByHand || f.why != "") {
				o := a.occasion()
				o.Stopped, o.Why = f.why != "", f.why
				edits = append(edits, o)
			}
		}
		return edits
	})...)
}

// byHand reports whether the agent chose the text. A program whose output is redirected may be the file's generator.
func (a act) byHand() bool {
	return a.isEdit() || slices.Contains([]string{"sed", "gsed", "perl", "cat", "echo", "printf"}, a.Words[0])
}

// commitOf gives a commit that changed a file in a period, if there is one.
func (e *Evaluator) commitOf(file string, since, until time.Time) string {
	for _, commit := range e.history.Commits {
		if within(commit.Time, since, until) && slices.ContainsFunc(commit.Changes, func(change project.Change) bool { return change.Path == file }) {
			return commit.Commit
		}
	}
	return ""
}
