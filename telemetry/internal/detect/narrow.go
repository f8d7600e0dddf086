package detect

import (
	"fmt"
	"slices"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/check/tasks"
)

// A Narrowing is a cure's checks made to stop less.
type Narrowing struct {
	// Says is the difference, in a sentence.
	Says string `json:"says"`
	// Title and Text take the place of the cure's. With no text, the checks speak for themselves.
	Title  string        `json:"title"`
	Text   string        `json:"text"`
	Checks []check.Check `json:"checks"`
	Replay check.Replay  `json:"replay"`
}

// narrowings are the ways of loosening a cure's checks that save stops and still catch three in four of the cases that it caught.
func (s *Survey) narrowings(cure Cure, troubles []check.Case) (kept []Narrowing) {
	for _, n := range slices.Concat(s.slowOnesBeforePush(cure), s.higherLimit(cure, troubles), onlySomeFiles(cure)) {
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
func (s *Survey) slowOnesBeforePush(cure Cure) []Narrowing {
	slow := func(line string) bool {
		return slices.ContainsFunc(shell.Parse(line, ""), func(command shell.Command) bool {
			purposes := s.TasksAt(s.Window.Until).Purposes(command)
			return slices.Contains(purposes, tasks.Tests) || slices.Contains(purposes, tasks.Build)
		})
	}
	var n Narrowing
	var moved, left []string
	for _, c := range cure.Checks {
		quick, later := c, c
		if c.Kind == check.RunBefore && c.Before != check.BeforePush {
			quick.Commands = slices.DeleteFunc(slices.Clone(c.Commands), slow)
			later.Commands, later.Before = slices.DeleteFunc(slices.Clone(c.Commands), func(line string) bool { return !slow(line) }), check.BeforePush
			left = append(left, quick.Commands...)
			moved = append(moved, later.Commands...)
			if len(later.Commands) > 0 {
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
	n.Says, n.Title = spans(moved, "and")+" may wait until `git push`.", "Run "+spans(moved, "and")+" before each push"
	if len(left) > 0 {
		n.Title = "Run " + spans(left, "and") + " before each commit, and " + spans(moved, "and") + " before a push"
	}
	return []Narrowing{n}
}

// higherLimit raises a new limit on files to just under the smallest commit that made trouble.
func (s *Survey) higherLimit(cure Cure, troubles []check.Case) []Narrowing {
	if cure.Name != compareDiff {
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
	raised := holdBackLargeMerges(slices.Min(sizes))
	return []Narrowing{{Says: fmt.Sprintf("Up to %d files may go through.", raised.Checks[0].Max), Title: raised.Title, Text: raised.Text, Checks: raised.Checks}}
}

// onlySomeFiles asks for a companion only where a file is new, or only where it is not.
func onlySomeFiles(cure Cure) (list []Narrowing) {
	checks := cure.Checks
	if len(checks) != 1 || checks[0].Kind != check.ChangeTogether || checks[0].Only != "" {
		return nil
	}
	for _, only := range []string{check.OnlyNew, check.OnlyExisting} {
		narrower := checks[0]
		narrower.Only = only
		says := "It holds for " + only + " files only."
		list = append(list, Narrowing{Says: says, Title: cure.Title + ", for " + only + " files", Text: cure.Text + " " + says, Checks: []check.Check{narrower}})
	}
	return list
}
