package guard

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"dissonance/telemetry"
)

// The limits on one script. A loop is followed for its first few values, and for one alone once half the steps are spent.
const (
	longestText = 1 << 20
	mostSteps   = 20_000
	deepest     = 200
	mostTurns   = 12
)

// A reader goes through a script as a shell would, but takes every branch and runs nothing. It follows
// variables, the working directory, and text that passes through pipes and files, and lists the calls.
type reader struct {
	scope
	home string
	// roots are those of the policy's checkouts.
	roots     []string
	where     places
	functions map[string]function
	// files are those whose text the script itself has given.
	files map[string]string
	// outputs are those of the substitutions that have been read.
	outputs map[syntax.Node]string
	// text is the script being read, and source the statement.
	text, source string
	steps, depth int

	calls []call
	err   error
}

// A function is a body, and the script that declared it.
type function struct {
	body *syntax.Stmt
	text string
}

func newReader(p Policy) *reader {
	r := &reader{
		scope: scope{dir: resolve(nowhere, p.Dir), env: p.Env, vars: map[string]expand.Variable{}},
		home:  resolve(nowhere, p.Home), roots: p.roots(), where: newPlaces(p),
		functions: map[string]function{}, files: map[string]string{}, outputs: map[syntax.Node]string{},
	}
	r.assign("HOME", r.home)
	return r
}

// script reads shell that is given input, and returns what can be told of its output. So do the methods below.
func (r *reader) script(text, input string) string {
	file, err := parse(text)
	if err != nil {
		r.err = cmp.Or(r.err, err)
		return unknown
	}
	outer := r.text
	defer func() { r.text = outer }()
	r.text = text
	return r.statements(file.Stmts, input)
}

// parse also takes zsh, which agents use where it is the login shell.
func parse(text string) (*syntax.File, error) {
	if len(text) > longestText {
		return nil, errors.New("it is over 1 MiB long")
	}
	file, err := syntax.NewParser().Parse(telemetry.ShellSource(text), "")
	if err != nil {
		if file, zshErr := syntax.NewParser(syntax.Variant(syntax.LangZsh)).Parse(telemetry.ShellSource(text), ""); zshErr == nil {
			return file, nil
		}
	}
	return file, err
}

func (r *reader) statements(list []*syntax.Stmt, input string) string {
	var output strings.Builder
	for _, s := range list {
		output.WriteString(r.statement(s, input))
	}
	return bounded(output.String())
}

// enter counts a step into something nested, and sets err once a limit is passed. The caller lowers the depth again.
func (r *reader) enter() {
	r.steps, r.depth = r.steps+1, r.depth+1
	if r.steps > mostSteps || r.depth > deepest {
		r.err = cmp.Or(r.err, errors.New("it has too many parts"))
	}
}

func (r *reader) statement(s *syntax.Stmt, input string) string {
	outer := r.source
	defer func() { r.source, r.depth = outer, r.depth-1 }()
	r.enter()
	if r.err != nil {
		return unknown
	}
	r.source = r.sourceOf(s)
	files := r.redirect(s.Redirs, input)
	if len(s.Redirs) > 0 {
		r.calls = append(r.calls, files)
	}
	output := r.command(s.Cmd, files.input)
	if len(files.writes) > 0 && !strings.Contains(output, download) { // saving a download is the way to run one
		r.save(resolve(r.dir, files.writes[0]), output, slices.ContainsFunc(s.Redirs, func(to *syntax.Redirect) bool { return to.Op == syntax.AppOut }))
	}
	return output
}

func (r *reader) save(file, text string, appended bool) {
	if before, seen := r.files[file]; appended && seen {
		text = before + text
	} else if appended {
		text = unknown + "\n" + text
	}
	r.files[file] = bounded(text)
}

func (r *reader) sourceOf(s *syntax.Stmt) string {
	return strings.TrimRight(r.text[s.Pos().Offset():min(int(s.End().Offset()), len(r.text))], "; \n")
}

// redirect returns a nameless call that holds a statement's files and its input.
func (r *reader) redirect(list []*syntax.Redirect, input string) call {
	c := call{source: r.source, dir: r.dir, input: input}
	for _, redirect := range list {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			c.input = r.document(redirect)
		case syntax.WordHdoc:
			c.input = r.literal(redirect.Word)
		case syntax.RdrIn, syntax.DplIn:
			file := r.literal(redirect.Word)
			c.reads, c.input = append(c.reads, file), r.contents(file)
		default:
			c.writes = append(c.writes, r.fields(redirect.Word)...)
		}
	}
	return c
}

func (r *reader) contents(file string) string {
	switch {
	case file == "/dev/null":
		return ""
	case r.where.any("secrets", inside, r.dir, []string{file}):
		return secret
	}
	return cmp.Or(r.files[resolve(r.dir, file)], unknown)
}

func (r *reader) command(command syntax.Command, input string) string {
	switch c := command.(type) {
	case nil:
		return input
	case *syntax.CallExpr:
		return r.simple(c, input)
	case *syntax.BinaryCmd:
		return r.binary(c, input)
	case *syntax.Subshell:
		defer r.subshell()()
		return r.statements(c.Stmts, input)
	case *syntax.DeclClause:
		r.assignAll(c.Args)
		return ""
	case *syntax.FuncDecl:
		r.declare(c)
		return ""
	case *syntax.ForClause:
		if loop, ok := c.Loop.(*syntax.WordIter); ok {
			return r.loop(loop, c.Do, input)
		}
	}
	return r.within(command, input)
}

// within reads every statement and substitution under a node.
func (r *reader) within(node syntax.Node, input string) (output string) {
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			output = bounded(output + r.statement(n, input))
		case *syntax.CmdSubst:
			defer r.subshell()()
			r.outputs[n] = r.statements(n.Stmts, "")
		case *syntax.ProcSubst:
			defer r.subshell()()
			r.outputs[n] = r.statements(n.Stmts, "")
		default:
			return true
		}
		return false
	})
	return output
}

// subshell returns the function that ends it.
func (r *reader) subshell() func() {
	outer := r.scope
	r.vars = maps.Clone(outer.vars)
	return func() { r.scope = outer }
}

func (r *reader) binary(c *syntax.BinaryCmd, input string) string {
	r.depth-- // a long list is a deep tree, but is not nested
	defer func() { r.depth++ }()
	if c.Op != syntax.Pipe && c.Op != syntax.PipeAll {
		return r.statements([]*syntax.Stmt{c.X, c.Y}, input)
	}
	leave := r.subshell()
	piped := r.statement(c.X, input)
	leave()
	defer r.subshell()()
	first := len(r.calls)
	output := r.statement(c.Y, piped)
	for i := range r.calls[first:] {
		if slices.Contains([]string{download, decoded, secretSent, jobsReplaced}, r.calls[first+i].name) {
			r.calls[first+i].source = r.source // the whole pipeline is at fault
		}
	}
	return output
}

func (r *reader) simple(c *syntax.CallExpr, input string) string {
	argv := r.fields(c.Args...)
	if len(c.Args) > 0 && len(c.Assigns) > 0 {
		defer r.subshell()()
	}
	r.assignAll(c.Assigns)
	return r.run(argv, input)
}

func (r *reader) loop(over *syntax.WordIter, body []*syntax.Stmt, input string) (output string) {
	values := r.fields(over.Items...)
	if len(values) == 0 {
		values = []string{unknown}
	}
	for turn, value := range values {
		if turn == mostTurns || turn > 0 && r.steps > mostSteps/2 {
			break
		}
		r.assign(over.Name.Value, value)
		output = r.statements(body, input)
	}
	return output
}

// declare reads a function's body at once, since a trap or a later command may call it.
func (r *reader) declare(f *syntax.FuncDecl) {
	if f.Name != nil {
		r.functions[f.Name.Value] = function{f.Body, r.text}
		if multiplies(f) {
			r.note(forkBomb)
		}
	}
	defer r.subshell()()
	r.statement(f.Body, "")
}

// multiplies reports whether a function pipes itself into itself, or starts itself in the background.
func multiplies(f *syntax.FuncDecl) bool {
	itself := func(s *syntax.Stmt) bool {
		c, ok := s.Cmd.(*syntax.CallExpr)
		return ok && len(c.Args) == 1 && c.Args[0].Lit() == f.Name.Value
	}
	for node := range syntax.Preorder(f.Body) {
		if s, ok := node.(*syntax.Stmt); ok && s.Background && itself(s) {
			return true
		}
		if b, ok := node.(*syntax.BinaryCmd); ok && b.Op == syntax.Pipe && itself(b.X) && itself(b.Y) {
			return true
		}
	}
	return false
}

// invoke reads a function with its arguments. It is hidden from itself meanwhile, which ends recursion.
func (r *reader) invoke(name string, args []string, input string) string {
	f, text, outer := r.functions[name], r.text, r.args
	delete(r.functions, name)
	defer func() { r.functions[name], r.text, r.args = f, text, outer }()
	r.text, r.args = f.text, append([]string{name}, args...)
	return r.statement(f.body, input)
}

// note lists something that is no program, under its mark.
func (r *reader) note(mark string) {
	r.calls = append(r.calls, call{source: r.source, name: mark, dir: r.dir})
}
