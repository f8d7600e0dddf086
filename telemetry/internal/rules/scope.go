package rules

import (
	"path"
	"slices"
	"strings"

	"dissonance/telemetry/internal/check"
)

// A scope is the files that a rule's conditions narrow it to. The zero value narrows nothing.
type scope struct {
	paths     []string
	languages []language
	// tests is set for a rule about tests alone, and production for one that leaves them out.
	tests, production bool
}

func (s scope) narrows() bool { return len(s.paths) > 0 || len(s.languages) > 0 || s.tests }

// narrowed adds a condition, such as "when changing Go files" or "in the `cli` package". It fails where code cannot judge that.
func (r reading) narrowed(s scope, condition phrase, p *passage) (scope, bool) {
	rest := condition.without("aside").without("filler")
	words := strings.Fields(strings.ReplaceAll(rest.plain, mark, ""))
	switch name := strings.Join(words, " "); {
	case len(rest.spans) > 0:
		s.paths = r.paths(rest.spans)
		if len(s.paths) == 1 && strings.Contains(condition.plain, "package") {
			s.paths = r.goPackage(s.paths[0])
		}
		return s, name == "" && s.paths != nil
	case name == "":
	case rest.is("tests"):
		s.tests = true
	case rest.is("production"):
		s.production = true
	case len(languagesNamed(name)) > 0:
		s.languages = languagesNamed(name)
	default:
		s.paths = r.labelledPaths(name, p)
		if s.paths == nil {
			s.paths = r.folderCalled(words)
		}
		return s, s.paths != nil
	}
	return s, true
}

// setting gathers the conditions that a passage stands under, from its headings and lead-ins.
func (r reading) setting(p *passage) (s scope, ok bool) {
	for _, outer := range slices.Backward(p.above()) {
		if len(outer.sentences) == 0 {
			continue
		}
		if last := outer.sentences[len(outer.sentences)-1]; last.is("conditional") {
			if s, ok = r.narrowed(s, opening(last), p); !ok {
				return s, false
			}
		}
	}
	return s, true
}

// opening is a sentence up to its first comma or colon.
func opening(s phrase) phrase { return s.slice(0, strings.IndexAny(s.plain+",", ",:")) }

// paths gives a glob for each name. It is nil unless all are paths, and none could be several.
func (r reading) paths(names []string) (globs []string) {
	for _, name := range names {
		glob := r.path(name)
		if glob == "" {
			return nil
		}
		globs = append(globs, glob)
	}
	return globs
}

func (r reading) path(written string) string {
	if !pattern("glob").MatchString(written) || strings.Contains(written, "..") {
		return ""
	}
	name := strings.Trim(strings.TrimPrefix(written, "./"), "/")
	found := r.find(name)
	switch inFolder := path.Join(r.file.Folder, name); {
	case strings.ContainsAny(name, "*{") && !strings.Contains(name, "/") && r.file.Folder != "":
		return under(r.file.Folder, "**/"+name)
	case strings.ContainsAny(name, "*{") && strings.HasPrefix(name, r.file.Folder):
		return name
	case strings.ContainsAny(name, "*{"):
		return under(r.file.Folder, name)
	case slices.Contains(found, inFolder):
		return check.Literal(inFolder)
	case slices.Contains(found, name):
		return check.Literal(name)
	case len(found) == 0 && name == path.Ext(name) && r.kindsIn("")[strings.TrimPrefix(name, ".")] > 0: // an extension
		return under(r.file.Folder, "**/*"+name)
	case len(found) == 1:
		return check.Literal(found[0])
	case strings.Contains(written, "/") && len(found) == 0 || pattern("file-name").MatchString(name) || name != "" && name[0] == '.':
		return inFolder
	}
	return ""
}

// goPackage narrows a folder of Go to its own files, since the folders in it are other packages.
func (r reading) goPackage(glob string) []string {
	if r.kindsIn(strings.TrimPrefix(glob, "/"))["go"] > 0 {
		return []string{strings.TrimPrefix(glob, "/") + "/*.go"}
	}
	return []string{glob}
}

// labelledPaths finds what a word stands for in the same list, as "schema" does after "Schema: `api/schema.json`".
func (r reading) labelledPaths(name string, p *passage) []string {
	if p.group != nil {
		for _, other := range p.group.members {
			if label, rest := other.labelled(); label.plain == name && rest.plain == mark {
				return r.paths(rest.spans)
			}
		}
	}
	return nil
}

// folderCalled finds the one folder that has several words for its name. One word could mean anything.
func (r reading) folderCalled(words []string) []string {
	var found []string
	for _, joint := range []string{"_", "-"} {
		name := strings.TrimSuffix(strings.Join(words, joint), "s")
		found = slices.Concat(found, r.find(name), r.find(name+"s"))
	}
	if len(words) < 2 || len(found) != 1 || !r.folders[found[0]] {
		return nil
	}
	return []string{check.Literal(found[0])}
}

// code gives the globs of the source files in a scope. Usual are the languages to take where the rule names none.
func (r reading) code(s scope, usual []language) []string {
	switch {
	case len(s.paths) > 0:
		return s.paths
	case len(r.file.Globs) > 0:
		globs := slices.Clone(r.file.Globs)
		for i, glob := range globs {
			if r.file.Folder != "" && !strings.Contains(glob, "/") {
				glob = "**/" + glob
			}
			globs[i] = under(r.file.Folder, glob)
		}
		return globs
	case len(s.languages) > 0:
		usual = s.languages
	case len(usual) == 0:
		usual = r.mainLanguages(r.file.Folder)
	}
	return r.sources(r.file.Folder, usual)
}
