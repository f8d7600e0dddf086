package shell

import (
	"slices"
	"strings"
)

// Fits reports whether the command has at least a pattern's words: its wrappers, its program, its first operand
// in that place, its other operands in their order, and its options and variables in any order or spelling.
func (c Command) Fits(pattern Command) bool {
	wanted := pattern.from(0)
	for i := range len(c.Via) + 1 {
		if words := c.from(i); len(wanted) > 0 && len(words) > 0 && words[0] == wanted[0] && fits(words, c.Aside, wanted, pattern.Aside) {
			return true
		}
	}
	return false
}

// from gives the words from a wrapper on.
func (c Command) from(wrapper int) []string {
	if wrapper == len(c.Via) {
		return c.Words
	}
	return append(slices.Concat(c.Via[wrapper:]...), c.Words...)
}

func fits(words, aside, wanted, wantedAside []string) bool {
	options, operands := sorted(words)
	wantedOptions, wantedOperands := sorted(wanted)
	for _, option := range aside {
		name, _, _ := strings.Cut(option, "=")
		options = append(options, option, name)
	}
	wantedOptions = append(wantedOptions, wantedAside...)
	for i, operand := range wantedOperands {
		at := slices.Index(operands, operand)
		if at < 0 || at > 0 && i == 0 {
			return false
		}
		operands = operands[at+1:]
	}
	return !slices.ContainsFunc(wantedOptions, func(option string) bool { return !slices.Contains(options, option) })
}

// sorted gives each option in its long spelling, with and without its value, and the operands. A message is neither.
func sorted(words []string) (options, operands []string) {
	known := programs()
	for i := 1; i < len(words); i++ {
		word := words[i]
		if len(word) < 2 || word[0] != '-' || word == "--" {
			operands = append(operands, word)
			continue
		}
		name, _, attached := strings.Cut(word, "=")
		if attached {
			options = append(options, word)
		}
		for _, name = range unclustered(words[0], name) {
			if long, ok := known.Options[strings.Join(slices.Concat(words[:1], operands[:min(len(operands), 1)], []string{name}), " ")]; ok {
				name = long
			}
			options = append(options, name)
		}
		if !attached && known.TextOptions.has(name) {
			i++
		}
	}
	return options, operands
}

// unclustered splits -rf into -r and -f, for the programs that take it so.
func unclustered(program, option string) (options []string) {
	if strings.HasPrefix(option, "--") || programs().OneDash.has(program) {
		return []string{option}
	}
	for _, letter := range option[1:] {
		options = append(options, "-"+string(letter))
	}
	return options
}
