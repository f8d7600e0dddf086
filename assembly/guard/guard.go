// Package guard holds what an agent is about to do to a table of rules.
//
// It is pure: it reads shell as text, runs nothing and opens no file. What it cannot
// read, it denies. It prevents accidents and is not a sandbox: a script on disk, or a
// program that is named at run time, is beyond its sight.
package guard

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Policy is where an agent stands, and what its owner allows. Paths are absolute.
type Policy struct {
	// Dir is the working directory, and Repository the root of the checkout around it, if there is one.
	Dir, Repository, Home string
	// Projects are further roots that are kept as Repository is, wherever the shell stands.
	Projects []string
	// Env is the agent's environment, as KEY=value.
	Env []string
	// Own are dissonance's blackboard and settings. The files that take their names from them count too.
	Own []string
	// Hooks are the files in which agents' hooks are set.
	Hooks []string
	// Allow names rules to pass over. A critical rule holds regardless.
	Allow []string
}

// An Action is one call of a tool.
type Action struct {
	// Script is shell, and Patch is in the format of Codex's apply_patch.
	Script, Patch string
	// Reads and Writes are paths.
	Reads, Writes []string
}

// A Denial is a rule that an action breaks.
type Denial struct {
	Rule     string
	Critical bool
	// Reason says what the harm is, and what to do instead.
	Reason string
	// Text is the part of the action that breaks the rule.
	Text string
}

// unreadable is the rule that needs no entry in the table.
const unreadable = "unreadable"

// Check returns the first rule of the table that the action breaks, if there is one.
func (p Policy) Check(action Action) (denial Denial, denied bool) {
	defer func() {
		if failure := recover(); failure != nil {
			denial, denied = cannotRead(action.Script, fmt.Errorf("%v", failure)), true
		}
	}()
	r := newReader(p)
	r.script(action.Script, "")
	if r.err != nil {
		return cannotRead(action.Script, r.err), true
	}
	for _, file := range action.Reads {
		r.calls = append(r.calls, call{source: file, dir: r.dir, reads: []string{file}})
	}
	for _, file := range slices.Concat(action.Writes, patched(action.Patch)) {
		r.calls = append(r.calls, call{source: file, dir: r.dir, writes: []string{file}})
	}
	return p.judge(r.calls, r.where)
}

func (p Policy) judge(calls []call, where places) (Denial, bool) {
	for _, rule := range table().Rules {
		if !rule.Critical && slices.Contains(p.Allow, rule.Name) {
			continue
		}
		for _, c := range calls {
			if slices.ContainsFunc(rule.When, func(m match) bool { return m.fits(c, where) }) {
				return Denial{Rule: rule.Name, Critical: rule.Critical, Reason: rule.Reason, Text: unmark(c.source)}, true
			}
		}
	}
	return Denial{}, false
}

func cannotRead(script string, err error) Denial {
	reason := fmt.Sprintf("It cannot be read as shell (%v). Mend it, or split it into simpler commands.", err)
	return Denial{Rule: unreadable, Critical: true, Reason: reason, Text: script}
}

// Validate reports each name in Allow that has no effect.
func (p Policy) Validate() (err error) {
	var allowable []string
	critical := []string{unreadable}
	for _, rule := range table().Rules {
		if rule.Critical {
			critical = append(critical, rule.Name)
		} else {
			allowable = append(allowable, rule.Name)
		}
	}
	for _, name := range p.Allow {
		if slices.Contains(critical, name) {
			err = errors.Join(err, fmt.Errorf("guard.allow names %q, which is critical and cannot be allowed; remove it", name))
		} else if !slices.Contains(allowable, name) {
			err = errors.Join(err, fmt.Errorf("guard.allow names %q, which is no rule; choose from %s", name, strings.Join(allowable, ", ")))
		}
	}
	return err
}

// patched lists the files that a patch adds, changes, deletes or moves to.
func patched(patch string) (files []string) {
	for line := range strings.Lines(patch) {
		for _, heading := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if file, ok := strings.CutPrefix(strings.TrimSpace(line), heading); ok {
				files = append(files, strings.TrimSpace(file))
			}
		}
	}
	return files
}
