// Package rules reads the rules that a project has written for its agents, turns those whose wording
// is clear into checks, and judges them on what happened while they stood. It is pure.
//
// It never guesses. A preference, an example, and a rule under a condition that code cannot judge make no check.
package rules

import (
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/redact"
)

// longestText is the most characters of a rule's text.
const longestText = 600

// A Rule is one paragraph, list item, table row or line of commands that tells agents what to do.
// A description is one only where it is stale.
type Rule struct {
	File   string        `json:"file"`
	Line   int           `json:"line"`
	Text   string        `json:"text"`
	Checks []check.Check `json:"checks,omitempty"`

	// End is its last line. Block is the line of the heading or lead-in that makes it a rule, or else its own.
	End   int `json:"-"`
	Block int `json:"-"`
	// Stale has what it names and the project lacks.
	Stale []Mention `json:"-"`

	form form
	// written is its lines, and those before it from its block's first.
	written string
	// commitsOnly marks a ban on committing files, which an edit alone does not break.
	commitsOnly bool
}

// Place is its file and line.
func (r Rule) Place() string { return fmt.Sprintf("%s:%d", r.File, r.Line) }

// A Passage is a paragraph, list item, table row or line of code, as it is written.
type Passage struct {
	Line int
	Text string
}

// Passages splits a Markdown text, be its parts rules or not.
func Passages(text string) (list []Passage) {
	for _, p := range parse(text).passages {
		if p.form != heading {
			list = append(list, Passage{p.line, p.source})
		}
	}
	return list
}

// A reading turns one file's passages into rules.
type reading struct {
	*site
	file File
	doc  *document
}

func (r reading) rules() (list []Rule) {
	for _, p := range r.doc.passages {
		rule := Rule{File: r.file.Path, Line: p.line, End: p.end, Block: p.line, form: p.form}
		if !r.file.Linked && !pattern("specimen").MatchString(r.file.Folder) {
			rule.Stale = slices.DeleteFunc(r.mentions(p), func(m Mention) bool { return !m.sure })
		}
		lead := r.derive(p, &rule)
		if len(rule.Checks) > 0 && (p.illustrates() || p.excepted()) {
			rule.Checks = nil
		}
		if len(rule.Checks) == 0 && len(rule.Stale) == 0 && lead == nil && !r.directs(p) {
			continue
		}
		rule.Text = p.text(lead)
		if lead != nil {
			rule.Block = lead.line
		}
		rule.Checks = finished(rule.Checks, rule)
		list = append(list, rule)
	}
	return list
}

// text is a passage without its bold type, and with the lead-in that it needs. A command comes first.
func (p *passage) text(lead *passage) string {
	text := p.source
	if lead != nil && lead != p {
		opening := strings.TrimRight(unbold(lead.source), ":：. ")
		text = opening + ": " + p.source
		if p.form == code {
			text = p.source + " (" + opening + ")"
		}
	}
	return redact.Clip(unbold(text), longestText)
}

// unbold leaves the stars in code spans, which are globs.
func unbold(source string) string {
	parts := strings.Split(source, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.ReplaceAll(parts[i], "**", "")
	}
	return strings.Join(parts, "`")
}

// derive gives a rule its checks, and returns the passage that leads in to it, if its sense rests on one.
func (r reading) derive(p *passage, rule *Rule) (lead *passage) {
	if rule.Checks, lead = r.runBefore(p); len(rule.Checks) > 0 {
		return lead
	}
	if p.form == code {
		return nil
	}
	rule.Checks, rule.commitsOnly = r.bans(p)
	rule.Checks = slices.Concat(rule.Checks, r.companions(p), r.sizes(p))
	if p.forbidden() || rule.commitsOnly && len(p.spans) == 0 {
		return p.lead
	}
	return nil
}

// finished keeps the checks that are valid, once each, with their rule's words and an id.
func finished(checks []check.Check, rule Rule) (valid []check.Check) {
	for _, c := range checks {
		c.Rule = fmt.Sprintf("%s (%s)", rule.Text, rule.File)
		if c.Validate() != nil {
			c.Rule = ""
		}
		c = c.WithID()
		if c.Validate() == nil && !slices.ContainsFunc(valid, func(other check.Check) bool { return other.ID == c.ID }) {
			valid = append(valid, c)
		}
	}
	return valid
}

// directs reports whether a passage tells agents what to do. In a file that is only linked, it must say so firmly.
func (r reading) directs(p *passage) bool {
	if p.form == code || p.form == heading || p.leadsIn && (len(strings.Fields(p.plain)) < 8 || momentOf(p.phrase) != "") {
		return false
	}
	return p.forbidden() || slices.ContainsFunc(p.sentences, func(s phrase) bool {
		_, rest := s.labelled()
		return rest.is("firm") || s.is("firm") || !r.file.Linked && (s.is("obliges") || rest.is("imperative") && len(strings.Fields(rest.plain)) > 1)
	}) && !p.illustrates()
}
