package guard

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Marks stand for text that only running the script would give. They pass through expansion like any word.
const (
	markStart = "⟦"
	unknown   = "⟦?⟧"
	// unset is a variable that neither the script nor the environment sets.
	unset    = "⟦unset⟧"
	download = "⟦download⟧"
	decoded  = "⟦decoded⟧"
	secret   = "⟦secret⟧"
)

// These marks stand for harm that no one program does.
const (
	forkBomb     = "⟦fork-bomb⟧"
	secretSent   = "⟦secret-sent⟧"
	jobsReplaced = "⟦jobs-replaced⟧"
	stashDropped = "⟦stash-dropped⟧"
)

func unmark(text string) string {
	return strings.NewReplacer(unknown, "…", unset, "…", download, "…", decoded, "…", secret, "…").Replace(text)
}

// bounded gives up on text that a script has grown too long.
func bounded(text string) string {
	if len(text) > longestText {
		return unknown
	}
	return text
}

// A scope is what a subshell takes a copy of. It is the environment that words are expanded in.
type scope struct {
	dir  string
	env  []string
	vars map[string]expand.Variable
	// args are $0 and those after it, where they are known.
	args []string
	// sourced is set once an unseen file may have set any variable.
	sourced bool
	// defaulted are the variables for which the word at hand has a default.
	defaulted []string
}

func scalar(value string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func array(values []string) expand.Variable {
	return expand.Variable{Set: true, Kind: expand.Indexed, List: values}
}

func (s *scope) Get(name string) expand.Variable {
	if value, ok := s.vars[name]; ok {
		return value
	}
	if user, ok := strings.CutPrefix(name, "HOME "); ok {
		return scalar("/home/" + user)
	}
	switch n, err := strconv.Atoi(name); {
	case name == "IFS":
		return expand.Variable{}
	case name == "PWD":
		return scalar(s.dir)
	case (name == "@" || name == "*") && s.args != nil:
		return array(s.args[1:])
	case err == nil && n < len(s.args):
		return scalar(s.args[n])
	}
	return s.inherited(name)
}

func (s *scope) inherited(name string) expand.Variable {
	for _, pair := range slices.Backward(s.env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return scalar(value)
		}
	}
	switch {
	case slices.Contains(s.defaulted, name):
		return expand.Variable{}
	case s.sourced || !syntax.ValidName(name) || name == "RANDOM":
		return scalar(unknown)
	}
	return scalar(unset)
}

func (s *scope) Set(name string, value expand.Variable) error {
	s.vars[name] = value
	return nil
}

func (s *scope) Each(func(string, expand.Variable) bool) {}

func (s *scope) assign(name, value string) { s.vars[name] = scalar(bounded(value)) }

func (r *reader) assignAll(list []*syntax.Assign) {
	for _, a := range list {
		switch {
		case a.Array != nil && a.Name != nil:
			var values []string
			for _, element := range a.Array.Elems {
				values = append(values, r.fields(element.Value)...)
			}
			r.vars[a.Name.Value] = array(values)
		case a.Name == nil || a.Naked || a.Index != nil || a.Name.Value == "IFS":
			r.within(a, "")
		case a.Append:
			r.assign(a.Name.Value, r.Get(a.Name.Value).String()+r.literal(a.Value))
		default:
			r.assign(a.Name.Value, r.literal(a.Value))
		}
	}
}

// prepare reads the commands inside a word, and returns how to expand it.
func (r *reader) prepare(word *syntax.Word) *expand.Config {
	r.within(word, "")
	r.defaulted = nil
	for node := range syntax.Preorder(word) {
		if p, ok := node.(*syntax.ParamExp); ok && p.Exp != nil && p.Param != nil {
			switch name := p.Param.Value; p.Exp.Op {
			case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
				r.defaulted = append(r.defaulted, name)
			case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
				if r.Get(name).Str == unset {
					r.assign(name, unknown)
				}
			}
		}
	}
	return &expand.Config{Env: &r.scope, ExtGlob: true, CmdSubst: r.commandOutput, ProcSubst: r.processFile}
}

func (r *reader) commandOutput(w io.Writer, node *syntax.CmdSubst) error {
	output := r.outputs[node]
	if strings.TrimSpace(output) == "" {
		output = unknown
	}
	_, err := io.WriteString(w, output)
	return err
}

func (r *reader) processFile(node *syntax.ProcSubst) (string, error) {
	file := fmt.Sprintf("/dev/fd/%d", 63+len(r.files))
	r.files[file] = r.outputs[node]
	return file, nil
}

// fields expands words. One that only a running shell could expand, such as a sum of unknowns, is unknown.
func (r *reader) fields(list ...*syntax.Word) (all []string) {
	for _, word := range list {
		if word == nil {
			continue
		}
		fields, err := expand.Fields(r.prepare(word), word)
		if err != nil {
			fields = []string{unknown}
		}
		all = append(all, fields...)
	}
	return all
}

func (r *reader) literal(word *syntax.Word) string { return r.expandWith(expand.Literal, word) }

func (r *reader) document(redirect *syntax.Redirect) string {
	if end := redirect.Word.Lit(); redirect.Hdoc != nil && (end == "" || strings.Contains(end, `\`)) {
		return redirect.Hdoc.Lit() // a quoted delimiter turns expansion off
	}
	return r.expandWith(expand.Document, redirect.Hdoc)
}

func (r *reader) expandWith(how func(*expand.Config, *syntax.Word) (string, error), word *syntax.Word) string {
	if word == nil {
		return ""
	}
	value, err := how(r.prepare(word), word)
	if err != nil {
		return unknown
	}
	return value
}
