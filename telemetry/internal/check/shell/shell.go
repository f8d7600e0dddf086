// Package shell reads a line of shell as the simple commands that it runs, and builds lines from words.
//
// It is pure. It looks through cd, pipes, subshells, wrappers and sh -c, and gives each command one spelling.
package shell

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"dissonance/telemetry/internal/shallow"
)

// Unknown stands, in a word or a folder, for text that only running the line would give.
const Unknown = "⟦?⟧"

// The limits on one line. What lies past them is not read.
const (
	longestLine  = 256 << 10
	mostCommands = 500
	deepest      = 40
	longestBuilt = 400
)

// A Command is one program that a line runs.
type Command struct {
	// Words are the program and its arguments with no wrapper, in one spelling: `mise lint` is `mise run lint`.
	Words []string
	// Via are the wrappers that it was run through, each as its words: npx, uv run, sudo.
	Via [][]string
	// Aside are the variables that were set for it, and the options that Words leaves out, each with any value after an equals sign.
	Aside []string
	// Dir is its folder: empty at the project's root, relative inside it, and otherwise absolute or under ~.
	Dir string
	// Source is how it was written.
	Source string
	// Writes are the files that it is seen to change: by redirection, sed -i, tee, mv and the like. They are given as Dir is.
	Writes []string
	// Gates are the places in the line of the commands that must succeed for it to run. A pipe is looked through.
	Gates []int
	// Decides is set if the line fails when it does, so not before a pipe, a semicolon or ||.
	Decides bool
}

// Parse gives the commands of a line that starts in dir, in order. Of a line that was cut short it reads what it can.
func Parse(line, dir string) []Command {
	for _, text := range []string{line, upTo(line, strings.Index(line, "<<")), upTo(line, strings.LastIndexByte(line, '\n')), upTo(line, strings.IndexAny(line, `"'`))} {
		if file, err := parse(text, syntax.RecoverErrors(deepest)); err == nil {
			return read(file, text, dir)
		}
	}
	return nil
}

func upTo(line string, end int) string {
	if end < 0 {
		return line
	}
	return line[:end]
}

// Strict is Parse from the project's root, for a line that must be whole.
func Strict(line string) ([]Command, error) {
	file, err := parse(line)
	if err != nil {
		return nil, err
	}
	return read(file, line, ""), nil
}

func parse(text string, options ...syntax.ParserOption) (*syntax.File, error) {
	return syntax.NewParser(options...).Parse(shallow.Reader(text[:min(len(text), longestLine)]), "")
}

// Join builds a command from its words, quoted so that a shell reads the same words back. It builds none
// if a word cannot be shown whole in a line of Markdown code, or if the command is too long for a rule.
func Join(words ...string) (command string, ok bool) {
	quoted := make([]string, len(words))
	for i, word := range words {
		if !utf8.ValidString(word) || strings.Contains(word, Unknown) || strings.ContainsFunc(word, func(r rune) bool { return r == '`' || !unicode.IsPrint(r) }) {
			return "", false
		}
		quoted[i] = word
		if word == "" || strings.ContainsFunc(word, special) || word[0] == '=' || i == 0 && (strings.Contains(word, "=") || syntax.IsKeyword(word)) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	command = strings.Join(quoted, " ")
	if command == "" || len(command) > longestBuilt {
		return "", false
	}
	return command, true
}

func special(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=,+@%", r)
}

// String gives the words, for a person to read. Join builds a command to run.
func (c Command) String() string {
	return strings.ReplaceAll(strings.Join(c.Words, " "), Unknown, "…")
}

// Is reports whether the command starts with these words.
func (c Command) Is(words ...string) bool {
	return len(c.Words) >= len(words) && slices.Equal(c.Words[:len(words)], words)
}

// Has reports whether one of these words is an argument.
func (c Command) Has(words ...string) bool {
	return slices.ContainsFunc(c.Words[1:], func(word string) bool { return slices.Contains(words, word) })
}

// Idle reports whether the command only moves about, prints or looks, as cd, echo and grep do.
func (c Command) Idle() bool { return programs().Idle.has(c.Words[0]) }

// Vague reports whether a part of the command is Unknown.
func (c Command) Vague() bool {
	return strings.Contains(c.Dir, Unknown) || slices.ContainsFunc(c.Words, func(word string) bool { return strings.Contains(word, Unknown) })
}

// Inside reports whether a folder or file, given as Command.Dir is, is known to be in the project.
func Inside(file string) bool {
	return !absolute(file) && file != ".." && !strings.HasPrefix(file, "../") && !strings.Contains(file, Unknown)
}

func absolute(file string) bool {
	return strings.HasPrefix(file, "/") || strings.HasPrefix(file, "~") || len(file) > 2 && file[1] == ':' && (file[2] == '/' || file[2] == '\\')
}

// Resolve gives a file that is named in a folder as Command.Dir is given.
func Resolve(dir, file string) string {
	switch rest, rooted := strings.CutPrefix(file, root); {
	case rooted:
		file = path.Join(".", rest)
	case strings.HasPrefix(file, Unknown):
		return Unknown
	case absolute(file):
		file = path.Clean(file)
	case dir == Unknown:
		return Unknown
	default:
		file = path.Join(dir, ".", file)
	}
	if file == "." {
		return ""
	}
	return file
}
