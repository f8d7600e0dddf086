package shell

import (
	_ "embed"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

//go:embed programs.toml
var programsFile string

// programs is read on first use. The file explains its fields.
var programs = sync.OnceValue(func() (table programTable) {
	if err := toml.NewDecoder(strings.NewReader(programsFile)).DisallowUnknownFields().Decode(&table); err != nil {
		panic(err) // the file is embedded, and the tests read it
	}
	return table
})

type (
	programTable struct {
		Idle, Shells, WriteAll, WriteLast, WriteInPlace, OneDash, TextOptions words

		Names, Spellings, Options map[string]string
		Wrappers, Leading         map[string]options
		Runners                   map[string]words
	}
	options struct {
		Valued, Chdir, Kept words
		Skip                int
	}
)

// words is a list that the file writes as one string.
type words []string

func (w *words) UnmarshalText(text []byte) error {
	*w = strings.Fields(string(text))
	return nil
}

func (w words) has(word string) bool { return slices.Contains(w, word) }

// programName drops a program's version, and its folder unless it is a script of the project.
func programName(word string) string {
	if dir := path.Dir(word); absolute(word) && !strings.HasSuffix(word, ".sh") || path.Base(dir) == ".bin" || strings.HasSuffix(dir, "venv/bin") || strings.HasSuffix(dir, "vendor/bin") {
		word = path.Base(word)
	}
	if at := strings.LastIndexByte(word, '@'); at > 0 {
		word = word[:at]
	}
	word = strings.TrimPrefix(strings.TrimSuffix(word, ".exe"), "./")
	if strings.HasPrefix(word, "python3.") {
		return "python"
	}
	if name, ok := programs().Names[word]; ok {
		return name
	}
	return word
}

// unwrap takes off the programs that only run the rest of their arguments.
func (c *Command) unwrap() {
	for range deepest {
		c.Words[0] = programName(c.Words[0])
		c.takeLeading()
		wrapper, n := c.wrapper()
		if n == 0 {
			return
		}
		inner := *c
		rest, _ := inner.takeOptions(c.Words[n:], wrapper)
		rest = rest[min(wrapper.Skip, len(rest)):]
		if dashes := slices.Index(rest, "--"); dashes == 0 || dashes > 0 && c.Is("mise") {
			rest = rest[dashes+1:]
		}
		for len(rest) > 0 && strings.Contains(rest[0], "=") {
			inner.Aside, rest = append(inner.Aside, rest[0]), rest[1:]
		}
		if len(rest) == 0 || c.Is("command", "-v") {
			return
		}
		c.Via, c.Words, c.Dir, c.Aside = append(c.Via, c.Words[:n:n]), rest, inner.Dir, inner.Aside
	}
}

func (c *Command) wrapper() (wrapper options, words int) {
	for n := min(2, len(c.Words)); n > 0; n-- {
		if wrapper, ok := programs().Wrappers[strings.Join(c.Words[:n], " ")]; ok {
			return wrapper, n
		}
	}
	return options{}, 0
}

// takeLeading takes the options ahead of a subcommand, as in git -C. Those that matter go to the end.
func (c *Command) takeLeading() {
	if leading, ok := programs().Leading[c.Words[0]]; ok {
		if rest, kept := c.takeOptions(c.Words[1:], leading); len(rest) > 0 || c.Is("make") {
			c.Words = slices.Concat(c.Words[:1], rest, kept)
		}
	}
}

// takeOptions reads options until the first operand, and follows those that change the folder.
func (c *Command) takeOptions(args []string, known options) (rest, kept []string) {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && args[0] != "--" {
		name, value, attached := strings.Cut(args[0], "=")
		args = args[1:]
		if !attached && len(args) > 0 && (known.Valued.has(name) || known.Chdir.has(name)) {
			value, args, attached = args[0], args[1:], true
		}
		option := name
		if attached {
			option += "=" + value
		}
		if known.Kept.has(name) {
			kept = append(kept, option)
			continue
		}
		c.Aside = append(c.Aside, option)
		if attached && known.Chdir.has(name) {
			c.Dir = Resolve(c.Dir, value)
		}
	}
	return args, kept
}

// script gives the text that a shell is told to run. A shell that runs a file is taken off instead.
func (c *Command) script() (text string, ok bool) {
	if c.Is("eval") {
		return strings.Join(c.Words[1:], " "), true
	}
	if !programs().Shells.has(c.Words[0]) {
		return "", false
	}
	rest, _ := new(Command).takeOptions(c.Words[1:], options{Valued: words{"-o", "-eo", "-euo"}})
	flags := c.Words[1 : len(c.Words)-len(rest)]
	switch {
	case len(rest) == 0 || slices.Contains(flags, "-n"):
	case slices.ContainsFunc(flags, func(flag string) bool {
		return strings.HasPrefix(flag, "-") && !strings.HasPrefix(flag, "--") && strings.Contains(flag, "c")
	}):
		return rest[0], true
	default:
		c.Via, c.Words = append(c.Via, c.Words[:1:1]), rest
		c.Words[0] = programName(c.Words[0])
	}
	return "", false
}

// respell gives a command the one spelling that it is compared in.
func (c *Command) respell() {
	if len(c.Words) < 2 {
		return
	}
	if spelling, ok := programs().Spellings[c.Words[0]+" "+c.Words[1]]; ok {
		c.Words = slices.Concat(strings.Fields(spelling), c.Words[2:])
	}
	own, runner := programs().Runners[c.Words[0]]
	if runner && !own.has(c.Words[1]) && !strings.HasPrefix(c.Words[1], "-") {
		c.Words = slices.Insert(c.Words, 1, "run")
	}
	if leading, ok := programs().Leading[c.Words[0]]; ok && c.Words[1] == "run" && (runner || c.Is("npm")) {
		rest, kept := c.takeOptions(c.Words[2:], leading)
		c.Words = slices.Concat(c.Words[:2], rest, kept)
	}
}

func (c *Command) noteWrites() {
	known, name := programs(), c.Words[0]
	inPlace := known.WriteInPlace.has(name) && slices.ContainsFunc(c.Words, func(word string) bool {
		return strings.HasPrefix(word, "-i") || strings.HasPrefix(word, "-pi") || word == "--in-place"
	})
	if !inPlace && !known.WriteAll.has(name) && !known.WriteLast.has(name) {
		return
	}
	var operands []string
	for i, word := range c.Words[1:] {
		if word != "" && word[0] != '-' && (c.Words[i] != "-e" || len(operands) == 0) {
			operands = append(operands, word)
		}
	}
	switch {
	case len(operands) == 0:
	case inPlace:
		operands = operands[1:]
	case known.WriteLast.has(name):
		operands = operands[len(operands)-1:]
	}
	for _, file := range operands {
		c.write(c.Dir, file)
	}
}

func (c *Command) write(dir, file string) {
	file = Resolve(dir, file)
	if file != "" && !strings.HasPrefix(file, "/dev/") && !strings.Contains(file, Unknown) {
		c.Writes = append(c.Writes, file)
	}
}
