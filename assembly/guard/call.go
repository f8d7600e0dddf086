package guard

import (
	"path"
	"slices"
	"strings"
)

// A call is one program that would run, with its words expanded and sorted.
type call struct {
	// source is how it was written.
	source    string
	name, dir string
	// options have their clusters split, so that -rf is -r and -f. Values are what they take,
	// and paths are those values that are not known to be text.
	options, values, paths, operands []string
	input                            string
	// settings are the variables that choose its database, as NAME=value.
	settings []string
	// reads and writes are files that it opens other than by its arguments.
	reads, writes []string
}

// programName is the name that the tables know a program by.
func programName(word string) string {
	name := strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(word, `\`, "/"))), ".exe")
	name, _, _ = strings.Cut(name, "@")
	if strings.HasPrefix(name, "python") && strings.Trim(name[len("python"):], "0123456789.") == "" {
		return "python"
	}
	return name
}

// parse sorts arguments into the call. With leading set it stops at the first operand, and takes the rest as operands.
func (c *call) parse(args []string, valued words, leading bool) {
	for len(args) > 0 {
		switch arg := args[0]; {
		case arg == "--":
			c.operands = append(c.operands, args[1:]...)
			if len(args) > 1 {
				c.options = append(c.options, arg)
			}
			return
		case len(arg) > 1 && arg[0] == '-':
			args = c.option(arg, args[1:], valued)
		case leading:
			c.operands = args
			return
		default:
			c.operands, args = append(c.operands, arg), args[1:]
		}
	}
}

// option takes one word of options, and returns the arguments that are left.
func (c *call) option(arg string, rest []string, valued words) []string {
	name, value, attached := strings.Cut(arg, "=")
	if !strings.HasPrefix(arg, "--") && !valued.has(name) {
		c.options = append(c.options, name) // some programs have long options with one dash
		for i, letter := range arg[1:] {
			name, value, attached = "-"+string(letter), "", false
			if valued.has(name) {
				value = arg[i+len(name):]
				attached = value != ""
				break
			}
			c.options = append(c.options, name)
		}
	}
	if !attached && valued.has(name) && len(rest) > 0 {
		value, rest, attached = rest[0], rest[1:], true
	}
	if c.name == "git" && name == "-C" && len(c.operands) == 0 {
		c.dir = resolve(c.dir, value)
	}
	c.options = append(c.options, name)
	if attached {
		c.values = append(c.values, value)
		if !programs().TextOptions.has(name) {
			c.paths = append(c.paths, value)
		}
	}
	return rest
}

func (c call) has(options ...string) bool { return words(options).hasAny(c.options) }

// targets are the operands that a program does away with: what mv moves, where rsync mirrors to, or else all.
func (c call) targets() []string {
	last := max(len(c.operands)-1, 0)
	switch {
	case c.name == "mv" && !c.has("-t", "--target-directory"):
		if slices.ContainsFunc(c.operands[:last], func(file string) bool { return !strings.HasPrefix(file, "/") && strings.HasSuffix(file, "*") }) {
			return nil // moving a project's files about loses none
		}
		return c.operands[:last]
	case c.name == "rsync":
		return mirrors(c.operands[:last], c.operands[last:])
	}
	return c.operands
}

// mirrors are the folders that rsync makes equal to its sources. One without a final slash goes into a folder of its own name.
func mirrors(sources, destination []string) (folders []string) {
	for _, source := range sources {
		if name := path.Base(source[strings.LastIndexByte(source, ':')+1:]); strings.HasSuffix(source, "/") || name == ".." {
			folders = append(folders, destination[0])
		} else if !strings.Contains(name, "*") {
			folders = append(folders, destination[0]+"/"+name)
		}
	}
	return folders
}

// written lists the files that the call changes.
func (c call) written() []string {
	files, known := slices.Clone(c.writes), programs()
	switch {
	case known.WriteAll.has(c.name), known.WriteInPlace.has(c.name) && c.has("-i", "--in-place"):
		return append(files, c.operands...)
	case known.WriteLast.has(c.name) && len(c.operands) > 1:
		to := c.operands[len(c.operands)-1]
		for _, from := range c.operands[:len(c.operands)-1] {
			files = append(files, to, to+"/"+path.Base(from)) // it may be a folder
		}
	case c.name == "dd":
		for _, operand := range c.operands {
			if file, ok := strings.CutPrefix(operand, "of="); ok {
				files = append(files, file)
			}
		}
	}
	return files
}

// touched lists every file that the call may open.
func (c call) touched() []string {
	files, known, named := slices.Concat(c.reads, c.written()), programs(), c.operands
	switch {
	case known.Lookers.has(c.name):
		return files
	case known.Searchers.has(c.name) && len(named) > 0 && !c.has("-e", "--regexp", "-f"):
		named = named[1:]
	}
	for _, word := range slices.Concat(named, c.paths) {
		if _, value, ok := strings.Cut(word, "="); ok { // as in if=FILE and upload=@FILE
			files = append(files, strings.TrimPrefix(value, "@"))
		}
		word, _, _ = strings.Cut(strings.TrimPrefix(word, "file:"), "?mode=")
		files = append(files, strings.TrimPrefix(word, "@"))
	}
	return files
}
