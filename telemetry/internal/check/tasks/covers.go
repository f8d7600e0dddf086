package tasks

import (
	"slices"
	"strings"

	"dissonance/telemetry/internal/check/shell"
)

// Covers reports whether the commands that ran did all that the wanted line does. A task covers those that it
// needs and the commands in its body, and is covered by them all together. A narrower run covers nothing wider.
func (s *Set) Covers(ran []shell.Command, wanted string) bool {
	return s.CoversAll(ran, shell.Parse(wanted, ""))
}

// CoversAll is Covers for a line that has been parsed.
func (s *Set) CoversAll(ran, wanted []shell.Command) bool {
	wanted = slices.DeleteFunc(slices.Clone(wanted), shell.Command.Idle)
	c := coverage{s, s.expand(ran), map[*Task]bool{}}
	return c.all(wanted)
}

type coverage struct {
	set *Set
	ran []launch
	// byParts is whether a task's parts are covered. It is false while that is being found out, which ends a cycle.
	byParts map[*Task]bool
}

func (c coverage) all(wanted []shell.Command) bool {
	for _, command := range wanted {
		for _, w := range c.set.resolve(command) {
			if !c.one(w) {
				return false
			}
		}
	}
	return len(wanted) > 0
}

func (c coverage) one(wanted launch) bool {
	if slices.ContainsFunc(c.ran, func(r launch) bool { return r.includes(wanted) }) {
		return true
	}
	if wanted.task == nil || len(wanted.args) > 0 {
		return false
	}
	if _, known := c.byParts[wanted.task]; !known {
		c.byParts[wanted.task] = false
		c.byParts[wanted.task] = c.all(c.set.partsOf(wanted.task))
	}
	return c.byParts[wanted.task]
}

func (r launch) includes(wanted launch) bool {
	if r.task != nil || wanted.task != nil {
		return r.task == wanted.task && sortWords("", r.args).includes(sortWords("", wanted.args))
	}
	return r.Dir == wanted.Dir && r.Words[0] == wanted.Words[0] &&
		sortWords(r.Words[0], r.Words[1:]).includes(sortWords(wanted.Words[0], wanted.Words[1:]))
}

// arguments are a program's options, each with its value after an equals sign, and its operands.
type arguments struct {
	program           string
	options, operands []string
}

func sortWords(program string, words []string) arguments {
	a := arguments{program: program}
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--" || word == "":
		case word[0] == '-' && i+1 < len(words) && tools().Valued.has(word) && !strings.HasPrefix(words[i+1], "-"):
			i++
			a.options = append(a.options, word+"="+words[i])
		case word[0] == '-':
			a.options = append(a.options, word)
		case isSwitch(word) || tools().Programs[program].Cosmetic.has(word):
		default:
			a.operands = append(a.operands, word)
		}
	}
	return a
}

// isSwitch reports whether a word is a variable such as V=1, which picks no part of the work.
func isSwitch(word string) bool {
	_, value, _ := strings.Cut(word, "=")
	return slices.Contains([]string{"0", "1", "true", "false"}, value)
}

func optionName(option string) string {
	name, _, _ := strings.Cut(option, "=")
	return name
}

func (a arguments) runsNothing() bool {
	return slices.ContainsFunc(a.options, func(option string) bool {
		return tools().Inert.has(optionName(option)) || option == "-n" && a.program == ""
	})
}

// includes reports whether a run with these arguments does all that one with the wanted ones does.
func (a arguments) includes(wanted arguments) bool {
	known, own := tools(), tools().Programs[a.program]
	for _, option := range a.options {
		if name := optionName(option); (known.Narrowing.has(name) || own.Narrowing.has(name)) && !slices.Contains(wanted.options, option) {
			return false
		}
	}
	for _, option := range wanted.options {
		name := optionName(option)
		if !slices.Contains(a.options, option) && !known.Cosmetic.has(name) && !own.Cosmetic.has(name) && !known.Narrowing.has(name) && !own.Narrowing.has(name) {
			return false
		}
	}
	return (!a.runsNothing() || wanted.runsNothing()) && a.reaches(wanted.operands)
}

// reaches compares the operands that follow the subcommands.
func (a arguments) reaches(wanted []string) bool {
	given, shallow := a.operands, tools().Programs[a.program].Shallow
	if slices.Equal(given, wanted) {
		return true
	}
	if a.takesSubcommand() && (len(given) == 0 || len(wanted) == 0 || given[0] != wanted[0]) {
		return false
	}
	for len(given) > 0 && len(wanted) > 0 && given[0] == wanted[0] && !pathLike(given[0]) {
		given, wanted = given[1:], wanted[1:]
	}
	if len(given) == 0 {
		return !shallow && !slices.ContainsFunc(wanted, func(target string) bool { return !pathLike(target) && !tools().Whole.has(target) })
	}
	if len(wanted) == 0 {
		return slices.ContainsFunc(given, func(target string) bool { return tools().Whole.has(cleaned(target)) })
	}
	return !slices.ContainsFunc(wanted, func(target string) bool {
		return !slices.ContainsFunc(given, func(folder string) bool { return holds(folder, target, shallow) })
	})
}

// takesSubcommand is taken to be so of any program but the tools that are known to have one job.
func (a arguments) takesSubcommand() bool {
	return a.program != "" && len(toolPurposes([]string{a.program})) == 0
}

func pathLike(word string) bool { return strings.ContainsAny(word, "/.*") }

func cleaned(target string) string {
	target = strings.TrimSuffix(strings.TrimPrefix(target, "./"), "/")
	if target == "" {
		return "."
	}
	return target
}

// holds reports whether one operand takes in another. A shallow program goes into a folder's folders only after three dots.
func holds(folder, target string, shallow bool) bool {
	folder, target = cleaned(folder), cleaned(target)
	if folder == target {
		return true
	}
	folder, deep := strings.CutSuffix(folder, "...")
	folder = cleaned(folder)
	return (deep || !shallow) && (folder == "." || folder == target || strings.HasPrefix(target, folder+"/"))
}
