package rules

import (
	"path"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/conversation"
)

// ownWords is how much of a message counts as the person's. Further on they are apt to quote a plan or a review.
const ownWords = 400

// asked reports whether the last thing that the person typed before a break asks for it, or waives the rule.
// To reject the last try at a required command is to waive it too.
func (r *Reader) asked(s *site, c check.Check, o check.Occasion) bool {
	at := slices.IndexFunc(r.conversations, func(talk conversation.Conversation) bool { return talk.ID == o.Conversation })
	if o.Conversation == "" || at < 0 {
		return false
	}
	message, rejected := "", false
	for _, step := range r.conversations[at].Steps {
		if step.ID == o.Step {
			break
		}
		if step.Kind == conversation.Typed {
			message = step.Text
		} else if c.Kind == check.RunBefore && (step.Kind == conversation.Edit || strings.Contains(step.Text, c.Commands[0])) {
			rejected = step.Kind == conversation.Command && step.Outcome == conversation.Rejected
		}
	}
	said := phrase{plain: simplified(strings.NewReplacer("`", "", mark, "", "\n", ". ").Replace(strings.ToValidUTF8(message[:min(len(message), ownWords)], "")))}
	return rejected || slices.ContainsFunc(said.split(), func(sentence phrase) bool {
		if c.Kind == check.RunBefore {
			parts := sentence.match("waives")
			return parts != nil && !parts[0].is("refuses") && slices.ContainsFunc(s.names(c), func(name string) bool { return strings.Contains(parts[1].plain, name) })
		}
		return !sentence.is("refuses") && asksFor(sentence.plain, c, o)
	})
}

// names are the words by which people speak of a check's command.
func (s *site) names(c check.Check) []string {
	names := []string{"checks"}
	for _, line := range c.Commands {
		for _, purpose := range s.purposes(line) {
			names = append(names, strings.TrimSuffix(string(purpose), "s"))
		}
		for _, command := range shell.Parse(line, "") {
			if task, ok := s.tasks.Find(command); ok {
				names = append(names, task.Name)
			}
		}
		names = append(names, strings.ToLower(line))
	}
	return names
}

// asksFor reports whether a sentence has the telling words of a banned command, or the name of a file that is not to be edited.
func asksFor(sentence string, c check.Check, o check.Occasion) bool {
	words := strings.FieldsFunc(sentence, func(r rune) bool { return strings.ContainsRune(" ,-\"'()", r) })
	has := func(word string) bool { return slices.Contains(words, word) }
	if c.Kind == check.NeverEdit {
		return strings.Contains(sentence, strings.ToLower(path.Base(o.Quote)))
	}
	if c.Branch != "" && !slices.ContainsFunc(strings.Split(strings.Trim(c.Branch, "{}"), ","), has) {
		return false
	}
	return slices.ContainsFunc(c.Commands, func(command string) bool {
		telling := strings.Fields(strings.ToLower(strings.ReplaceAll(command, "-", " ")))
		if len(telling) > 1 && slices.Contains([]string{"git", "gh"}, telling[0]) {
			telling = slices.DeleteFunc(telling[1:], func(word string) bool { return word == "pr" })
		}
		return !slices.ContainsFunc(telling, func(word string) bool { return !has(word) })
	})
}

// Failing gives, for each conversation, the first step at which a check's command failed, if it never once passed in a window.
func (r *Reader) Failing(c check.Check, since, until time.Time) (failures []Break) {
	if c.Kind != check.RunBefore {
		return nil
	}
	for _, talk := range r.conversations {
		failed := false
		for _, step := range talk.Steps {
			if step.Kind != conversation.Command || !within(step.Time, since, until) || !strings.Contains(step.Text, c.Commands[0]) {
				continue
			}
			if step.Outcome == conversation.OK {
				return nil
			}
			if step.Outcome == conversation.Failed && !failed {
				failed, failures = true, append(failures, Break{Time: step.Time, Quote: c.Commands[0], Conversation: talk.ID, Step: step.ID, Why: step.Went()})
			}
		}
	}
	return failures
}

// A Change is what takes the place of one line. An empty New removes it.
type Change struct {
	Line     int
	Old, New string
}

// Removal gives the changes that take a rule out of its file.
func (rule Rule) Removal(lines []string) (changes []Change) {
	for line := rule.Line; line <= rule.End; line++ {
		changes = append(changes, Change{line, lines[line-1], ""})
	}
	return changes
}

// Narrowing gives the change that lets a person's word set a rule aside.
func (rule Rule) Narrowing(lines []string) []Change {
	const proviso = "unless the person asks otherwise"
	old := lines[rule.End-1]
	line := strings.TrimRight(old, " \t")
	switch {
	case rule.form == code && strings.Contains(line, " #"):
		line += ", " + proviso
	case rule.form == code:
		line += "  # " + proviso
	case rule.form == row && strings.HasSuffix(line, "|"):
		line = strings.TrimRight(line, "| ") + " (" + proviso + ") |"
	case strings.HasSuffix(line, "."):
		line = strings.TrimSuffix(line, ".") + ", " + proviso + "."
	default:
		line += " (" + proviso + ")"
	}
	return []Change{{rule.End, old, line}}
}
