package web

import (
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"dissonance/assembly/run"
	"dissonance/selector"
)

// templateFunctions all return plain text or values, never markup, so that the templates escape everything.
func templateFunctions() template.FuncMap {
	return template.FuncMap{
		"text":     func(text string) []span { return prose(text, nil) },
		"sentence": func(text string) []span { return prose(capital(text), nil) },
		"marked":   func(text string, unsupported []string) []span { return prose(run.Mark(text, unsupported), nil) },
		"capital":  capital,
		"tone":     toneClass,
		"tier":     tierOf,
		"lineages": selector.Titles,
		"bytes":    selector.Bytes,
		"grouped":  grouped,
		"comma":    humanize.Comma,
		"plural":   func(n int, noun string) string { return grouped(n) + " " + english.PluralWord(n, noun, "") },
		"billions": func(n int64) string { return fmt.Sprintf("%.1fB", float64(n)/1e9) },
		"ago":      humanize.Time,
		"local":    func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04") },
		"utc":      func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04") },
		"day":      func(t time.Time) string { return t.UTC().Format("2 Jan 2006") },
		"news":     func(news run.News) outcomesView { return newOutcomesView(news.Lead()) },
		"listed":   listed,
		"stamp":    func(t time.Time) string { return t.Format(time.RFC3339) },
		"short":    func(hash string) string { return fmt.Sprintf("%.12s", hash) },
	}
}

func grouped(n int) string { return humanize.Comma(int64(n)) }

var plainWord = regexp.MustCompile(`^[a-z]+(?:[,:]? |$)`)

// capital starts a sentence with one, unless it starts with a name such as a model's or a file's.
func capital(text string) string {
	if !plainWord.MatchString(text) {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func toneClass(tone run.Tone) string {
	return map[run.Tone]string{run.Plain: "plain", run.Good: "good", run.Caution: "caution", run.Bad: "bad", run.Quietly: "quiet"}[tone]
}

type tierView struct {
	Name           selector.Tier
	Class, Meaning string
}

func tierOf(tier selector.Tier) tierView {
	view := tierView{Name: tier, Class: "caution"}
	switch tier {
	case selector.Independent:
		view.Class, view.Meaning = "good", "The seat shares no known lineage with the team or the members."
	case selector.Unverified:
		view.Meaning = "The team's lineage or the seat's is unknown, so the two may share blind spots."
	case selector.InLineage:
		view.Meaning = "The seat shares a lineage with the team or the members, and so may share their blind spots."
	case selector.RulesOnly:
		view.Meaning = "No model took part. This is a first look from the playbook and the built-in checks; `dissonance setup` gets a model for the seat."
	}
	return view
}
