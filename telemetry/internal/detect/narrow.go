package detect

import (
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/check/tasks"
)

// A Narrowing is a cure's checks made to stop less.
type Narrowing struct {
	// Says is the difference, in a sentence.
	Says   string        `json:"says"`
	Checks []check.Check `json:"checks"`
	Replay check.Replay  `json:"replay"`
}

// narrowings are the ways of loosening a cure's checks that save stops and still catch three in four of the cases that it caught.
func (s *Survey) narrowings(cure Cure, troubles []check.Case) (kept []Narrowing) {
	for _, n := range slices.Concat(s.slowOnesBeforePush(cure.Checks), s.higherLimit(cure.Checks, troubles), onlySomeFiles(cure.Checks)) {
		for i, c := range n.Checks {
			c.ID, c.Rule = "", ""
			n.Checks[i] = c.WithID()
		}
		n.Replay = s.Evaluator().Replay(n.Checks, s.Window.Since, s.Window.Until, troubles)
		if was := cure.Replay; n.Replay.Stops < was.Stops && n.Replay.Stops > 0 && 4*n.Replay.CasesCaught >= 3*was.CasesCaught {
			kept = append(kept, n)
		}
	}
	return kept
}

// slowOnesBeforePush lets tests and builds wait until the work is pushed.
func (s *Survey) slowOnesBeforePush(checks []check.Check) []Narrowing {
	slow := func(line string) bool {
		return slices.ContainsFunc(shell.Parse(line, ""), func(command shell.Command) bool {
			purposes := s.TasksAt(s.Window.Until).Purposes(command)
			return slices.Contains(purposes, tasks.Tests) || slices.Contains(purposes, tasks.Build)
		})
	}
	var n Narrowing
	var moved []string
	for _, c := range checks {
		quick, later := c, c
		if c.Kind == check.RunBefore && c.Before != check.BeforePush {
			quick.Commands = slices.DeleteFunc(slices.Clone(c.Commands), slow)
			later.Commands, later.Before = slices.DeleteFunc(slices.Clone(c.Commands), func(line string) bool { return !slow(line) }), check.BeforePush
			if moved = append(moved, later.Commands...); len(later.Commands) > 0 {
				n.Checks = append(n.Checks, later)
			}
		}
		if c.Kind != check.RunBefore || len(quick.Commands) > 0 {
			n.Checks = append(n.Checks, quick)
		}
	}
	if len(moved) == 0 {
		return nil
	}
	n.Says = "`" + strings.Join(moved, "` and `") + "` may wait until `git push`."
	return []Narrowing{n}
}

// higherLimit raises a limit on files to just under the smallest commit that made trouble.
func (s *Survey) higherLimit(checks []check.Check, troubles []check.Case) []Narrowing {
	if len(checks) != 1 || checks[0].Kind != check.MaxFiles {
		return nil
	}
	var sizes []int
	for _, k := range s.Log.All {
		if slices.ContainsFunc(troubles, func(c check.Case) bool { return c.Commit == k.Commit && s.Window.Contains(c.Time) }) {
			sizes = append(sizes, k.Size)
		}
	}
	if len(sizes) == 0 {
		return nil
	}
	raised := checks[0]
	raised.Max = slices.Min(sizes) - 1
	return []Narrowing{{Says: fmt.Sprintf("Up to %d files may go through.", raised.Max), Checks: []check.Check{raised}}}
}

// onlySomeFiles asks for a companion only where a file is new, or only where it is not.
func onlySomeFiles(checks []check.Check) (list []Narrowing) {
	if len(checks) != 1 || checks[0].Kind != check.ChangeTogether || checks[0].Only != "" {
		return nil
	}
	for _, only := range []string{check.OnlyNew, check.OnlyExisting} {
		narrower := checks[0]
		narrower.Only = only
		list = append(list, Narrowing{Says: "It holds for " + only + " files only.", Checks: []check.Check{narrower}})
	}
	return list
}
