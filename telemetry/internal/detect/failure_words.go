package detect

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/table"
)

//go:embed data/failure-reports.tsv
var failureReportsTable string

// A failurePhrase is one way in which a check's failure shows in a message.
type failurePhrase struct {
	purpose string
	pattern *regexp.Regexp
}

type failureWording struct {
	said, printed, foreign []failurePhrase
	fails, unless          *regexp.Regexp
}

var failureWords = sync.OnceValue(func() (w failureWording) {
	rows, words := table.Rows(failureReportsTable), map[string]string{}
	for _, row := range rows {
		if row[1] == "-" {
			words[row[0]] = row[2]
		}
	}
	// Between a name and its word stand only others of the kind, and words that add nothing.
	const between = `[\s"'` + "`" + `]+(?:(?:is|are|was|were|still|now|keeps?|seems?|to|also|all|has|have|throws|shows?|showing|gives|i|get|the|my|our|these|those|that|and|unit|integration|mise|run|están?|estão|sont|ist|sind|lint\w*|tests?|build|/)\s+){0,3}`
	for _, row := range rows {
		switch purpose, pattern := row[1], row[2]; {
		case row[0] == "names":
			name := `\b(?:` + pattern + `)`
			w.said = append(w.said, failurePhrase{purpose, regexp.MustCompile(name + between + `(?:` + words["after"] + `)|\b(?:` + words["before"] + `)` + between + `[\x60]?(?:\w+ run |mise )?` + name + `\b`)})
		case row[0] == "output":
			w.printed = append(w.printed, failurePhrase{purpose, regexp.MustCompile(pattern)})
		case row[0] == "other" && purpose != "-":
			w.foreign = append(w.foreign, failurePhrase{purpose, regexp.MustCompile(pattern)})
		}
	}
	w.fails, w.unless = regexp.MustCompile(words["other"]), regexp.MustCompile(words["unless"])
	return w
})

// politeness opens a request, and makes nothing after it a supposition.
var politeness = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:can|could|would|will) (?:you|we)\b`) })

// reportedIn finds the part of a message that reports a failing check, and says which checks.
// Only its opening counts as the person's own words: further on they are apt to quote a review or a plan.
func reportedIn(message string) (quote string, purposes []string) {
	const ownWords = 240
	w := failureWords()
	note := func(phrases []failurePhrase, text, lower string) {
		for _, phrase := range phrases {
			if !slices.Contains(purposes, phrase.purpose) && phrase.pattern.MatchString(lower) {
				if purposes = append(purposes, phrase.purpose); quote == "" {
					quote = text
				}
			}
		}
	}
	for _, sentence := range sentences(message, ownWords) {
		lower := politeness().ReplaceAllString(strings.ToLower(sentence), "")
		if w.unless.MatchString(lower) {
			continue
		}
		if note(w.said, sentence, lower); w.fails.MatchString(lower) {
			note(w.foreign, sentence, lower)
		}
	}
	for line := range strings.Lines(message) {
		if quote == "" {
			note(w.printed, strings.TrimSpace(line), strings.ToLower(strings.TrimSpace(line)))
		}
	}
	return quote, purposes
}

var sentenceBreak = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[.!?]+\s+|[\n。！？]`) })

// sentences splits a text, and returns those that start within so many bytes. Each is a part of the text, word for word.
func sentences(text string, within int) (list []string) {
	for start := 0; start < min(len(text), within); {
		end, next := len(text), len(text)
		if at := sentenceBreak().FindStringIndex(text[start:]); at != nil {
			end, next = start+at[0], start+at[1]
		}
		if sentence := strings.TrimSpace(text[start:end]); sentence != "" {
			list = append(list, sentence)
		}
		start = next
	}
	return list
}
