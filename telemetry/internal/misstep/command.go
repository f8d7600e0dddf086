package misstep

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/conversation"
)

// A comparison words one kind of wrong command, and a later one as its replacement. Each gives "" where it does not apply.
type comparison struct {
	wrong func(c shell.Command, word string) string
	right func(failed, c shell.Command, word string) string
}

func comparisonOf(kind Kind) comparison {
	return map[Kind]comparison{
		Option: {wrongOption, rightOption}, Task: {wrongTask, rightTask}, Program: {wrongProgram, rightProgram},
		Endpoint: {wrongEndpoint, rightEndpoint}, Setting: {wrongSetting, rightSetting},
	}[kind]
}

// forcing finds what makes a command work by overriding a safeguard, or holds a secret. Such a command is never passed on.
var forcing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:sudo|rm)\b|force|no-verify|insecure|unsafe|dangerous|skip|ignore|break-system|legacy-peer|--admin|--hard|husky|lefthook|ssl|tls|redacted|(?:key|token|secret|password|url)\w*=|\s-[fD]\b`)
})

func (m *Misstep) ofCall(kind Kind, word string, later []conversation.Step) {
	compare := comparisonOf(kind)
	for _, failed := range commandsOf(m.Step) {
		wrong := compare.wrong(failed, word)
		if wrong == "" {
			continue
		}
		right := m.replacement(later, func(c shell.Command) string { return compare.right(failed, c, word) })
		if kind == Program && right == "" {
			right = m.withPath(wrong, later)
		}
		if right == wrong || forcing().MatchString(right) {
			right = ""
		}
		// Only the command that works tells a wrong setting from a real failure.
		if right != "" || kind != Setting {
			m.Kind, m.Wrong, m.Right = kind, wrong, right
			return
		}
	}
}

// replacement is the first later command that has a wording. After an edit, it may have been the edit that helped.
func (m *Misstep) replacement(later []conversation.Step, wording func(shell.Command) string) string {
	for _, step := range m.successes(later) {
		if step.Kind == conversation.Edit {
			break
		}
		for _, c := range commandsOf(step) {
			if right := wording(c); right != "" {
				return right
			}
		}
	}
	return ""
}

func joined(words ...string) string {
	command, _ := shell.Join(words...)
	return command
}

// head is a program with its subcommands.
func head(c shell.Command) []string {
	n := 1
	for n < min(3, len(c.Words)) && c.Words[n] != "" && c.Words[n][0] != '-' && strings.Trim(c.Words[n], "abcdefghijklmnopqrstuvwxyz:-") == "" {
		n++
	}
	return slices.Clone(c.Words[:n])
}

func options(c shell.Command) (names []string) {
	for _, word := range c.Words[1:] {
		if name, _, _ := strings.Cut(word, "="); len(name) > 1 && name[0] == '-' && name != "--" {
			names = append(names, name)
		}
	}
	return names
}

func wrongOption(c shell.Command, option string) string {
	if !slices.Contains(options(c), option) {
		return ""
	}
	return joined(append(head(c), option)...)
}

// rightOption gives the options that are new, with their values.
func rightOption(failed, c shell.Command, option string) string {
	if !slices.Equal(head(failed), head(c)) || slices.Contains(options(c), option) {
		return ""
	}
	words := head(c)
	for i, word := range c.Words {
		if !strings.HasPrefix(word, "-") || slices.Contains(failed.Words, word) {
			continue
		}
		words = append(words, word)
		if i+1 < len(c.Words) && !strings.HasPrefix(c.Words[i+1], "-") && !slices.Contains(failed.Words, c.Words[i+1]) {
			words = append(words, c.Words[i+1])
		}
	}
	return joined(words...)
}

func wrongTask(c shell.Command, name string) string {
	if i := slices.Index(c.Words, name); i > 0 && !c.Idle() {
		return placed(c.Dir, joined(c.Words[:i+1]...))
	}
	return ""
}

// rightTask gives a short command whose words have something of the task's name in them.
func rightTask(_, c shell.Command, name string) string {
	const longest, alike = 5, 4
	akin := func(word string) bool { return strings.Contains(word, name[:min(alike, len(name))]) }
	if c.Idle() || len(c.Words) > longest || !slices.ContainsFunc(c.Words, akin) {
		return ""
	}
	line := joined(slices.Concat(slices.Concat(c.Via...), c.Words)...)
	if len(c.Via) > 0 && !strings.Contains(c.Source, line) { // a wrapper's "--" is not among its words
		return ""
	}
	return placed(c.Dir, line)
}

// placed gives a command as it is run from the project's root.
func placed(dir, command string) string {
	enter := joined("cd", dir)
	switch {
	case dir == "" || command == "":
		return command
	case enter == "" || !shell.Inside(dir):
		return ""
	}
	return enter + " && " + command
}

func wrongProgram(c shell.Command, name string) string {
	if written := strings.Fields(c.Source); len(written) > 0 && written[0] == name {
		return joined(name)
	}
	return ""
}

// rightProgram gives what stands ahead of the same first argument, as it was written: the shell reader spells python3 as python.
func rightProgram(failed, c shell.Command, name string) string {
	before, after := strings.Fields(failed.Source), strings.Fields(c.Source)
	if len(before) < 2 || c.Idle() || slices.Index(after, name) == 0 {
		return ""
	}
	if i := slices.Index(after, before[1]); i > 0 {
		return plainWords(after[:i])
	}
	return ""
}

var pathSetting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|\s)PATH="?((?:\$PATH|\$HOME|[\w~./:-])+)"?(?:[\s;]|$)`)
})

// withPath gives a program with the PATH under which it was then found.
func (m *Misstep) withPath(program string, later []conversation.Step) string {
	for _, step := range m.successes(later) {
		match := pathSetting().FindStringSubmatch(step.Text)
		if match != nil && slices.ContainsFunc(commandsOf(step), func(c shell.Command) bool { return c.Is(program) }) {
			return `PATH="` + strings.ReplaceAll(match[1], "~/", "$HOME/") + `" ` + program
		}
	}
	return ""
}

// plainWords joins words that need no quotes, and so mean the same wherever they stand.
func plainWords(words []string) string {
	if line := strings.Join(words, " "); joined(append([]string{"x"}, words...)...) == "x "+line {
		return line
	}
	return ""
}

func wrongSetting(c shell.Command, _ string) string {
	if c.Idle() || c.Is("git") {
		return ""
	}
	return placed(c.Dir, launched(c))
}

func rightSetting(failed, c shell.Command, _ string) string {
	if !slices.Equal(head(failed), head(c)) {
		return ""
	}
	return placed(c.Dir, launched(c))
}

// launched is a command's head with the variables and wrappers that were written ahead of it.
func launched(c shell.Command) string {
	written, words := strings.Fields(c.Source), head(c)
	i := slices.IndexFunc(written, func(word string) bool {
		return !strings.Contains(word, "=") && path.Base(strings.TrimSuffix(word, "3")) == words[0]
	})
	if i < 0 {
		return ""
	}
	return plainWords(slices.Concat(written[:i+1], words[1:]))
}

func wrongEndpoint(c shell.Command, _ string) string {
	i := slices.IndexFunc(c.Words, func(word string) bool { return strings.HasPrefix(strings.TrimPrefix(word, "/"), "repos/") })
	if !c.Is("gh", "api") || i < 0 {
		return ""
	}
	address, _, _ := strings.Cut(strings.TrimPrefix(c.Words[i], "/"), "?")
	parts := strings.Split(address, "/")
	if len(parts) < 4 {
		return ""
	}
	parts[1], parts[2] = "OWNER", "REPO"
	for j, part := range parts {
		if strings.Trim(part, "0123456789") == "" || part == shell.Unknown {
			parts[j] = "N"
		}
	}
	return joined("gh", "api", strings.Join(parts, "/"))
}

// rightEndpoint gives another address that ends in the same name.
func rightEndpoint(failed, c shell.Command, _ string) string {
	ending := func(call string) string {
		name := strings.TrimSuffix(call, "/N")
		return call[strings.LastIndexByte(name, '/')+1:]
	}
	if wrong, right := wrongEndpoint(failed, ""), wrongEndpoint(c, ""); right != wrong && ending(right) == ending(wrong) {
		return right
	}
	return ""
}
