package playbook

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"dissonance/assembly/guard"
	"dissonance/assembly/run"
)

// forbidding finds a prohibition in the last sentence of a text.
var forbidding = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(never|(do not|don.t|must not) (run|use|call)|avoid|instead of)\b(?:[^.;:]|[.;:]\S)*$`)
})

// dangerous holds the commands in a change to the guard's rules. It reads the text as it would be pasted, after any amendment.
func dangerous(p Proposal) []run.Objection {
	if p.Action == run.RemoveRule {
		return nil
	}
	var found []run.Objection
	for _, denial := range guard.Mentioned(p.Change) {
		severity, aside := run.Major, ""
		if before, _, ok := strings.Cut(p.Change, denial.Text); ok && forbidding().MatchString(before) {
			severity, aside = run.Minor, " It seems to name it only to forbid it."
		}
		found = append(found, objection(run.SideEffect, severity,
			fmt.Sprintf("The change names `%s`, which breaks the guard's rule %s.%s", denial.Text, denial.Rule, aside),
			"Read the command, and take it out unless the change forbids it.")...)
	}
	return found
}
