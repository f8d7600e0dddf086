package rules

import (
	_ "embed"
	"path"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/tasks"
	"dissonance/telemetry/internal/project"
	"dissonance/telemetry/internal/table"
)

//go:embed data/languages.tsv
var languagesTable string

type language struct {
	title                       string
	names, extensions, programs []string
}

var languages = sync.OnceValue(func() (all []language) {
	for _, row := range table.Rows(languagesTable) {
		all = append(all, language{strings.Fields(row[0])[0], strings.Fields(strings.ToLower(row[0])), strings.Fields(strings.Trim(row[1], "-")), strings.Fields(row[2])})
	}
	return all
})

func languagesWhere(test func(language) bool) []language {
	return slices.DeleteFunc(slices.Clone(languages()), func(l language) bool { return !test(l) })
}

func languagesNamed(name string) []language {
	return languagesWhere(func(l language) bool { return slices.Contains(l.names, name) })
}

func knownProgram(name string) bool {
	return slices.ContainsFunc(languages(), func(l language) bool { return slices.Contains(l.programs, name) })
}

// testFiles are the globs of tests and of what serves them.
func testFiles() []string {
	return []string{"*_test.*", "*.{test,spec}.*", "test_*", "{test,tests,__tests__,testdata,testutil,e2e}"}
}

// A site is the project that rules are read against: its paths and its tasks at one time.
type site struct {
	state project.State
	tasks *tasks.Set
	// named has the files and folders by their last name, and folders the folders by their paths.
	named   map[string][]string
	folders map[string]bool
	// kinds counts the files of each extension, by the folder that was asked about.
	kinds map[string]map[string]int
	// read has the rules of each version of a file.
	read map[[3]string][]Rule
}

func newSite(state project.State, set *tasks.Set) *site {
	s := &site{state, set, map[string][]string{}, map[string]bool{}, map[string]map[string]int{}, map[[3]string][]Rule{}}
	for _, file := range state.Paths {
		s.named[path.Base(file)] = append(s.named[path.Base(file)], file)
		for dir := path.Dir(file); dir != "." && dir != "/" && !s.folders[dir]; dir = path.Dir(dir) {
			s.folders[dir], s.named[path.Base(dir)] = true, append(s.named[path.Base(dir)], dir)
		}
	}
	return s
}

// find gives the files and folders whose paths end in a name, since instructions give paths from any folder.
func (s *site) find(name string) (found []string) {
	name = path.Clean(name)
	for _, candidate := range s.named[path.Base(name)] {
		if candidate == name || strings.HasSuffix(candidate, "/"+name) {
			found = append(found, candidate)
		}
	}
	return found
}

// ignored reports whether one of the project's .gitignore files may cover a path, from whichever folder it is given.
func (s *site) ignored(name string) bool {
	for _, file := range s.named[".gitignore"] {
		globs := slices.DeleteFunc(strings.Split(s.state.Files[file], "\n"), func(line string) bool { return line == "" || line[0] == '#' || line[0] == '!' })
		rest, inside := strings.CutPrefix(name, path.Dir(file)+"/")
		if !inside && slices.Contains(globs, "*") {
			continue
		}
		// A line that fits a folder with tracked files in it is meant for something else of that name.
		globs = slices.DeleteFunc(globs, func(glob string) bool {
			return slices.ContainsFunc(s.named[glob], func(dir string) bool { return s.folders[dir] && strings.HasPrefix(name, dir+"/") })
		})
		if covering := (check.Check{Paths: globs}); len(globs) > 0 && (covering.Covers(rest) || covering.Covers(rest+"/_")) {
			return true
		}
	}
	return false
}

func (s *site) kindsIn(folder string) map[string]int {
	if s.kinds[folder] == nil {
		s.kinds[folder] = map[string]int{}
		for _, file := range s.state.Paths {
			if folder == "" || strings.HasPrefix(file, folder+"/") {
				s.kinds[folder][strings.TrimPrefix(path.Ext(file), ".")]++
			}
		}
	}
	return s.kinds[folder]
}

// mainLanguages are those that have a tenth or more of a folder's source files.
func (s *site) mainLanguages(folder string) []language {
	size := func(l language) (n int) {
		for _, extension := range l.extensions {
			n += s.kindsIn(folder)[extension]
		}
		return n
	}
	all := 0
	for _, l := range languages() {
		all += size(l)
	}
	return languagesWhere(func(l language) bool { return size(l) > 0 && 10*size(l) >= all })
}

// sources gives the globs of some languages' files in a folder, for the extensions that are in use there.
func (s *site) sources(folder string, of []language) (globs []string) {
	for _, l := range of {
		for _, extension := range l.extensions {
			if s.kindsIn(folder)[extension] > 0 {
				globs = append(globs, under(folder, "**/*."+extension))
			}
		}
	}
	return globs
}

func under(folder, glob string) string {
	if folder == "" {
		return glob
	}
	return strings.TrimPrefix(check.Literal(folder), "/") + "/" + glob
}
