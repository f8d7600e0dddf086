package rules

import (
	"slices"
	"strings"

	"dissonance/telemetry/internal/check"
)

// A ban is a sentence that forbids what its code spans name.
type ban struct {
	verb, noun string
	objects    []string
	// tail is what follows them, and instead what the rule recommends.
	tail    phrase
	instead string
	// bare is set for a ban on something as it stands, with no options.
	bare bool
}

// bans reads what a passage forbids, and reports whether that is only to commit some files.
func (r reading) bans(p *passage) (checks []check.Check, commitsOnly bool) {
	if !p.is("may-ban") && !p.forbidden() && (p.lead == nil || !p.lead.is("forbids-verb")) {
		return nil, false
	}
	where, ok := r.setting(p)
	for i, s := range p.sentences {
		if i == 0 {
			s = p.completed(s)
		}
		label, rest := s.labelled()
		if label.is("negated") {
			label, rest = phrase{}, s
		}
		if ok && label.is("conditional") {
			where, ok = r.narrowed(where, label, p)
		}
		if ok && rest.is("conditional") {
			where, ok = r.narrowed(where, opening(rest), p)
			rest = afterOpening(rest)
		}
		if !ok {
			break
		}
		for _, clause := range clauses(rest) {
			checks = append(checks, r.idiom(clause, where, p)...)
			if b, found := banIn(clause, p); found && !r.idiomatic(clause) {
				checks, commitsOnly = append(checks, r.banned(b, where, p)...), commitsOnly || b.commits()
			}
			checks = slices.Concat(checks, r.bannedMeans(clause, where), r.bannedSample(clause, where, p))
		}
		// After a sentence that describes something, a ban may be about that thing alone.
		ok = p.form == row || rest.is("negated") || rest.is("opens-clause") || rest.is("by-hand") || len(strings.Fields(rest.plain)) < 5
	}
	return checks, commitsOnly
}

// completed gives an item the words that its lead-in holds for it, as "Never:" or "Do not run:" do.
func (p *passage) completed(s phrase) phrase {
	if p.forbidden() {
		return joined(phrase{plain: "never"}, s)
	}
	if p.form == item && p.lead != nil {
		if parts := p.lead.match("forbids-verb"); parts != nil {
			return joined(parts[1], parts[2], s)
		}
	}
	return s
}

// clauses splits a sentence at its dashes, and stops at one that is hedged or that only describes.
func clauses(s phrase) (list []phrase) {
	if s.is("swap") || s.is("ban-passive") {
		return []phrase{s}
	}
	for _, clause := range s.without("aside").cut("dash") {
		if clause.is("hedged") {
			break
		}
		list = append(list, clause)
		if !clause.is("negated") && !clause.is("opens-clause") && len(strings.Fields(clause.plain)) > 4 {
			break
		}
	}
	return list
}

// opensBan reports whether the words before a ban leave it whole: they are none, or an order of their own.
func opensBan(before phrase) bool {
	return pattern("subject").MatchString(before.plain+" ") || before.plain == "" || before.is("opens-clause") && before.is("joins")
}

func banIn(s phrase, p *passage) (b ban, found bool) {
	s = withPackageManagers(s)
	for _, other := range p.sentences {
		if parts := withPackageManagers(other).match("recommends"); parts != nil && !parts[0].is("denies") && !p.forbidden() {
			b.instead = parts[1].spans[0]
		}
	}
	for _, shape := range []string{"ban", "ban-bare", "ban-after"} {
		if parts := s.match(shape); parts != nil {
			b.verb, b.objects, b.noun, b.tail = parts[2].plain, parts[3].spans, parts[4].plain, parts[5]
			b.bare = strings.HasPrefix(parts[3].plain, "bare ") || strings.HasPrefix(parts[3].plain, "plain ")
			return b, opensBan(parts[0]) && (b.verb != "" || shape != "ban-bare" || p.form != row)
		}
	}
	if parts := s.match("swap"); parts != nil {
		return ban{"use", parts[3].plain, parts[2].spans, parts[4], parts[1].spans[0], false}, true
	}
	if parts := s.match("ban-passive"); parts != nil {
		b.verb, b.objects, b.tail = parts[2].plain+parts[3].plain, parts[1].spans, parts[4]
		return b, true
	}
	if parts := s.match("ban-this"); parts != nil {
		b.verb, b.objects, b.tail = parts[1].plain, p.topic(), parts[2]
		return b, len(b.objects) == 1
	}
	return b, false
}

// withPackageManagers takes their names for commands even where they are not set as code.
func withPackageManagers(s phrase) phrase {
	for range 6 {
		at := pattern("package-manager").FindStringIndex(s.plain)
		if at == nil {
			break
		}
		s = phrase{s.plain[:at[0]] + mark + s.plain[at[1]:], slices.Insert(slices.Clone(s.spans), strings.Count(s.plain[:at[0]], mark), s.plain[at[0]:at[1]])}
	}
	return s
}

// topic is the file that "this file" means: the one that the passage opens with, or else the item that it stands under.
func (p *passage) topic() []string {
	for _, at := range []*passage{p, p.lead} {
		if at == nil || at.form != item && at != p {
			continue
		}
		if strings.HasPrefix(at.plain, mark) {
			return at.spans[:1]
		}
		if label, _ := at.labelled(); strings.Contains(label.plain, ".") && label.is("path") {
			return []string{strings.Trim(at.source[:strings.IndexByte(at.source+":", ':')], "*_ ")}
		}
	}
	return nil
}

func (b ban) commits() bool { return b.verb == "commit" || b.verb == "check in" }

func (b ban) edits() bool {
	return b.commits() || slices.Contains([]string{"edit", "modify", "modif", "change", "chang", "touch", "update"}, b.verb)
}

// banned makes a ban's checks, by what its objects are: paths, commands or code.
func (r reading) banned(b ban, where scope, p *passage) (checks []check.Check) {
	b.tail = b.tail.without("aside")
	if b.edits() {
		return r.bannedEdits(b, where, p)
	}
	var commands, code []string
	for _, object := range b.objects {
		if b.bare && len(r.commands(b.instead)) == 0 || sameCommand(object, b.instead) { // some other use of it is allowed
			continue
		}
		if parsed := r.commands(object); len(parsed) == 1 && b.verb != "import" || b.verb == "run" && len(parsed) == 0 && pattern("bare-command").MatchString(object) {
			commands = append(commands, object)
		} else if fits := codePattern(object, b); fits != "" && b.verb != "run" {
			code = append(code, fits)
		}
	}
	if len(r.commands(b.instead)) == 0 && len(commands) > 0 {
		b.instead = ""
	}
	return slices.Concat(r.neverRun(commands, b.instead, b.tail, where), r.neverWrite(strings.Join(code, "|"), b.instead, b.tail, where, p))
}

// sameCommand reports whether a check could not tell two lines apart, as with python and python3.
func sameCommand(line, other string) bool {
	return line == other || fitsAny(line, []string{other}) && fitsAny(other, []string{line}) && !strings.Contains(line, "(")
}

func (r reading) bannedEdits(b ban, where scope, p *passage) []check.Check {
	c := check.Check{Kind: check.NeverEdit, Paths: r.paths(b.objects)}
	switch {
	case c.Paths == nil || !b.tail.is("plain-tail") || where.narrows():
		return nil
	case b.commits() && !slices.ContainsFunc(b.objects, func(name string) bool { return len(r.find(name)) > 0 }):
		c.Only = check.OnlyNew
	case !b.commits():
		c.ByHand = p.is("by-hand") || p.lead != nil && p.lead.is("by-hand") || p.heading.is("by-hand") || len(r.commands(b.instead)) > 0
	}
	return []check.Check{c}
}

// neverRun makes no check of a ban that holds for some folders only, since a check on commands has no paths.
func (r reading) neverRun(commands []string, instead string, tail phrase, where scope) []check.Check {
	c := check.Check{Kind: check.NeverRun, Commands: commands, Instead: instead}
	if parts := (phrase{plain: tail.spelt()}).match("on-branch"); parts != nil {
		c.Branch, tail = parts[1].plain, parts[2]
		if slices.Contains([]string{"main", "master", "default"}, c.Branch) {
			c.Branch = "{main,master}"
		}
	}
	if len(commands) == 0 || !tail.is("plain-tail") || where.narrows() || !r.file.everywhere() {
		return nil
	}
	return []check.Check{c}
}
