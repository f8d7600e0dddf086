package guard

import "strings"

var (
	stringLiteral = lazy(`"([^"\n]*)"|'([^'\n]*)'`)
	shellOut      = lazy(`\b(?:system|popen|Popen|exec|execSync|run|call|check_call|check_output)\(\s*(\[[^\]\n]*\]|"[^"\n]*"|'[^'\n]*')`)
	removeTree    = lazy(`\b(?:rmtree|rmSync|rm_rf)\(\s*(?:[\w.]*expanduser\()?["']([^"'\n]+)["']\s*[,)]`)
)

// interpret looks into code that is given to Python, Node and the like on the command line or as
// input. It sees the paths and the commands that stand there as whole strings, and no more.
func (r *reader) interpret(c call, args []string) string {
	c.parse(args, programs().Valued[c.name], !programs().WriteInPlace.has(c.name))
	code := strings.Join(c.values, "\n")
	if !c.has("-c", "-e", "-E", "-r", "-m", "-p", "--eval", "--print") {
		code = c.input
		if !readsInput(c.operands) {
			code = r.contents(c.operands[0])
		}
	}
	if mark := strings.TrimSpace(code); mark == download || mark == decoded {
		r.note(mark)
	}
	c.reads = r.stringsIn(code)
	r.calls = append(r.calls, c)
	r.commandsIn(code)
	if c.name == "python" && first(args) == "-m" {
		r.run(args[1:], c.input)
	} else if programs().Consoles.has(programName(first(c.operands))) {
		r.run(c.operands, c.input)
	}
	return unknown
}

func (r *reader) stringsIn(code string) (list []string) {
	for _, found := range stringLiteral.compiled().FindAllStringSubmatch(code, -1) {
		text := found[1] + found[2]
		if text == "~" || strings.HasPrefix(text, "~/") {
			text = r.home + text[1:]
		}
		list = append(list, text)
	}
	return list
}

// commandsIn reads the commands that code hands to the system. A string that is not shell was no command.
func (r *reader) commandsIn(code string) {
	defer r.subshell()()
	for _, found := range shellOut.compiled().FindAllStringSubmatch(code, -1) {
		argv := r.stringsIn(found[1])
		if found[1][0] == '[' {
			r.run(argv, "")
		} else if _, err := parse(first(argv)); err == nil {
			r.script(first(argv), "")
		}
	}
	for _, found := range removeTree.compiled().FindAllString(code, -1) {
		r.run(append([]string{"rm", "-r"}, r.stringsIn(found)...), "")
	}
}
