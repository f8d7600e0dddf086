package tasks

import (
	"path"
	"slices"
	"strings"

	"dissonance/telemetry/internal/check/shell"
)

// A launch is a task with the arguments that it is given, or a command that starts no known task.
type launch struct {
	task *Task
	// Command is the whole command where there is no task.
	shell.Command
	args []string
}

// resolve gives the tasks that a command starts, or else the command.
func (s *Set) resolve(c shell.Command) []launch {
	var launches []launch
	switch runner, n := c.Words[0], len(launcher(c.Words[0])); {
	case slices.Contains([]string{"run-s", "run-p", "npm-run-all", "npm-run-all2"}, runner):
		launches = s.several("npm", c, c.Words[1:])
	case runner == "turbo" || c.Is("lerna", "run"):
		launches = s.acrossPackages(c, slices.DeleteFunc(slices.Clone(c.Words[1:]), func(word string) bool { return word == "run" }), true)
	case !c.Is(launcher(runner)...):
	case family(runner) == "npm" && len(c.Words) > n:
		launches = s.script(c, c.Words[n:])
	default:
		launches = s.several(runner, c, c.Words[n:])
	}
	if len(launches) == 0 {
		return []launch{{Command: c}}
	}
	return launches
}

// several reads the arguments of a runner that can start more than one task.
func (s *Set) several(runner string, c shell.Command, words []string) (launches []launch) {
	var args []string
	for i, word := range words {
		if word == "--" {
			args = append(args, words[i+1:]...)
			break
		}
		before := len(launches)
		for _, name := range s.matching(runner, c.Dir, word) {
			if t := s.named(runner, c.Dir, name); t != nil && word != "" {
				launches = append(launches, launch{task: t})
			} else if runner == "make" && word != "" && word[0] != '-' && !strings.Contains(word, "=") && strings.Trim(word, "0123456789") != "" {
				launches = append(launches, launch{Command: shell.Command{Words: []string{runner, word}, Dir: c.Dir}})
			}
		}
		if len(launches) == before && word != ":::" {
			args = append(args, word)
		}
	}
	if t := s.named(runner, c.Dir, ""); t != nil && len(words) == 0 {
		return []launch{{task: t}}
	}
	for i := range launches {
		launches[i].args = args
		if launches[i].task == nil {
			launches[i].Words = append(launches[i].Words, args...)
		}
	}
	return launches
}

// script reads the arguments of npm run and its kin. Where there is no such script, all but npm run a program of that name.
func (s *Set) script(c shell.Command, words []string) []launch {
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "--" })
	if len(words) == 0 {
		return nil
	}
	if launches := s.acrossPackages(c, words, false); launches != nil {
		return launches
	}
	if t := s.named("npm", c.Dir, words[0]); t != nil {
		return []launch{{task: t, args: words[1:]}}
	}
	if c.Words[0] == "npm" || len(toolPurposes(words)) == 0 {
		words = slices.Concat([]string{"npm", "run"}, words)
	}
	return []launch{{Command: shell.Command{Words: words, Dir: c.Dir}}}
}

// acrossPackages reads a command that runs scripts in all of a workspace's packages, or in those that it names.
func (s *Set) acrossPackages(c shell.Command, words []string, all bool) (launches []launch) {
	var names, filters, args []string
	for _, word := range words {
		switch option, value, _ := strings.Cut(word, "="); {
		case slices.Contains([]string{"-r", "--recursive", "--workspaces", "-ws"}, option):
			all = true
		case slices.Contains([]string{"--filter", "-F", "--workspace", "-w"}, option) && value != "":
			filters = append(filters, strings.TrimSuffix(value, "..."))
		case len(args) == 0 && !strings.HasPrefix(word, "-") && (len(names) == 0 || c.Is("turbo")):
			names = append(names, word)
		default:
			args = append(args, word)
		}
	}
	for _, t := range s.tasks {
		picked := all && len(filters) == 0 && t.Dir != c.Dir || slices.ContainsFunc(filters, func(filter string) bool {
			byName, _ := path.Match(filter, t.pack)
			byDir, _ := path.Match(shell.Resolve(c.Dir, filter), t.Dir)
			return byName || byDir || filter == path.Base(t.pack)
		})
		if picked && family(t.Runner) == "npm" && slices.Contains(names, t.Name) {
			launches = append(launches, launch{task: t, args: args})
		}
	}
	return launches
}

// opaque reports whether a task's arguments keep it from running, or set a variable that may change what it runs.
func (r launch) opaque() bool {
	given := sortWords("", r.args)
	return given.runsNothing() || slices.ContainsFunc(given.operands, func(word string) bool { return strings.Contains(word, "=") })
}

// expand gives all that the commands run: tasks, the tasks that those need, and their commands.
// A task hands its arguments to its last command.
func (s *Set) expand(commands []shell.Command) (all []launch) {
	const mostRuns = 5000
	seen := map[*Task]bool{}
	for queue := slices.Clone(commands); len(queue) > 0 && len(all) < mostRuns; queue = queue[1:] {
		for _, r := range s.resolve(queue[0]) {
			all = append(all, r)
			if r.task == nil || seen[r.task] || r.opaque() {
				continue
			}
			parts := s.partsOf(r.task)
			seen[r.task] = len(r.args) == 0
			if len(r.args) > 0 && len(parts) > 0 {
				last := parts[len(parts)-1]
				last.Words = slices.Concat(last.Words, r.args[:min(len(r.args), 50)])
				parts = append(slices.Clone(parts[:len(parts)-1]), last)
			}
			queue = append(queue, parts[:min(len(parts), mostRuns)]...)
		}
	}
	return all
}
