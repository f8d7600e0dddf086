package guard

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// run lists a call, and whatever it would start in turn.
func (r *reader) run(argv []string, input string) string {
	defer func() { r.depth-- }()
	r.enter()
	if r.err != nil || len(argv) == 0 {
		return ""
	}
	if _, ok := r.functions[argv[0]]; ok {
		return r.invoke(argv[0], argv[1:], input)
	}
	c, known := call{source: r.source, name: programName(argv[0]), dir: r.dir, input: input}, programs()
	r.noteHarm(c, argv[1:])
	if w, args, ok := wrapperOf(c.name, argv[1:]); ok {
		return r.unwrap(w, c, args)
	}
	switch {
	case known.Shells.has(c.name):
		return r.shell(c, argv[1:])
	case known.Interpreters.has(c.name):
		return r.interpret(c, argv[1:])
	case c.name == "find":
		return r.find(argv[1:])
	case c.name == "apply_patch":
		c.writes = patched(input + strings.Join(argv[1:], "\n"))
	case strings.Contains(argv[0], "/") && slices.Contains([]string{"", ".sh"}, path.Ext(c.name)) && r.contents(argv[0]) != unknown:
		return r.execute(r.contents(argv[0]), argv, input)
	}
	c.parse(argv[1:], known.Valued[c.name], false)
	for _, name := range known.Settings {
		if value := r.Get(name).Str; !strings.Contains(value, markStart) {
			c.settings = append(c.settings, name+"="+value)
		}
	}
	r.calls = append(r.calls, c)
	return r.builtin(c, argv[1:])
}

// wrapperOf finds a program, or a program's subcommand, that runs the rest of its arguments. The longest name wins.
func wrapperOf(name string, args []string) (w wrapper, rest []string, ok bool) {
	for range 3 {
		found, wraps := programs().Wrappers[name]
		next := call{}
		next.parse(args, programs().Valued[name], true)
		if wraps && (!found.Packaged || found.runsPackage(args)) {
			w, rest, ok = found, args, true
		}
		if len(next.operands) == 0 {
			break
		}
		name, args = name+" "+next.operands[0], next.operands[1:]
	}
	return w, rest, ok
}

// runsPackage tells a package's program from a package manager's own subcommands, and from a project's scripts.
func (w wrapper) runsPackage(args []string) bool {
	c := call{}
	c.parse(args, w.Valued, true)
	return len(c.operands) > w.Skip && programs().Packaged.has(programName(c.operands[w.Skip]))
}

func (r *reader) unwrap(w wrapper, c call, args []string) string {
	defer r.subshell()()
	c.parse(args, w.Valued, true)
	if w.Inert.hasAny(c.options) {
		return strings.Join(c.operands, "\n")
	}
	after := call{}
	after.parse(c.operands[min(w.Skip, len(c.operands)):], w.Valued, true)
	argv := r.takeAssignments(after.operands)
	if w.Distant {
		r.dir = nowhere
	}
	switch {
	case c.name == "xargs":
		return r.run(withItems(c, argv), "")
	case c.name == "env" && c.has("-S", "--split-string"):
		return r.script(strings.Join(slices.Concat(c.values[max(len(c.values)-1, 0):], argv), " "), c.input)
	case len(argv) == 0 && (c.name == "ssh" || c.name == "sudo" && c.has("-s", "-i")):
		return r.script(c.input, "")
	case w.Joins || c.has("--call", "--shell-mode") || c.name == "npx" && c.has("-c"):
		return r.script(strings.Join(argv, " "), c.input)
	}
	return r.run(argv, c.input)
}

// takeAssignments sets the variables that env and sudo take ahead of a command, and returns the command.
func (r *reader) takeAssignments(argv []string) []string {
	for len(argv) > 0 {
		name, value, ok := strings.Cut(argv[0], "=")
		if !ok || strings.Contains(argv[0], " ") && len(argv) == 1 {
			break
		}
		r.assign(name, value)
		argv = argv[1:]
	}
	return argv
}

// withItems gives a command the items that xargs reads.
func withItems(xargs call, argv []string) []string {
	items := strings.Fields(cmp.Or(xargs.input, unknown))
	if len(argv) == 0 {
		argv = []string{"echo"}
	}
	for _, placeholder := range append(xargs.values, "{}") {
		if xargs.has("-I", "-i", "--replace") && strings.Trim(placeholder, "0123456789") != "" {
			return substitute(argv, placeholder, items)
		}
	}
	return slices.Concat(argv, items)
}

// substitute puts all the items in place of a word that is the placeholder, and the first into a word that holds it.
func substitute(argv []string, placeholder string, items []string) (filled []string) {
	for _, word := range argv {
		if word == placeholder || len(items) == 0 {
			filled = append(filled, items...)
		} else {
			filled = append(filled, strings.ReplaceAll(word, placeholder, items[0]))
		}
	}
	return filled
}

// shell reads the script that a shell is given: after -c, in a file, or as its input.
func (r *reader) shell(c call, args []string) string {
	valued := programs().Valued[c.name] // su and script take the script as the value of -c
	if valued == nil {
		c.parse(args, words{"-o", "-O", "--rcfile", "--init-file"}, true)
	} else {
		c.parse(args, valued, false)
	}
	switch {
	case c.has("-n"):
		return ""
	case valued != nil && c.has("-c", "--command") && len(c.values) > 0:
		return r.execute(c.values[len(c.values)-1], nil, c.input)
	case c.has("-c") && len(c.operands) > 0:
		return r.execute(c.operands[0], c.operands[1:], c.input)
	case valued != nil || c.has("-s") || readsInput(c.operands):
		return r.execute(c.input, nil, "")
	}
	r.calls = append(r.calls, c)
	return r.execute(r.contents(c.operands[0]), c.operands, c.input)
}

func readsInput(operands []string) bool {
	return len(operands) == 0 || operands[0] == "-" || operands[0] == "/dev/stdin"
}

// execute reads a script in a shell of its own, unless its first line names another interpreter.
func (r *reader) execute(script string, args []string, input string) string {
	if first, _, _ := strings.Cut(script, "\n"); strings.HasPrefix(first, "#!") && !strings.Contains(first, "sh") {
		return unknown
	}
	defer r.subshell()()
	r.args = nil
	if len(args) > 0 {
		r.args = args
	}
	return r.script(script, input)
}
