package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/check/tasks"
)

// A Mention is a path or command that the instructions name.
type Mention struct {
	File string `json:"-"`
	Line int    `json:"-"`
	// Name is as it is written, and Near what the project has in its place, if one thing is clearly that.
	Name string `json:"name"`
	Near string `json:"near,omitempty"`
	// Command is set for a command, and Missing for what the project lacks.
	Command bool `json:"command,omitempty"`
	Missing bool `json:"-"`

	// sure is set where the words show that the project is meant to have it: it is no example, and nothing makes it.
	sure bool
	// alone is set where its line is a whole list item, row or line of code.
	alone bool
}

// mentions gives a passage's commands, and the paths in it that the project lacks.
func (r reading) mentions(p *passage) (all []Mention) {
	var exempt *bool
	note := func(m Mention, s phrase) {
		if m.sure && exempt == nil {
			exempt = new(p.illustrates() || p.forbidden() || p.heading.is("elsewhere") && !m.Command || p.lead != nil && p.lead.is("elsewhere") && !m.Command)
		}
		m.File, m.Line, m.alone = r.file.Path, p.line, p.line == p.end && p.form != paragraph && p.form != heading && (p.next == nil || p.next.lead != p)
		if at := slices.IndexFunc(p.lines, func(line string) bool { return strings.Contains(line, m.Name) }); at > 0 {
			m.Line += at
		}
		m.sure = m.sure && !*exempt && !s.is(map[bool]string{true: "disowns", false: "elsewhere"}[m.Command])
		if m.Name != "" && !slices.ContainsFunc(all, func(other Mention) bool { return other.Name == m.Name }) {
			all = append(all, m)
		}
	}
	if p.form == code {
		note(r.command(p.command, p.dir), p.phrase)
	}
	for _, s := range p.sentences {
		before := strings.Split(s.plain, mark)
		for i, span := range s.spans {
			if m := r.command(span, ""); m.Name != "" {
				note(m, s)
			} else {
				note(r.missingPath(span, pattern("points").MatchString(before[i]) && (before[i] != "" || i == 0 && p.form == item)), s)
			}
		}
	}
	for _, link := range p.links {
		if target := localTarget(link); !strings.HasPrefix(target, "..") && isProse(target) {
			note(r.missingPath(target, true), phrase{})
		}
	}
	return all
}

// command reads a line as one, and says whether its task or script is there.
func (r reading) command(line, dir string) Mention {
	parsed := r.commands(line)
	if len(parsed) == 0 || !strings.Contains(line, " ") {
		return Mention{}
	}
	m := Mention{Name: line, Command: true}
	for _, c := range parsed {
		c.Dir = shell.Resolve(dir, c.Dir)
		if !shell.Inside(c.Dir) || c.Dir != "" && len(r.find(c.Dir)) == 0 {
			continue
		}
		if name := taskName(c); r.lacksTask(c) {
			m.Name, m.Missing, m.sure = c.Source, true, true
			if r.nearTask(c) != "" && strings.Contains(c.Source, " "+name) {
				m.Near = strings.Replace(c.Source, " "+name, " "+r.nearTask(c), 1)
			}
			return m
		}
		script := strings.Fields(c.Source + " _")
		if slices.Contains([]string{"bash", "sh", "python", "python3", "node", "tsx", "ruby"}, script[0]) {
			script = script[1:]
		}
		if found := r.missingPath(script[0], true); found.Missing && strings.Contains(script[0], "/") && pattern("file-name").MatchString(script[0]) {
			return found
		}
	}
	return m
}

// taskName is the task that a command asks a runner for, where it can be nothing else.
func taskName(c shell.Command) string {
	name := ""
	switch runner := c.Words[0]; {
	case len(c.Words) > 1 && slices.Contains([]string{"make", "just", "task"}, runner):
		name = c.Words[1]
	case len(c.Words) < 3 || c.Words[1] != "run":
	case runner == "npm":
		name = c.Words[2]
	case !strings.Contains(c.Source, " run ") && !strings.Contains(c.Words[2], ":"): // it may be one of the runner's own commands
	case runner == "mise":
		name = c.Words[2]
	case slices.Contains([]string{"pnpm", "yarn", "bun"}, runner) && !knownProgram(c.Words[2]):
		name = c.Words[2] // these also start any installed program
	}
	if !pattern("task-name").MatchString(name) || pattern("placeholder").MatchString(name) {
		return ""
	}
	return name
}

// tasksFor lists the tasks of a command's runner, in whichever folder.
func (s *site) tasksFor(c shell.Command) []tasks.Task {
	scripts := []string{"npm", "pnpm", "yarn", "bun"}
	return slices.DeleteFunc(s.tasks.All(), func(t tasks.Task) bool {
		return t.Runner != c.Words[0] && (!slices.Contains(scripts, t.Runner) || !slices.Contains(scripts, c.Words[0]))
	})
}

// lacksTask reports whether the project uses a command's runner, all of whose tasks are known, and has no such task.
func (s *site) lacksTask(c shell.Command) bool {
	name := taskName(c)
	if name == "" {
		return false
	}
	_, found := s.tasks.Find(c)
	all := s.tasksFor(c)
	return !found && len(all) > 0 && !slices.ContainsFunc(all, func(t tasks.Task) bool { return t.Name == name }) &&
		!slices.ContainsFunc(slices.CompactFunc(all, func(a, b tasks.Task) bool { return a.File == b.File }), func(t tasks.Task) bool {
			return pattern("open-ended").MatchString(s.state.Files[t.File])
		})
}

// nearTask is the one task whose name is nearly the same.
func (s *site) nearTask(c shell.Command) string {
	var names []string
	for _, t := range s.tasksFor(c) {
		if wanted := taskName(c); len(wanted) > 3 && levenshtein.ComputeDistance(t.Name, wanted) <= 1+len(wanted)/8 {
			names = append(names, t.Name)
		}
	}
	return only(names)
}

func only(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) == 1 {
		return names[0]
	}
	return ""
}

// missingPath reads a span as a path that the project lacks. Pointed says that the words send the reader there.
func (r reading) missingPath(written string, pointed bool) Mention {
	name := path.Clean(written)
	isFile, nested := pattern("file-name").MatchString(name), strings.Contains(name, "/")
	if !isFile && !nested && !strings.HasSuffix(written, "/") || !pattern("path").MatchString(written) || len(r.state.Paths) == 0 || len(r.find(name)) > 0 {
		return Mention{}
	}
	if _, held := r.state.Files[name]; held || pattern("placeholder").MatchString(name) || pattern("made").MatchString(name) || r.inSubmodule(name) {
		return Mention{}
	}
	m := Mention{Name: written, Missing: true, Near: r.nearPath(name)}
	if !isFile && m.Near != "" && !r.folders[m.Near] && len(r.find(m.Near)) > 0 && path.Ext(m.Near) != "" { // a module, named without its extension
		return Mention{}
	}
	parents := r.find(path.Dir(name))
	if len(parents) == 0 && r.ignored(name) || slices.ContainsFunc(parents, func(parent string) bool { return r.ignored(path.Join(parent, path.Base(name))) }) {
		return Mention{}
	}
	switch {
	case !nested:
		m.sure = isFile && name[0] == '.' && m.Near != "" || isFile && pointed && !strings.HasPrefix(name, "_") && (name[0] != '.' || strings.Count(name, ".") > 1) && !pattern("settings-name").MatchString(name)
	case isFile:
		m.sure = len(parents) > 0 || pointed && name[0] != '.'
	default:
		m.sure = len(parents) > 0 && (strings.Count(name, "/") > 1 || strings.HasSuffix(written, "/") && name[0] != '.')
	}
	return m
}

// inSubmodule reports whether a path goes through what git lists as a file: a submodule, or a link to a folder.
func (s *site) inSubmodule(name string) bool {
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if slices.ContainsFunc(s.find(dir), func(found string) bool { return !s.folders[found] }) {
			return true
		}
	}
	return false
}

// nearPath finds what a path has become: the same with another extension or case, or else the one file of its name in another folder.
func (s *site) nearPath(name string) string {
	stem := func(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }
	kind := func(file string) string {
		return pattern("same-kind").ReplaceAllString(strings.ToLower(path.Ext(file)), "$1$2$3")
	}
	var near []string
	base := path.Base(name)
	for other := range s.named {
		alike := strings.EqualFold(stem(other), stem(base)) && stem(base) != "" && (kind(other) == kind(base) || path.Ext(base) == "")
		if alike && len(s.find(path.Join(path.Dir(name), other))) > 0 {
			near = append(near, path.Join(path.Dir(name), other))
		}
	}
	if len(near) == 0 && path.Ext(base) != "" {
		near = s.named[base]
	}
	return only(near)
}
