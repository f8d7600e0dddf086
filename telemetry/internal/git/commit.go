package git

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/table"
)

//go:embed data/authors.tsv
var authorsTable string

type authorRule struct {
	class, agent string
	pattern      *regexp.Regexp
}

var authorRules = sync.OnceValue(func() (rules []authorRule) {
	for _, row := range table.Rows(authorsTable) {
		rules = append(rules, authorRule{row[0], row[1], regexp.MustCompile(row[2])})
	}
	return rules
})

// Identify gives the agent and the model behind a name and an address. Both are empty for a person.
func Identify(name, address string) (agent, model string) {
	signature := strings.ToLower(name + " <" + address + ">")
	for _, rule := range authorRules() {
		if !rule.pattern.MatchString(signature) {
			continue
		}
		switch rule.class {
		case "author":
			return strings.TrimSuffix(name, "[bot]"), ""
		case "model":
			return rule.agent, strings.TrimSuffix(name, "[bot]")
		case "harness": // the model may follow in brackets: aider (gemini/gemini-2.5-pro)
			if _, inside, ok := strings.Cut(name, " ("); ok && !strings.HasPrefix(inside, "aider)") {
				model = strings.TrimSuffix(inside, ")")
			}
			return rule.agent, model
		}
		break
	}
	return "", ""
}

var (
	coAuthor   = regexp.MustCompile(`(?i)\bco-authored-by: *([^<\n]*?) *(?:<([^>\n]*)>|$)`)
	signedBy   = regexp.MustCompile(`(?i)^(?:_|agent-signature: *)(.{3,60}?) on behalf of |^(?:assisted-by|generated-by|ai-model): *([^<]{3,60})`)
	madeWith   = regexp.MustCompile(`(?i)^\W*(?:generated|made)[ -]with:? \[?([\w ]+)`)
	executedBy = regexp.MustCompile(`(?i)^executed-by: *(\S+)`)
	trailer    = regexp.MustCompile(`^[A-Z]\w*(?:-\w+)+: `)
	revertsRef = regexp.MustCompile(`(?i)\bthis\s+reverts\s+(?:[a-z]+\s+){0,3}?([0-9a-f]{7,64})\b`)
)

// commitEvent makes an event of a commit's hash, parents, time, author, address and subject, one a line, and its body.
func commitEvent(header string) (telemetry.Event, error) {
	field := strings.SplitN(header, "\n", 7)
	if len(field) < 7 {
		return telemetry.Event{}, fmt.Errorf("unexpected output %q", telemetry.Excerpt(header, 80))
	}
	seconds, _ := strconv.ParseInt(field[2], 10, 64) // a commit with no date falls before every window
	e := telemetry.Event{
		Time: time.Unix(seconds, 0), Kind: telemetry.Commit,
		Source: telemetry.SourceGit, Commit: field[0], Author: field[3], Subject: field[5],
	}
	if strings.Contains(field[1], " ") {
		e.Kind = telemetry.Merge
		return e, nil
	}
	var prose string
	e.Agent, e.Model, prose = credits(field[3], field[4], field[6])
	if telemetry.IsRevert(e.Subject) {
		e.Kind, e.Detail = telemetry.Revert, prose
		if m := revertsRef.FindStringSubmatch(field[6]); m != nil {
			e.Ref = strings.ToLower(m[1])
		}
	}
	return e, nil
}

// credits finds the agent and the models behind a commit, and returns the rest of its body as sentences.
func credits(author, address, body string) (agent, models, prose string) {
	var names, text []string
	var role string
	credit := func(a, model string) {
		if agent = cmp.Or(agent, a); model != "" && !slices.Contains(names, model) {
			names = append(names, model)
		}
	}
	credit(Identify(author, address))
	for line := range strings.Lines(strings.ReplaceAll(body, `\n`, "\n")) {
		line = strings.TrimSpace(line)
		lower := strings.ToLower(line)
		if line == "" && len(text) > 0 && !strings.HasSuffix(text[len(text)-1], ".") {
			text[len(text)-1] += "." // a paragraph ends a sentence
		} else if !strings.Contains(lower, "by:") && !strings.Contains(lower, "behalf") && !strings.Contains(lower, "with") && !strings.Contains(lower, "model:") {
			if line != "" && !trailer.MatchString(line) {
				text = append(text, line)
			}
		} else if found := coAuthor.FindAllStringSubmatch(line, -1); found != nil {
			for _, m := range found {
				credit(Identify(m[1], m[2]))
			}
		} else if m := signedBy.FindStringSubmatch(line); m != nil {
			model := strings.TrimSpace(m[1] + m[2])
			harness, _, _ := strings.Cut(strings.ToLower(strings.NewReplacer(" ", "-", ":", "-").Replace(model)), "-")
			known, _ := Identify(harness, "")
			credit(cmp.Or(known, harness), model)
		} else if m := madeWith.FindStringSubmatch(line); m != nil && len(line) < 120 {
			credit(Identify(strings.TrimSpace(m[1]), ""))
		} else if m := executedBy.FindStringSubmatch(line); m != nil {
			role = m[1]
		} else if !trailer.MatchString(line) {
			text = append(text, line)
		}
	}
	// "Claude" beside "Claude Opus 4.6" is the same model, less exactly named.
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return len(names) > 1 && slices.ContainsFunc(names, func(other string) bool {
			return other != name && strings.HasPrefix(other, strings.TrimSuffix(name, " Code")) && (name == "Claude Code" || other != "Claude Code")
		})
	})
	slices.Sort(names)
	return cmp.Or(role, agent), strings.Join(names, telemetry.ModelSeparator), strings.Join(text, " ")
}

// withoutTrailers is a commit's body less the lines that say who made it, which a squashed commit has throughout.
func withoutTrailers(body string) string {
	var kept strings.Builder
	for line := range strings.Lines(body) {
		text := strings.TrimSpace(line)
		if !trailer.MatchString(text) && !coAuthor.MatchString(text) && !signedBy.MatchString(text) && !madeWith.MatchString(text) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
