package web

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"dissonance/assembly/run"
)

// A span is a piece of untrusted text, and how the template "prose" sets it.
type span struct {
	Text string
	// Link is set for a citation or a run.
	Link string
	// Doubt marks a figure that the evidence does not hold. Code holds the spans between backticks.
	Doubt bool
	Code  []span
}

var (
	codePattern = regexp.MustCompile("`[^`\n]+`")
	runPattern  = regexp.MustCompile(`\b[Rr]un [0-9a-f]{10}\b`)
	// notablePattern matches a figure that [run.Mark] has marked, with its unit, or the id of a fact.
	notablePattern = regexp.MustCompile(`(?:\b\d[\d.,]*[ -][A-Za-z]+|\w[\w.,]*(?: ?%| per ?cent)?)?` + regexp.QuoteMeta(run.UnsupportedMark) + `|\b[FRP]\d+\b`)
)

// prose finds the code, the runs, the marked figures and the citations in text. Without cite, only runs are linked.
func prose(text string, cite func(id string) string) []span {
	return split(text, codePattern,
		func(code string) span { return span{Code: notable(strings.Trim(code, "`"), nil)} },
		func(rest string) []span {
			return split(rest, runPattern,
				func(named string) span { return span{Text: named, Link: "/runs/" + named[len("run "):]} },
				func(rest string) []span { return notable(rest, cite) })
		})
}

func notable(text string, cite func(id string) string) []span {
	return split(text, notablePattern, func(match string) span {
		found := span{Text: match, Doubt: strings.HasSuffix(match, run.UnsupportedMark)}
		if !found.Doubt && cite != nil {
			found.Link = cite(match)
		}
		return found
	}, func(rest string) []span { return []span{{Text: rest}} })
}

func split(text string, pattern *regexp.Regexp, match func(string) span, between func(string) []span) (spans []span) {
	done := 0
	for _, at := range pattern.FindAllStringIndex(text, -1) {
		spans = append(append(spans, between(text[done:at[0]])...), match(text[at[0]:at[1]]))
		done = at[1]
	}
	return append(spans, between(text[done:])...)
}

// overviewFact is the id under which models cite the retrospective's main figures.
const overviewFact = "F0"

// A citer links ids to one run's frozen evidence.
type citer struct {
	id       string
	evidence *run.Evidence
}

// link is where a fact is shown, or nothing if the evidence has none of that id.
func (c citer) link(fact string) string {
	if _, ok := c.evidence.Signal(fact); ok {
		return c.events() + url.QueryEscape(fact)
	}
	if c.evidence != nil && (fact == overviewFact || slices.ContainsFunc(c.evidence.Rules, func(r run.Rule) bool { return r.ID == fact }) ||
		slices.ContainsFunc(c.evidence.Precedents, func(p run.Precedent) bool { return p.ID == fact })) {
		return "/runs/" + c.id + "/evidence#" + fact
	}
	return ""
}

// events is the address of the events behind a name, less the name.
func (c citer) events() string { return "/runs/" + c.id + "/evidence/events?of=" }

// Prose sets a model's words, with the figures marked that the evidence does not hold.
func (c citer) Prose(text string, unsupported []string) []span {
	return prose(run.Mark(text, unsupported), c.link)
}

// Exact is Prose for text to paste, which keeps its backticks.
func (c citer) Exact(text string, unsupported []string) []span {
	return notable(run.Mark(text, unsupported), nil)
}

// Cites links a list of ids.
func (c citer) Cites(facts []string) (spans []span) {
	for _, fact := range facts {
		spans = append(spans, span{Text: fact, Link: c.link(fact)}, span{Text: " "})
	}
	return spans
}
