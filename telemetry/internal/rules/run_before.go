package rules

import (
	"slices"
	"strings"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/check/tasks"
)

// runBefore reads the commands that a passage wants run before a commit or a push. The moment is in its own
// words, or in the lead-in or heading that it returns, or is a later step of its list.
func (r reading) runBefore(p *passage) (checks []check.Check, lead *passage) {
	if p.form != code && len(p.spans) == 0 || p.form == heading {
		return nil, nil
	}
	for _, s := range p.sentences {
		checks = append(checks, r.ordered(s, p)...)
	}
	timed := func(outer *passage) bool { return outer.hints("moment") }
	if len(checks) > 0 || !timed(p) && !slices.ContainsFunc(p.above(), timed) && (p.group == nil || !p.group.ordered) || !p.isStep() {
		return checks, nil
	}
	for _, outer := range append([]*passage{p}, p.above()...) {
		if at := slices.IndexFunc(outer.sentences, func(s phrase) bool { return momentOf(s) != "" }); at >= 0 {
			if outer == p && p.form != code || outer.form == heading && !p.opens(outer) {
				return nil, nil
			}
			return r.step(p, momentOf(outer.sentences[at]), outer.sentences[at]), outer
		}
	}
	if before := p.laterStep(); before != "" {
		return slices.DeleteFunc(r.step(p, before, phrase{}), func(c check.Check) bool { return len(r.purposes(c.Commands[0])) == 0 }), p.heading
	}
	return nil, nil
}

// momentOf says whether a sentence speaks of the time before a commit, or before a push.
func momentOf(s phrase) string {
	parts := phrase{plain: s.spelt()}.match("moment")
	switch {
	case parts == nil:
		return ""
	case joined(parts[1], parts[3], parts[4], parts[5]).is("is-push"):
		return check.BeforePush
	}
	return check.BeforeCommit
}

// ordered reads a sentence that is a whole rule: "Run `x` before committing", or "Run `x` after changing `y`".
func (r reading) ordered(s phrase, p *passage) []check.Check {
	if len(s.spans) == 0 || !s.hints("moment") && !s.hints("formats") || s.is("choice") {
		return nil
	}
	label, rest := s.without("aside").labelled()
	before := momentOf(s)
	where, ok := r.conditions(p, s)
	switch formats := rest.match("formats"); {
	case formats != nil && slices.Equal(r.purposes(rest.spans[0]), []tasks.Purpose{tasks.Format}):
		where, ok = r.setting(p)
		where.languages = languagesNamed(joined(formats[1:]...).plain)
	case before != "" && (s.is("runs") || momentOf(label) != "" && rest.is("step")):
	case before == "" && where.narrows() && !where.tests && s.is("condition") && (rest.is("orders") || afterOpening(s).is("orders")):
		for _, outer := range p.above() {
			if before == "" {
				before = momentOf(outer.phrase)
			}
		}
	default:
		return nil
	}
	if !ok {
		return nil
	}
	return r.required(s.without("aside").without("condition").spans, "", before, where)
}

func afterOpening(s phrase) phrase {
	return s.slice(min(strings.IndexAny(s.plain+",", ",:")+1, len(s.plain)), len(s.plain))
}

// conditions gathers those of some sentences and of all that their passage stands under. It fails on a hedge too.
func (r reading) conditions(p *passage, sentences ...phrase) (where scope, ok bool) {
	if where, ok = r.setting(p); !ok {
		return where, false
	}
	for _, s := range sentences {
		if s.is("hedged") || s.without("aside").is("denies") {
			return where, false
		}
		var clauses []phrase
		if parts := s.match("moment"); parts != nil {
			clauses = append(clauses, parts[2].without("after-moment"))
		}
		for _, part := range s.cut("moment") {
			if found := part.match("condition"); found != nil && (p.form != code || !strings.Contains(part.plain, "for ")) {
				clauses = append(clauses, found[1].without("after-moment"))
			}
		}
		for _, clause := range clauses {
			if where, ok = r.narrowed(where, clause, p); !ok {
				return where, false
			}
		}
	}
	return where, true
}

// isStep reports whether a passage is little more than a command.
func (p *passage) isStep() bool {
	if p.form == code {
		return true
	}
	_, rest := p.labelled()
	return !p.is("choice") && (p.form == item && (p.is("step") || rest.is("step")) || p.form == paragraph && p.is("orders"))
}

// opens reports whether a passage is among the first steps under a heading. What follows them is commentary.
func (p *passage) opens(h *passage) bool {
	if p.heading != h {
		return false
	}
	for _, g := range h.groups {
		if first := slices.IndexFunc(g.members, (*passage).isStep); first >= 0 {
			return g == p.group || p.line < g.members[first].line || p.lead != nil && p.lead.group != nil && p.lead.group.ordered
		}
	}
	return true
}

// laterStep gives the moment that a numbered list of the everyday way of working goes on to.
func (p *passage) laterStep() string {
	if p.group == nil || !p.group.ordered || p.lead != nil && !p.lead.is("workflow") || !p.heading.is("workflow") || p.heading.is("special") {
		return ""
	}
	for _, later := range p.group.members {
		if parts := (phrase{plain: later.spelt()}).match("commit-step"); parts != nil && later.line > p.line {
			return parts[1].plain
		}
	}
	return ""
}

// inMenu reports whether a block gives one command with several sets of options, to choose from.
func (p *passage) inMenu() bool {
	start := func(other *passage) string {
		start, _, _ := strings.Cut(other.command, " --")
		return other.dir + " " + start
	}
	return slices.ContainsFunc(p.group.members, func(other *passage) bool { return other != p && other.lead == p.lead && start(other) == start(p) })
}

// step reads a command under a sentence that gives its moment.
func (r reading) step(p *passage, before string, order phrase) []check.Check {
	sentences := append([]phrase{order}, p.sentences[:min(1, len(p.sentences))]...)
	if p.lead != nil && len(p.lead.sentences) > 0 {
		if last := p.lead.sentences[len(p.lead.sentences)-1]; last.is("hedged") || last.is("denies") {
			return nil
		}
	}
	where, ok := r.conditions(p, sentences...)
	switch {
	case !ok || p.next != nil && p.next.form == code && strings.HasPrefix(p.next.plain, "or "):
		return nil
	case p.form == code && p.inMenu():
		return nil
	case p.form == code:
		return r.required([]string{p.command}, p.dir, before, where)
	case len(sentences) < 2:
		return nil
	}
	clauses := sentences[1].without("aside").without("condition").cut("dash")
	if at := slices.IndexFunc(clauses, func(clause phrase) bool { return len(clause.spans) > 0 }); at >= 0 {
		return r.required(clauses[at].spans, "", before, where)
	}
	return nil
}

// required makes a check for each command of some lines, but for those that only set things up or that the project lacks.
func (r reading) required(lines []string, dir, before string, where scope) (checks []check.Check) {
	for _, line := range lines {
		if dir != "" {
			line = "cd " + dir + " && " + line
		}
		for _, c := range r.commands(line) {
			if c.Idle() || c.Is("git") || c.Is("gh") || r.lacksTask(c) || slices.ContainsFunc(c.Words[1:], pattern("sets-up").MatchString) {
				continue
			}
			command, whole := r.fromRoot(c)
			there := r
			if r.folders[c.Dir] { // a command that is run in a folder is for its files
				there.file.Folder = c.Dir
			}
			made := check.Check{Kind: check.RunBefore, Commands: []string{command}, Paths: there.code(where, r.languagesOf(c, 0))}
			if before == check.BeforePush {
				made.Before = before
			}
			if len(made.Paths) == 0 && there.file.Folder != "" {
				made.Paths = []string{check.Literal(there.file.Folder)}
			}
			if whole && !where.tests {
				checks = append(checks, made)
			}
		}
	}
	return checks
}

// commands reads a span or a line as shell. It is nil unless that is whole, and starts a program that is known to be one.
func (r reading) commands(line string) []shell.Command {
	parsed, err := shell.Strict(line)
	if err != nil || len(parsed) == 0 || strings.ContainsAny(line, "<>[]{}|…") || strings.Contains(line, " ...") {
		return nil
	}
	program := strings.Fields(line)[0]
	script := strings.Contains(program, "/") && (strings.HasPrefix(program, "./") || strings.HasSuffix(program, ".sh"))
	if !script && program != "cd" && !knownProgram(program) && !knownProgram(parsed[0].Words[0]) && len(parsed[0].Via) == 0 && !r.doc.programs[program] {
		return nil
	}
	for _, c := range parsed {
		if c.Vague() || slices.ContainsFunc(c.Words[1:], func(word string) bool { return strings.Contains(word, "path/to") }) {
			return nil
		}
	}
	return parsed
}

// fromRoot writes a command as it is run from the project's root. In a nested file it is run from that folder, unless only the root has it.
func (r reading) fromRoot(c shell.Command) (string, bool) {
	if inFolder := c; c.Dir == "" && r.file.Folder != "" && !strings.Contains(c.Source, r.file.Folder) {
		inFolder.Dir = r.file.Folder
		_, atRoot := r.tasks.Find(c)
		if task, found := r.tasks.Find(inFolder); found && task.Dir != "" || !atRoot {
			c = inFolder
		}
	}
	if c.Dir == "" {
		return c.Source, true
	}
	enter, whole := shell.Join("cd", c.Dir)
	return enter + " && " + c.Source, whole && shell.Inside(c.Dir)
}

// languagesOf gives the languages that a command works on, as far as its program or its task's body shows.
func (r reading) languagesOf(c shell.Command, depth int) []language {
	var found []language
	if task, ok := r.tasks.Find(c); ok && depth < 2 {
		for _, part := range shell.Parse(strings.Join(task.Body, "\n"), task.Dir) {
			found = append(found, r.languagesOf(part, depth+1)...)
		}
	}
	return languagesWhere(func(l language) bool {
		return slices.Contains(l.programs, c.Words[0]) && len(l.extensions) > 0 || slices.ContainsFunc(found, func(other language) bool { return other.names[0] == l.names[0] })
	})
}

func (s *site) purposes(line string) (all []tasks.Purpose) {
	for _, c := range shell.Parse(line, "") {
		all = append(all, s.tasks.Purposes(c)...)
	}
	return all
}
