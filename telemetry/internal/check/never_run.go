package check

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"dissonance/telemetry/internal/check/shell"
)

// neverRun finds each step that tried the command, a near relative, or what to use instead. A try counts
// whether or not it worked, except that a commit which failed is none.
func neverRun(c Check) func([]act) []Occasion {
	banned, instead := slices.Concat(parseAll(c.Commands)...), shell.Parse(c.Instead, "")
	return func(acts []act) (found []Occasion) {
		for _, a := range acts {
			if a.isEdit() || a.away || a.Is("git", "commit") && !a.went() {
				continue
			}
			relevant, stopped := c.judgeCommand(a, banned, instead)
			if last := len(found) - 1; relevant && last >= 0 && found[last].Step == a.step.ID {
				relevant = stopped && !found[last].Stopped
				if relevant {
					found = found[:last]
				}
			}
			if !relevant {
				continue
			}
			o := a.occasion()
			o.Stopped = stopped
			if stopped {
				o.Why = "it runs " + code(opening(a.String())) + phrase(" on ", code(c.branchOf(a)))
			}
			found = append(found, o)
		}
		return found
	}
}

func (c Check) judgeCommand(a act, banned, instead []shell.Command) (relevant, stopped bool) {
	for _, b := range banned {
		relevant = relevant || a.Fits(c.relative(b))
		// What to use instead may be the same command in a wrapper, or with one more option.
		stopped = stopped || a.Fits(b) && !slices.ContainsFunc(instead, func(other shell.Command) bool { return other.Fits(b) && !b.Fits(other) && a.Fits(other) })
	}
	stopped = stopped && !a.Has("--help", "--version", "--dry-run", "--abort") && (c.Branch == "" || c.branchOf(a) != "")
	return relevant || stopped || slices.ContainsFunc(instead, func(other shell.Command) bool { return !other.Idle() && a.Fits(other) }), stopped
}

// relative is a command without what makes it wrong: its options, or else its last subcommand. On a branch, that is the branch.
func (c Check) relative(banned shell.Command) shell.Command {
	words := operands(banned.Words)
	if len(words) == len(banned.Words) && len(words) > 1 && c.Branch == "" {
		words = words[:len(words)-1]
	}
	return shell.Command{Words: words}
}

// branchOf gives the branch of the check's that a command works on: where a push goes, or else the one checked out.
func (c Check) branchOf(a act) string {
	branches := []string{a.branch}
	if given := operands(a.Words); a.Is("git", "push") && len(given) > 3 {
		branches = nil
		for _, refspec := range given[3:] {
			to := strings.TrimPrefix(strings.TrimPrefix(refspec[strings.IndexByte(refspec, ':')+1:], "+"), "refs/heads/")
			branches = append(branches, strings.Replace(to, "HEAD", a.branch, 1))
		}
	}
	for _, branch := range branches {
		if branch != "" && doublestar.MatchUnvalidated(c.Branch, branch) {
			return branch
		}
	}
	return ""
}
