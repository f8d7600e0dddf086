package rules

import (
	"slices"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/check/tasks"
	"dissonance/telemetry/internal/project"
)

// A Demand is what a proposed rule would have agents do: its checks, and those that its words give.
type Demand struct {
	checks, worded []check.Check
	// commands are those that its words tell agents to run.
	commands []string
}

// NewDemand reads a proposed rule's text with no project behind it, so only its commands are understood.
func NewDemand(text string, checks []check.Check) Demand {
	r := reading{newSite(project.State{}, tasks.Read(nil)), File{}, parse(text)}
	demand := Demand{checks: checks}
	for _, rule := range r.rules() {
		demand.worded = append(demand.worded, rule.Checks...)
	}
	for _, p := range r.doc.passages {
		for _, s := range p.sentences {
			if parts := s.match("recommends"); parts != nil && !parts[0].is("denies") {
				demand.commands = append(demand.commands, parts[1].spans...)
			}
		}
	}
	return demand
}

// Repeats reports whether the demand has no check of its own, and its words give only checks that the rules give. It names the first.
func (d Demand) Repeats(written []Rule) (first Rule, repeats bool) {
	for _, worded := range slices.Backward(d.worded) {
		at := slices.IndexFunc(written, func(rule Rule) bool {
			return slices.ContainsFunc(rule.Checks, func(held check.Check) bool { return Holds(held, worded) && held.Branch == worded.Branch })
		})
		if at < 0 {
			return Rule{}, false
		}
		first = written[at]
	}
	return first, len(d.checks) == 0 && len(d.worded) > 0
}

// Contradicts finds a rule that forbids a command or a change which the demand asks for, or the other way round.
func (d Demand) Contradicts(written []Rule) (Rule, bool) {
	own := slices.Concat(d.checks, d.worded, []check.Check{{Kind: check.RunBefore, Commands: d.commands}})
	for _, rule := range written {
		for _, held := range rule.Checks {
			if slices.ContainsFunc(own, func(mine check.Check) bool { return forbids(held, mine) || forbids(mine, held) }) {
				return rule, true
			}
		}
	}
	return Rule{}, false
}

// forbids reports whether one check always stops what another asks for.
func forbids(ban, other check.Check) bool {
	if ban.Kind == check.NeverEdit && !ban.ByHand && ban.Only == "" && other.Kind == check.ChangeTogether {
		return !slices.ContainsFunc(other.With, func(glob string) bool { return !slices.Contains(ban.Paths, glob) && !ban.Covers(glob) })
	}
	var wanted []string
	switch {
	case ban.Kind != check.NeverRun || ban.Branch != "":
	case other.Kind == check.RunBefore:
		wanted = other.Commands
	case other.Kind == check.NeverRun:
		wanted = []string{other.Instead}
	}
	return slices.ContainsFunc(wanted, func(line string) bool {
		return fitsAny(line, ban.Commands) && (ban.Instead == "" || !fitsAny(line, []string{ban.Instead}))
	})
}

func fitsAny(line string, patterns []string) bool {
	for _, c := range shell.Parse(line, "") {
		for _, text := range patterns {
			if slices.ContainsFunc(shell.Parse(text, ""), c.Fits) {
				return true
			}
		}
	}
	return false
}

// Includes reports whether passing one check's commands does all that another's ask for.
func Includes(set *tasks.Set, c, other check.Check) bool {
	return c.Kind == check.RunBefore && other.Kind == check.RunBefore && set.Covers(shell.Parse(c.Commands[0], ""), other.Commands[0])
}
