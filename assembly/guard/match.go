package guard

import (
	"path"
	"slices"
	"strings"
)

// A match is one way to break a rule. All of its conditions must hold. The head of rules.toml explains them.
type match struct {
	Run                      []string
	With                     []words
	Without                  words
	Operand, Line, Statement *pattern

	Above, Inside, Writes, Touches, IfUnset string
}

func (m match) fits(c call, where places) bool {
	if m.Run != nil && !slices.ContainsFunc(m.Run, c.is) {
		return false
	}
	return !slices.ContainsFunc(m.With, c.lacks) && !m.Without.hasAny(c.options) && !m.Without.hasAny(c.operands) && !m.Without.hasAny(c.settings) &&
		(m.Operand == nil || m.Operand.matchesAny(c.operands)) &&
		(m.Line == nil || m.Line.matchesAny([]string{strings.Join(c.operands, " ")})) &&
		(m.Statement == nil || m.Statement.matchesAny(statements(c))) &&
		m.fitsPlaces(c, where)
}

func (m match) fitsPlaces(c call, where places) bool {
	return (m.Above == "" || where.any(m.Above, above, c.dir, c.targets())) &&
		(m.Inside == "" || where.any(m.Inside, inside, c.dir, c.operands)) &&
		(m.Writes == "" || where.any(m.Writes, inside, c.dir, c.written())) &&
		(m.Touches == "" || where.any(m.Touches, inside, c.dir, c.touched())) &&
		(m.IfUnset == "" || where.any(m.IfUnset, above, c.dir, emptied(c.operands)))
}

// is reports whether the call starts with a program and its subcommands, as in "git push".
func (c call) is(command string) bool {
	program, rest, _ := strings.Cut(command, " ")
	if ok, _ := path.Match(program, c.name); !ok {
		return false
	}
	subcommands := strings.Fields(rest)
	return len(c.operands) >= len(subcommands) && slices.EqualFunc(c.operands[:len(subcommands)], subcommands, strings.EqualFold)
}

// lacks reports whether the call has none of the words. A long option counts when it is cut short, as getopt takes it.
func (c call) lacks(wanted words) bool {
	return !wanted.hasAny(c.operands) && !slices.ContainsFunc(c.options, func(option string) bool {
		return slices.ContainsFunc(wanted, func(word string) bool { return word == option || len(option) > 4 && strings.HasPrefix(word, option) })
	})
}

// emptied gives the operands that hold an unset variable as the shell would, where that leaves an absolute path.
func emptied(operands []string) (paths []string) {
	for _, operand := range operands {
		if rest := strings.ReplaceAll(operand, unset, ""); rest != operand && path.IsAbs(rest) {
			paths = append(paths, rest)
		}
	}
	return paths
}

var sqlAside = lazy(`(?s)'[^']*'|--[ \t][^\n]*|/\*.*?\*/`)

// statements splits what a database's client is given, leaving out strings and comments.
func statements(c call) (list []string) {
	for _, text := range slices.Concat(c.operands, c.values, []string{c.input}) {
		for statement := range strings.SplitSeq(sqlAside.compiled().ReplaceAllString(text, " "), ";") {
			list = append(list, strings.Join(strings.Fields(statement), " "))
		}
	}
	return list
}
