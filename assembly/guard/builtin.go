package guard

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// builtin follows the commands that change the shell, and returns the output of any other.
func (r *reader) builtin(c call, args []string) string {
	switch c.name {
	case "cd", "pushd":
		r.dir = resolve(r.dir, r.destination(c))
	case "popd":
		r.dir = nowhere
	case "read", "mapfile", "readarray":
		for _, name := range c.operands {
			r.assign(name, unknown)
		}
	case "eval":
		return r.script(strings.Join(args, " "), c.input)
	case "trap":
		defer r.subshell()()
		r.script(first(c.operands), "")
	case "source", ".":
		r.sourced = true
		if readsInput(c.operands) {
			return r.script(c.input, "")
		}
		return r.script(r.contents(c.operands[0]), c.input)
	default:
		return r.output(c, args)
	}
	return ""
}

func (r *reader) destination(cd call) string {
	switch to := first(cd.operands); {
	case len(cd.operands) == 0:
		return r.Get("HOME").Str
	case to == "-":
		return nowhere
	default:
		return to
	}
}

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

// output is what a call prints, as far as its text tells.
func (r *reader) output(c call, args []string) string {
	switch known := programs(); {
	case c.name == "echo" || c.name == "printf":
		return printed(c, args)
	case r.printsSecret(c):
		return secret
	case c.name == "cat":
		return r.joined(c)
	case c.name == "tee":
		return c.input
	case known.Downloaders.has(c.name):
		return download
	case known.Filters.has(c.name) && strings.Contains(c.input, download):
		return download
	case (c.name == "base64" || c.name == "openssl") && c.has("-d", "-D", "--decode"), c.name == "xxd" && c.has("-r"):
		return decoded
	}
	return r.printedPath(c)
}

func (r *reader) joined(cat call) (text string) {
	if len(cat.operands) == 0 {
		return cat.input
	}
	for i, file := range cat.operands {
		if readsInput(cat.operands[i:]) {
			text = bounded(text + cat.input)
		} else {
			text = bounded(text + r.contents(file))
		}
	}
	return text
}

func printed(c call, args []string) string {
	if c.name == "printf" && len(args) > 0 {
		if text, _, err := expand.Format(nil, args[0], append([]string{}, args[1:]...)); err == nil {
			return text
		}
		return unknown
	}
	said := slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "-n" || word == "-e" })
	if c.has("-e") {
		return strings.ReplaceAll(strings.Join(said, " "), `\n`, "\n") + "\n"
	}
	return strings.Join(said, " ") + "\n"
}

func (r *reader) printedPath(c call) string {
	switch file := cmp.Or(first(c.operands), "."); {
	case c.name == "pwd":
		return r.dir
	case c.name == "realpath" || c.name == "readlink" && c.has("-f"):
		return resolve(r.dir, file)
	case c.name == "dirname" && !strings.Contains(path.Base(file), markStart):
		return path.Dir(file)
	case c.name == "which":
		return file
	case c.name == "ls" && len(c.operands) == 0:
		return "*"
	case c.name == "ls":
		return strings.Join(c.operands, "\n")
	case c.is("docker volume ls") && !c.has("-f", "--filter"):
		return "*"
	case c.is("git rev-parse") && c.has("--show-toplevel"):
		return cmp.Or(r.rootAround(c.dir), unknown)
	}
	return unknown
}

func (r *reader) rootAround(dir string) (nearest string) {
	for _, root := range r.roots {
		if strings.HasPrefix(dir+"/", root+"/") && len(root) > len(nearest) {
			nearest = root
		}
	}
	return nearest
}
