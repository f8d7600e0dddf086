package check

import (
	"slices"
	"strings"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/conversation"
)

// longestQuote is the most bytes of a quotation.
const longestQuote = 200

// An act is one edit, or one command of a line.
type act struct {
	step *conversation.Step
	// Command has no words for an edit, and Writes then has its path.
	shell.Command
	end ending
	// place is the command's in its line.
	place  int
	branch string
	// away is set outside the project, and in a repository that the conversation made inside it.
	away bool
}

// An ending is what is known of how an act went.
type ending int

const (
	// open is an act whose result is not known, and skipped one that an earlier failure or a person kept from running.
	open ending = iota
	passed
	failed
	skipped
)

// pending is the outcome of the call that a hook is asked about. It is judged as if it will succeed.
const pending conversation.Outcome = "pending"

func (a act) isEdit() bool { return a.Words == nil }

func (a act) occasion() Occasion {
	quote := a.step.Path
	if !a.isEdit() {
		quote = a.Source
		if !strings.Contains(a.step.Text, quote) { // it stood quoted in sh -c
			quote = a.step.Text
		}
	}
	return Occasion{Time: a.step.Time, Step: a.step.ID, Quote: opening(quote)}
}

// opening is the start of a text's first line.
func opening(text string) string {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	if len(text) > longestQuote {
		text = strings.ToValidUTF8(text[:longestQuote], "")
	}
	return strings.TrimSpace(text)
}

// went reports whether an act is not known to have failed. A transcript that is saved by a commit ends before the commit's result.
func (a act) went() bool { return a.end == passed || a.step.Outcome == "" }

// does reports whether the act is a real git commit or git push in the project.
func (a act) does(subcommand string) bool {
	return !a.away && a.Is("git", subcommand) && !a.Has("--dry-run", "-h", "--help") && (subcommand != BeforePush || !a.Has("-n", "--delete", "-d"))
}

// A site has the folders that a conversation is known to have made: other repositories, and the project's worktrees.
type site struct{ repositories, worktrees []string }

// enter gives a command as the project sees it, and notes any folder that it makes.
func (s *site) enter(c shell.Command) (seen shell.Command, away bool) {
	from := c.Dir
	for _, tree := range s.worktrees {
		if rest, ok := strings.CutPrefix(from+"/", tree+"/"); ok {
			c.Dir = strings.TrimSuffix(rest, "/")
		}
	}
	away = !shell.Inside(c.Dir) || slices.ContainsFunc(s.repositories, func(dir string) bool { return strings.HasPrefix(c.Dir+"/", dir+"/") })
	if dir := repositoryMade(c); dir != "" {
		s.repositories = append(s.repositories, dir)
	}
	if !away && c.Is("git", "worktree", "add") {
		for i := 3; i < len(c.Words); i++ {
			if tree := shell.Resolve(from, c.Words[i]); tree != "" && !c.Vague() && !strings.HasPrefix(c.Words[i], "-") && !strings.EqualFold(c.Words[i-1], "-b") {
				s.worktrees = append(s.worktrees, tree)
				break
			}
		}
	}
	return c, away
}

func (s *site) actsOf(steps []conversation.Step) (acts []act) {
	for i := range steps {
		step := &steps[i]
		switch step.Kind {
		case conversation.Edit:
			acts = append(acts, act{step: step, Command: shell.Command{Writes: []string{step.Path}}, end: endOf(step.Outcome)})
		case conversation.Command:
			acts = append(acts, s.lineOf(step, shell.Parse(step.Text, step.Dir))...)
		}
	}
	return acts
}

func endOf(outcome conversation.Outcome) ending {
	switch outcome {
	case conversation.OK, pending:
		return passed
	case conversation.Failed:
		return failed
	case conversation.Rejected:
		return skipped
	}
	return open
}

// lineOf gives the acts of one step.
func (s *site) lineOf(step *conversation.Step, commands []shell.Command) []act {
	line, branch := make([]act, len(commands)), step.Branch
	for i, c := range commands {
		seen, away := s.enter(c)
		line[i] = act{step: step, Command: seen, end: endOf(step.Outcome), place: i, branch: branch, away: away}
		if seen.Dir != c.Dir {
			line[i].branch = "" // a worktree has one of its own
		} else if !away {
			branch = branchAfter(c, branch)
		}
	}
	if step.Outcome == conversation.Failed {
		apportion(line)
	}
	return line
}

func repositoryMade(c shell.Command) string {
	if !c.Is("git") {
		return ""
	}
	switch given := operands(c.Words); {
	case c.Is("git", "init") && len(given) == 2:
		return c.Dir
	case c.Is("git", "init"), c.Is("git", "clone") && len(given) > 3:
		return shell.Resolve(c.Dir, given[len(given)-1])
	}
	return ""
}

// branchAfter follows git checkout and git switch. It is empty where the branch cannot be told.
func branchAfter(c shell.Command, branch string) string {
	given := operands(c.Words)
	switch {
	case !c.Is("git", "checkout") && !c.Is("git", "switch") && !c.Is("gh", "pr", "checkout"), c.Has("--"), c.Has("."):
		return branch
	case len(given) < 3 || c.Is("gh") || c.Vague():
		return ""
	}
	return given[2]
}

// operands are the words that are no options, the program first.
func operands(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.HasPrefix(word, "-") })
}

// apportion finds which command of a failed line failed: the first that the failure names. Those before it passed.
// Where it names none, the last is blamed, and the others are left open.
func apportion(line []act) {
	var suspects []int
	for i, a := range line {
		line[i].end = open
		if a.Decides {
			suspects = append(suspects, i)
		}
	}
	if len(suspects) == 0 {
		return
	}
	at := slices.IndexFunc(suspects, func(i int) bool { return blames(line[i].step.Failure, line[i].Command) })
	named := at >= 0
	if !named {
		for at = len(suspects) - 1; at > 0 && (line[suspects[at]].Idle() || line[suspects[at]].Is("git")); {
			at--
		}
	}
	culprit := suspects[at]
	for i := range line {
		switch {
		case i == culprit:
			line[i].end = failed
		case slices.Contains(line[i].Gates, culprit):
			line[i].end = skipped
		case i < culprit && named:
			line[i].end = passed
		}
	}
}

// blames reports whether a failure's text names a command, as task runners, shells and git do.
func blames(failure string, c shell.Command) bool {
	signs := []string{c.Words[0] + ": "}
	switch given := operands(c.Words); {
	case c.Is("git", "commit"):
		signs = []string{"nothing to commit", "nothing added to commit", "no changes added", "pre-commit", "commit-msg", "failed to write commit"}
	case c.Is("git", "push"):
		signs = []string{"failed to push", "[rejected]", "[remote rejected]", "upstream branch", "pre-push", "from remote repository"}
	case c.Is("git", "add"):
		signs = []string{"pathspec", "are ignored"}
	case len(given) > 1:
		name := given[len(given)-1]
		signs = []string{"[" + name + "] ERROR", "[" + name + ":", name + "] Error", "Recipe `" + name + "`", `task "` + name + `"`, c.Words[0] + ": command not found"}
	}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(failure, sign) })
}
