package guard

import (
	"path"
	"slices"
	"strings"
)

// nowhere stands for a folder that cannot be told. It is deep, so that ".." does not lead from it to the root.
const nowhere = "/" + unknown + "/" + unknown + "/" + unknown + "/" + unknown + "/" + unknown + "/" + unknown

// places are the named lists of paths that rules refer to. Each path is split into its names.
type places map[string][][]string

func newPlaces(p Policy) places {
	given := map[string][]string{"~": {p.Home}, "$repository": p.roots(), "$own": p.Own, "$hooks": p.Hooks}
	all := places{}
	for name, list := range table().Places {
		for _, place := range list {
			for _, filled := range fill(place, given) {
				all[name] = append(all[name], split(filled))
			}
		}
	}
	return all
}

func (p Policy) roots() (roots []string) {
	for _, root := range append([]string{p.Repository}, p.Projects...) {
		if root != "" {
			roots = append(roots, resolve(nowhere, root))
		}
	}
	return roots
}

// fill puts the policy's paths into a place. One that the policy leaves empty gives no place.
func fill(place string, given map[string][]string) (filled []string) {
	for prefix, paths := range given {
		if rest, ok := strings.CutPrefix(place, prefix); ok {
			for _, p := range paths {
				if p != "" {
					filled = append(filled, resolve(nowhere, p)+rest)
				}
			}
			return filled
		}
	}
	return []string{place}
}

// resolve makes a path absolute. One from Windows is written as Git Bash would write it.
func resolve(dir, file string) string {
	file = strings.ReplaceAll(file, `\`, "/")
	switch {
	case len(file) >= 2 && file[1] == ':' && (len(file) == 2 || file[2] == '/'):
		return path.Join("/", file[:1], file[2:])
	case strings.HasPrefix(file, markStart):
		return path.Join(nowhere, file)
	case path.IsAbs(file):
		return path.Clean(file)
	}
	return path.Join(dir, file)
}

// split ignores case, as macOS and Windows do.
func split(file string) []string {
	return strings.FieldsFunc(strings.ToLower(file), func(r rune) bool { return r == '/' })
}

// any reports whether one of the files stands in the relation to one of the place's paths.
func (p places) any(name string, relation func(file, place []string) bool, dir string, files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		names := split(resolve(dir, file))
		return file != "" && slices.ContainsFunc(p[name], func(place []string) bool { return relation(names, place) })
	})
}

// above reports whether the file is the place, a folder around it, or everything in it.
func above(file, place []string) bool {
	for len(file) > len(place) && slices.Contains([]string{"*", "**", ".*", ".[!.]*", ".[^.]*", ".??*"}, file[len(file)-1]) {
		file = file[:len(file)-1]
	}
	return len(file) <= len(place) && slices.EqualFunc(file, place[:len(file)], sameName)
}

// inside reports whether the file is the place or lies in it. A place that starts with ** is a name in any folder.
func inside(file, place []string) bool {
	if len(place) == 2 && place[0] == "**" {
		return len(file) > 0 && globs(place[1], file[len(file)-1]) && !strings.Contains(file[len(file)-1], " ")
	}
	if len(file) > len(place) && len(place) > 0 && file[len(place)-1] == "*" {
		return false // it seeks one name in many folders, and this one's files are places of their own
	}
	return len(file) >= len(place) && slices.EqualFunc(file[:len(place)], place, sameName)
}

// sameName takes either name as a glob. That of a command passes over hidden files, as in a shell.
func sameName(name, place string) bool {
	hidden := strings.HasPrefix(place, ".") && !strings.HasPrefix(name, ".")
	return name == place || globs(place, name) || !hidden && globs(name, place)
}

func globs(glob, name string) bool {
	ok, _ := path.Match(glob, name) // a malformed glob matches nothing
	return ok
}
