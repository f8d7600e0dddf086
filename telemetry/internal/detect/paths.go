package detect

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

// commonFiles gives up to n of the files that commits change most often, of those that have one of the roles and can be shown.
func commonFiles(h *history.History, commits []*history.Commit, n int, roles ...history.Role) []string {
	changed := map[string]int{}
	for _, k := range commits {
		for _, file := range h.FilesOf(k, roles...) {
			changed[file]++
		}
	}
	return count.First(slices.DeleteFunc(count.Commonest(changed, 2*n), func(file string) bool { return !showable(file) }), n)
}

// kindsOfFile gives globs for the endings that a quarter of the commits or more changed, among files that have one of the roles.
func kindsOfFile(h *history.History, commits []*history.Commit, roles ...history.Role) (globs []string) {
	changed, all := map[string]int{}, 0
	for _, k := range commits {
		endings := map[string]bool{}
		for _, file := range h.FilesOf(k, roles...) {
			if ending := path.Ext(file); len(ending) > 1 && !strings.ContainsFunc(ending[1:], notInName) {
				endings[ending] = true
			}
		}
		for ending := range endings {
			changed[ending]++
		}
		all += min(1, len(endings))
	}
	for _, ending := range count.Commonest(changed, 3) {
		if 4*changed[ending] >= all {
			globs = append(globs, "**/*"+ending)
		}
	}
	return globs
}

func notInName(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }

// commonFolder is the deepest folder that holds all the files, with a slash at its end. It is empty for the root.
func commonFolder(files []string) string {
	if len(files) == 0 {
		return ""
	}
	folder, _ := path.Split(files[0])
	for _, file := range files {
		for !strings.HasPrefix(file, folder) {
			folder, _ = path.Split(strings.TrimSuffix(folder, "/"))
		}
	}
	return folder
}

// briefly names several files by their folder, where that is not the root, and otherwise names the first few.
func briefly(files []string) []string {
	if folder := commonFolder(files); len(files) > 2 && folder != "" {
		return []string{folder}
	}
	return count.First(files, 3)
}

func literals(files []string) (globs []string) {
	for _, file := range files {
		globs = append(globs, check.Literal(file))
	}
	return globs
}

// exists reports whether a file is in the project at the window's end. Where the project's files are not known, any may be.
func (s *Survey) exists(file string) bool {
	paths := s.States.At(s.Window.Until).Paths
	_, found := slices.BinarySearch(paths, file)
	return found || len(paths) == 0
}

func (s *Survey) existing(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !s.exists(file) })
}

// lately is the commits of the window and of those that it is compared with.
func (s *Survey) lately() []*history.Commit {
	return s.Log.In(history.Window{Since: s.Window.Back(EarlierWindows).Since, Until: s.Window.Until})
}

// testOf is the test that most often changes with a file, twice at least, and is named after it.
func (s *Survey) testOf(file string) string {
	along := map[string]int{}
	for _, k := range s.lately() {
		if k.Size > bulkSize || !slices.Contains(k.Files, file) {
			continue
		}
		for _, test := range s.FilesOf(k, history.Test) {
			if namedAfter(test, file) && showable(test) && s.exists(test) {
				along[test]++
			}
		}
	}
	if most := count.Commonest(along, 1); len(most) == 1 && along[most[0]] > 1 {
		return most[0]
	}
	return ""
}

// namedAfter reports whether a test has a file's name and says no more. One that adds a topic tests only a part of the file.
func namedAfter(test, file string) bool {
	stem := func(name string) string { return strings.ToLower(strings.TrimSuffix(path.Base(name), path.Ext(name))) }
	before, after, found := strings.Cut(stem(test), stem(file))
	return found && slices.Contains([]string{"", "test", "tests", "spec", "unit.test"}, strings.Trim(before+after, "._-"))
}

func repairsOf(cases []Case) (commits []*history.Commit) {
	for _, c := range cases {
		commits = append(commits, c.Repairs...)
	}
	return commits
}
