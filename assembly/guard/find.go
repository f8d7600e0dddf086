package guard

import (
	"slices"
	"strings"
)

// find lists what -delete and -exec would do to the files found, and returns those files.
func (r *reader) find(args []string) string {
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E", "-x"}, args[0]) {
		args = args[1:]
	}
	end := slices.IndexFunc(append(slices.Clone(args), "-"), func(word string) bool { return word == "(" || word == "!" || strings.HasPrefix(word, "-") })
	starts, expression := args[:end], args[end:]
	if len(starts) == 0 {
		starts = []string{"."}
	}
	var found []string
	for _, start := range starts {
		found = append(found, start+"/"+sought(expression))
	}
	for i, word := range expression {
		switch word {
		case "-delete":
			r.run(append([]string{"rm", "-r"}, found...), "")
		case "-exec", "-execdir", "-ok":
			r.run(substitute(execution(expression[i+1:]), "{}", found), "")
		}
	}
	return strings.Join(found, "\n")
}

// sought is the path of what an expression finds, from where it starts: * if nothing narrows it.
func sought(expression []string) string {
	narrowed := false
	for i, word := range expression {
		if word == "-exec" || word == "-execdir" || word == "-ok" {
			break
		}
		if (word == "-name" || word == "-iname") && i+1 < len(expression) {
			if name := expression[i+1]; name != "*" {
				return unknown + "/" + name
			}
		} else if strings.HasPrefix(word, "-") && !programs().Broad.has(word) || word == "l" {
			narrowed = true
		}
	}
	if narrowed {
		return unknown
	}
	return "*"
}

// execution is the command of an -exec. It reaches as deep as find does, so rm counts as recursive.
func execution(rest []string) []string {
	if end := slices.IndexFunc(rest, func(word string) bool { return word == ";" || word == "+" }); end >= 0 {
		rest = rest[:end]
	}
	if programName(first(rest)) == "rm" {
		return slices.Insert(slices.Clone(rest), 1, "-r")
	}
	return rest
}
