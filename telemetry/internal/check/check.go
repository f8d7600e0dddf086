// Package check holds the closed language in which a project states its rules, and its one evaluator.
//
// It is pure. A check is data, and can only let pass or stop: no check runs a command.
package check

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Kind is what a check holds agents to.
type Kind string

// The kinds of check.
const (
	// RunBefore holds that each of Commands has passed since the last edit to Paths, before a commit or a push.
	RunBefore Kind = "run-before"
	// NeverRun holds that none of Commands is used, on Branch if one is given.
	NeverRun Kind = "never-run"
	// NeverEdit holds that Paths are not changed.
	NeverEdit Kind = "never-edit"
	// NeverWrite holds that no line added to Paths fits Pattern.
	NeverWrite Kind = "never-write"
	// ChangeTogether holds that a commit which changes Paths also changes one of With.
	ChangeTogether Kind = "change-together"
	// MaxFiles holds that a commit or a branch changes at most Max files.
	MaxFiles Kind = "max-files"
)

// Mode is what a stop does to an agent's call. Empty is Warn.
type Mode string

// The modes.
const (
	Warn  Mode = "warn"
	Block Mode = "block"
)

// The values of Before, Per and Only.
const (
	BeforeCommit = "commit"
	BeforePush   = "push"
	PerCommit    = "commit"
	PerBranch    = "branch"
	OnlyNew      = "new"
	OnlyExisting = "existing"
)

// A Check is one rule, as data. A field that its kind does not use stays empty.
type Check struct {
	ID   string `json:"id"             toml:"id"`
	Kind Kind   `json:"kind"           toml:"kind"`
	Mode Mode   `json:"mode,omitempty" toml:"mode,omitempty"`
	// Rule is the rule in words, for the agent that is stopped.
	Rule string `json:"rule,omitempty" toml:"rule,omitempty"`

	// Commands are shell. For never-run each is one simple command, and fits a call that has at least its words.
	Commands []string `json:"commands,omitempty" toml:"commands,omitempty"`
	// Before is "commit", which is also the default, or "push".
	Before string `json:"before,omitempty" toml:"before,omitempty"`
	// Branch is a glob, and Instead what to use in place of the command or the pattern.
	Branch  string `json:"branch,omitempty"  toml:"branch,omitempty"`
	Instead string `json:"instead,omitempty" toml:"instead,omitempty"`

	// Paths and Except are globs from the project's root. No Paths means every file. As in .gitignore,
	// a glob with no slash fits a name at any depth, and one that fits a folder fits all that is in it.
	Paths  []string `json:"paths,omitempty"  toml:"paths,omitempty"`
	Except []string `json:"except,omitempty" toml:"except,omitempty"`
	// Only narrows never-edit and change-together to "new" or to "existing" files.
	Only string `json:"only,omitempty" toml:"only,omitempty"`
	// ByHand narrows never-edit to an agent's own edits, so that a generator may still change the files.
	ByHand bool `json:"by_hand,omitempty" toml:"by_hand,omitempty"`

	// Pattern and Unless are RE2. A line that fits Unless is let through.
	Pattern string `json:"pattern,omitempty" toml:"pattern,omitempty"`
	Unless  string `json:"unless,omitempty"  toml:"unless,omitempty"`

	// With are globs. SameFolder asks for a companion in the folder of each changed file.
	With       []string `json:"with,omitempty"        toml:"with,omitempty"`
	SameFolder bool     `json:"same_folder,omitempty" toml:"same_folder,omitempty"`

	// Per is "commit", which is also the default, or "branch".
	Max int    `json:"max,omitempty" toml:"max,omitempty"`
	Per string `json:"per,omitempty" toml:"per,omitempty"`
}

// Fingerprint is the same for checks that hold the same thing, whatever their id, mode and words.
func (c Check) Fingerprint() string {
	c.ID, c.Mode, c.Rule, c.Instead = "", "", "", ""
	c.Before, c.Per = strings.TrimPrefix(c.Before, BeforeCommit), strings.TrimPrefix(c.Per, PerCommit)
	for _, list := range []*[]string{&c.Commands, &c.Paths, &c.Except, &c.With} {
		*list = slices.Sorted(slices.Values(*list))
	}
	encoded, _ := json.Marshal(c) // it is plain data
	return fmt.Sprintf("%s-%.4x", c.Kind, sha256.Sum256(encoded))
}

// WithID gives a check that has no id its fingerprint for one.
func (c Check) WithID() Check {
	if c.ID == "" {
		c.ID = c.Fingerprint()
	}
	return c
}

// NeedsConversation reports whether git alone cannot judge the check.
func (c Check) NeedsConversation() bool {
	return c.Kind == RunBefore || c.Kind == NeverRun || c.ByHand
}

// String says in one sentence what the check holds.
func (c Check) String() string {
	switch c.Kind {
	case RunBefore:
		return fmt.Sprintf("%s must have passed since the last edit%s, before `git %s`.",
			list(c.Commands, "and"), phrase(" to ", c.scope()), cmp.Or(c.Before, BeforeCommit))
	case NeverRun:
		return "Never run " + list(c.Commands, "or") + phrase(" on ", code(c.Branch)) + c.advice() + "."
	case NeverEdit:
		if c.ByHand {
			return "Never edit " + c.scope() + " by hand" + c.advice() + "."
		}
		return "Never change " + c.scope() + c.advice() + "."
	case NeverWrite:
		return "Never add a line that fits " + code(c.Pattern) + phrase(" to ", c.scope()) + phrase(", unless it fits ", code(c.Unless)) + c.advice() + "."
	case ChangeTogether:
		if c.SameFolder {
			return "A change to " + c.scope() + " comes with a change to " + list(c.With, "or") + " in its folder."
		}
		return "A change to " + c.scope() + " comes with a change to " + list(c.With, "or") + "."
	case MaxFiles:
		counted := phrase(" of ", c.scope())
		if len(c.Paths) == 0 {
			counted = phrase(", not counting ", list(c.Except, "or"))
		}
		return fmt.Sprintf("A %s changes at most %s%s.", cmp.Or(c.Per, PerCommit), files(c.Max), counted)
	}
	return fmt.Sprintf("A check of the unknown kind %q.", c.Kind)
}

// scope names the paths, and is empty for all of them.
func (c Check) scope() string {
	scope := list(c.Paths, "or")
	if c.Only != "" {
		scope = c.Only + " files in " + scope
	}
	if len(c.Except) > 0 {
		scope = cmp.Or(scope, "any file") + " (but not " + list(c.Except, "or") + ")"
	}
	return scope
}

func (c Check) advice() string { return phrase("; use ", code(c.Instead)) }

func phrase(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}

// code sets text as a Markdown code span that no backtick in it can end.
func code(text string) string {
	if text == "" {
		return ""
	}
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	fence := "``"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + " " + text + " " + fence
}

func list(items []string, conjunction string) (text string) {
	for i, item := range items {
		switch {
		case i > 0 && i == len(items)-1:
			text += " " + conjunction + " "
		case i > 0:
			text += ", "
		}
		text += code(item)
	}
	return text
}

func files(n int) string {
	if n == 1 {
		return "1 file"
	}
	return fmt.Sprintf("%d files", n)
}
