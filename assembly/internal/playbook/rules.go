package playbook

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// How much of a change's wording must be found in a text for the two to say the same.
const (
	sameRule    = 0.85
	similarRule = 0.6
)

var wordPattern = regexp.MustCompile(`[\pL\pN_][\pL\pN_./-]*[\pL\pN_]`)

const longestRule = 600

// AppendRules splits an instructions file into paragraphs and list items, and numbers them after rules.
func AppendRules(rules []run.Rule, file, text string) []run.Rule {
	for _, part := range telemetry.Passages(text) {
		words := strings.Fields(telemetry.Redact(part.Text))
		rule := run.Rule{ID: fmt.Sprintf("R%d", len(rules)+1), File: file, Line: part.Line, Text: strings.Join(words, " ")}
		if letters := []rune(rule.Text); len(letters) > longestRule {
			rule.Text = string(letters[:longestRule]) + "…"
		}
		if len(words) >= 3 && !slices.ContainsFunc(rules, func(r run.Rule) bool { return r.Text == rule.Text }) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// Beyond picks the written rules that say more than rules do: those with checks, and those of other files.
func Beyond(written []telemetry.WrittenRule, rules []run.Rule) []telemetry.WrittenRule {
	const most = 500
	written = slices.DeleteFunc(written, func(w telemetry.WrittenRule) bool {
		return len(w.Checks) == 0 && slices.ContainsFunc(rules, func(r run.Rule) bool { return r.File == w.File })
	})
	return written[:min(len(written), most)]
}

// standing lists the rules of the evidence, then the written rules beyond them, which have no id.
func standing(evidence run.Evidence) []run.Rule {
	all := slices.Clone(evidence.Rules)
	for _, w := range evidence.Written {
		all = append(all, run.Rule{File: w.File, Line: w.Line, Text: w.Text})
	}
	return all
}

// RulesAbout returns the rules that name something in the signal or resemble one of its drafts.
func (item Item) RulesAbout(rules []run.Rule) []run.Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(rule run.Rule) bool {
		return !Specific(rule.Text, item.Signal) &&
			!slices.ContainsFunc(item.Drafts, func(d Draft) bool { return coverage(d.Change, rule.Text) >= similarRule/2 })
	})
}

// Repeats reports whether text says little that other does not.
func Repeats(text, other string) bool { return coverage(text, other) >= sameRule }

// ruleLike finds a rule that covers the change. Templates share most of their words
// whatever they are about, so a rule about another file or term does not count.
func ruleLike(change string, rules []run.Rule, least float64) (run.Rule, bool) {
	names := slices.DeleteFunc(contentWords(change), func(word string) bool { return !strings.ContainsAny(word, "_/") })
	for _, rule := range rules {
		if coverage(change, rule.Text) >= least && (len(names) == 0 || coverage(strings.Join(names, " "), rule.Text) == 1) {
			return rule, true
		}
	}
	return run.Rule{}, false
}

// coverage is the share of text's words that other has too.
func coverage(text, other string) float64 {
	words, known := contentWords(text), contentWords(other)
	found := 0
	for _, word := range words {
		if _, ok := slices.BinarySearch(known, word); ok {
			found++
		}
	}
	return float64(found) / float64(max(1, len(words)))
}

// contentWords returns the distinct words of four letters or more, sorted.
func contentWords(text string) []string {
	words := slices.DeleteFunc(wordPattern.FindAllString(strings.ToLower(text), -1), func(word string) bool { return len(word) < 4 })
	slices.Sort(words)
	return slices.Compact(words)
}
