package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// root stands for the project's root until a word is taken as a path.
const root = "⟦root⟧"

// A reader goes through a line as a shell would, but takes every branch once and runs nothing.
type reader struct {
	scope
	text     string
	depth    int
	commands []Command
}

// A scope is what a subshell takes a copy of.
type scope struct {
	dir, previous string
	vars          map[string]string
	// strict is set after set -e.
	strict bool
}

// A result names the commands that succeeded if a statement did: for certain, and when pipes are looked through.
// The binding ones end the line if they fail.
type result struct{ deciding, gating, binding []int }

func (a result) and(b result) result {
	return result{slices.Concat(a.deciding, b.deciding), slices.Concat(a.gating, b.gating), slices.Concat(a.binding, b.binding)}
}

func read(file *syntax.File, text, dir string) []Command {
	r := reader{scope: scope{dir: dir, previous: Unknown}, text: text}
	for _, i := range r.statements(file.Stmts, nil).deciding {
		r.commands[i].Decides = true
	}
	return r.commands
}

func (r *reader) statements(list []*syntax.Stmt, gates []int) (all result) {
	for _, s := range list {
		if len(r.commands) >= mostCommands {
			break
		} else if !r.strict {
			all = result{gating: all.binding, binding: all.binding}
		}
		all = all.and(r.statement(s, slices.Concat(gates, all.gating)))
	}
	return all
}

func (r *reader) statement(s *syntax.Stmt, gates []int) result {
	if s == nil || r.depth > deepest || len(r.commands) >= mostCommands {
		return result{}
	}
	r.depth++
	first, dir := len(r.commands), r.dir
	outcome := r.command(s, gates)
	r.depth--
	for _, to := range s.Redirs {
		if (to.Op == syntax.RdrOut || to.Op == syntax.AppOut || to.Op == syntax.RdrAll) && len(r.commands) > first {
			r.commands[len(r.commands)-1].write(dir, r.word(to.Word))
		}
	}
	if s.Negated || s.Background {
		return result{}
	}
	return outcome
}

func (r *reader) command(s *syntax.Stmt, gates []int) result {
	switch c := s.Cmd.(type) {
	case *syntax.CallExpr:
		return r.simple(c, r.source(s), gates)
	case *syntax.BinaryCmd:
		return r.binary(c, gates)
	case *syntax.Subshell:
		defer r.subshell()()
		return r.statements(c.Stmts, gates)
	case *syntax.Block:
		return r.statements(c.Stmts, gates)
	case *syntax.TimeClause:
		return r.statement(c.Stmt, gates)
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			r.statements(c.Then, slices.Concat(gates, r.statements(c.Cond, gates).gating))
		}
	case *syntax.DeclClause:
		r.assign(c.Args)
	case *syntax.ForClause, *syntax.WhileClause, *syntax.CaseClause:
		syntax.Walk(c, func(node syntax.Node) bool {
			inner, ok := node.(*syntax.Stmt)
			r.statement(inner, gates)
			return !ok
		})
	}
	return result{}
}

func (r *reader) binary(c *syntax.BinaryCmd, gates []int) result {
	r.depth-- // a long list is a deep tree, but is not nested
	defer func() { r.depth++ }()
	left := r.statement(c.X, gates)
	switch c.Op {
	case syntax.AndStmt:
		return left.and(r.statement(c.Y, slices.Concat(gates, left.gating)))
	case syntax.OrStmt:
		defer r.subshell()()
		r.statement(c.Y, gates)
		if len(r.commands) > 0 && r.commands[len(r.commands)-1].Is("exit") {
			return result{left.deciding, left.gating, left.gating}
		}
		return result{}
	default:
		return result{gating: left.gating}.and(r.statement(c.Y, gates))
	}
}

// subshell returns the function that ends it.
func (r *reader) subshell() func() {
	outer := r.scope
	r.vars = maps.Clone(outer.vars)
	return func() { r.scope = outer }
}

func (r *reader) source(s *syntax.Stmt) string {
	start, end := min(int(s.Pos().Offset()), len(r.text)), min(int(s.End().Offset()), len(r.text))
	if !s.End().IsValid() || end < start {
		end = len(r.text)
	}
	return strings.TrimRight(r.text[start:end], "; \n")
}

func (r *reader) simple(call *syntax.CallExpr, source string, gates []int) result {
	if len(call.Args) == 0 {
		r.assign(call.Assigns)
		return result{}
	}
	c := Command{Dir: r.dir, Source: source, Gates: gates}
	for _, word := range call.Args {
		c.Words = append(c.Words, r.word(word))
	}
	for _, a := range call.Assigns {
		if a.Name != nil && a.Value != nil {
			c.Aside = append(c.Aside, a.Name.Value+"="+r.word(a.Value))
		}
	}
	c.unwrap()
	if script, ok := c.script(); ok {
		return r.script(script, c.Dir, gates)
	}
	r.follow(c)
	c.respell()
	c.noteWrites()
	for i, word := range c.Words {
		c.Words[i] = strings.ReplaceAll(word, root, ".")
	}
	r.commands = append(r.commands, c)
	return result{deciding: []int{len(r.commands) - 1}, gating: []int{len(r.commands) - 1}}
}

func (r *reader) script(text, dir string, gates []int) result {
	file, err := parse(text)
	if err != nil {
		return result{}
	}
	defer r.subshell()()
	defer func(outer string) { r.text = outer }(r.text)
	r.text, r.dir, r.strict = text, dir, false
	return r.statements(file.Stmts, gates)
}

// follow takes in the commands that change the shell itself.
func (r *reader) follow(c Command) {
	switch to := c.Words[len(c.Words)-1]; {
	case c.Is("set"):
		r.strict = r.strict || c.Has("errexit") || len(c.Words) > 1 && strings.HasPrefix(c.Words[1], "-") && strings.Contains(c.Words[1], "e")
	case c.Is("popd"), c.Is("cd", "-"):
		r.dir, r.previous = r.previous, r.dir
	case c.Is("cd") && len(c.Words) == 1:
		r.dir, r.previous = "~", r.dir
	case c.Is("cd"), c.Is("pushd"):
		r.dir, r.previous = Resolve(r.dir, to), r.dir
	}
}

func (r *reader) assign(list []*syntax.Assign) {
	for _, a := range list {
		if a.Name == nil || a.Value == nil {
			continue
		}
		value := r.word(a.Value)
		if r.vars == nil {
			r.vars = map[string]string{}
		}
		r.vars[a.Name.Value] = value
	}
}

// longestValue bounds what a line that doubles its variables can make.
const longestValue = 4096

func (r *reader) word(word *syntax.Word) string {
	if word == nil {
		return Unknown
	}
	return r.parts(word.Parts, "")
}

// parts expands the parts of a word. A backslash escapes the given characters, or any if there are none.
func (r *reader) parts(parts []syntax.WordPart, escapable string) string {
	var text strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text.WriteString(unescape(p.Value, escapable))
		case *syntax.SglQuoted:
			text.WriteString(p.Value)
		case *syntax.DblQuoted:
			text.WriteString(r.parts(p.Parts, "\"\\$`"))
		case *syntax.ParamExp:
			text.WriteString(r.variable(p))
		case *syntax.CmdSubst:
			text.WriteString(r.substitution(p))
		default:
			text.WriteString(Unknown)
		}
	}
	return text.String()
}

func unescape(text, escapable string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
			i++
		}
		plain = append(plain, text[i])
	}
	return string(plain)
}

func (r *reader) variable(p *syntax.ParamExp) string {
	if p.Param == nil || p.Exp != nil || p.Repl != nil || p.Slice != nil || p.Index != nil || p.Length {
		return Unknown
	}
	switch value, set := r.vars[p.Param.Value]; {
	case set && len(value) <= longestValue:
		return value
	case p.Param.Value == "HOME":
		return "~"
	case p.Param.Value == "PWD":
		return r.here()
	case p.Param.Value == "CLAUDE_PROJECT_DIR" || p.Param.Value == "PROJECT": // a kept command has the second for the root
		return root
	}
	return Unknown
}

func (r *reader) here() string {
	if Inside(r.dir) {
		return strings.TrimSuffix(root+"/"+r.dir, "/")
	}
	return r.dir
}

func (r *reader) substitution(s *syntax.CmdSubst) string {
	defer r.subshell()()
	first := len(r.commands)
	r.statements(s.Stmts, nil)
	if len(r.commands) != first+1 {
		return Unknown
	}
	switch c := r.commands[first]; {
	case c.Is("pwd"):
		return r.here()
	case c.Is("git", "rev-parse", "--show-toplevel") && Inside(c.Dir):
		return root
	}
	return Unknown
}
