package rules

import (
	"path"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/count"
)

// stepsAhead is how far past a failure to look for what then worked.
const stepsAhead = 8

// A Stumble is a step that failed on a path or command which the instructions named at the time.
type Stumble struct {
	Conversation *conversation.Conversation
	Step         conversation.Step
	// Name is as the instructions have it, and Quote as the step has.
	Name, Quote string
	// Worked is what the agent then used in its place, if that shows.
	Worked string
}

// Mentions gives the commands that the instructions name just before a time, and the paths that they name
// and the project lacks. It reads only the passages that hold one of the words.
func (r *Reader) Mentions(t time.Time, words ...string) (all []Mention) {
	for _, f := range r.Files(t) {
		text := r.states.At(t).Files[f.Path]
		holds := func(text string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
		}
		if f.Linked || !holds(text) {
			continue
		}
		for _, p := range r.parsed(text).passages {
			if holds(p.source) && !p.forbidden() && !p.is("negated") && !p.illustrates() {
				all = append(all, reading{r.siteAt(t), f, r.parsed(text)}.mentions(p)...)
			}
		}
	}
	return all
}

// Stumbles gives a window's, in order of time. Each is judged by the instructions as they stood at its step.
func (r *Reader) Stumbles(since, until time.Time) (all []Stumble) {
	for i := range r.conversations {
		talk := &r.conversations[i]
		for j, step := range talk.Steps {
			if step.Outcome != conversation.Failed || !within(step.Time, since, until) || !pattern("not-found").MatchString(step.Failure) && !pattern("refused-word").MatchString(step.Failure) {
				continue
			}
			for _, m := range r.Mentions(step.Time, suspects(step)...) {
				if quote := m.failedIn(step); quote != "" {
					all = append(all, Stumble{talk, step, m.Name, quote, m.workedIn(count.First(talk.Steps[j+1:], stepsAhead), r.siteAt(step.Time))})
					break
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Stumble) int { return a.Step.Time.Compare(b.Step.Time) })
	return all
}

// suspects are the words by which the instructions could have named what a step failed on: the last parts of its path,
// or of the words of its command that the failure repeats.
func suspects(step conversation.Step) (words []string) {
	named := []string{step.Path}
	for word := range strings.FieldsFuncSeq(step.Text, func(r rune) bool { return strings.ContainsRune(" \n\t;&|'\"=", r) }) {
		word = strings.TrimLeft(word, "-")
		if len(word) > 1 && strings.Contains(step.Failure, word) {
			named = append(named, word)
		}
	}
	for _, name := range named {
		name = path.Clean(name)
		if shell.Inside(name) && name != "." {
			words = append(words, path.Base(name), path.Base(path.Dir(name)))
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "." })
}

// names reports whether a file of the project is the one that is mentioned, or lies in it.
func (m Mention) names(file string) bool {
	return shell.Inside(file) && strings.Contains("/"+file+"/", "/"+path.Clean(m.Name)+"/")
}

// failedIn gives the part of a failed step that is the mention, if that is what it failed on.
func (m Mention) failedIn(step conversation.Step) string {
	if step.Kind != conversation.Command {
		if step.Kind == conversation.Read && !m.Command && m.names(step.Path) {
			return step.Path
		}
		return ""
	}
	for _, c := range shell.Parse(step.Text, step.Dir) {
		if !shell.Inside(c.Dir) || !strings.Contains(step.Text, c.Source) {
			continue
		}
		if m.Command && m.failsAs(c, step.Failure) || !m.Command && strings.Contains(step.Failure, path.Clean(m.Name)) && slices.ContainsFunc(c.Words, m.names) {
			return c.Source
		}
	}
	return ""
}

// failsAs reports whether a command is the one mentioned, and failed for want of its task, its program or one of its options.
func (m Mention) failsAs(c shell.Command, failure string) bool {
	named := shell.Parse(m.Name, "")
	if len(named) != 1 || !c.Fits(named[0]) {
		return false
	}
	if m.Missing {
		return strings.Contains(failure, taskName(named[0]))
	}
	words := strings.Fields(m.Name)
	if !strings.HasPrefix(c.Source, words[0]+" ") {
		return false
	}
	if refused := pattern("refused-word").FindStringSubmatch(failure); refused != nil {
		return slices.ContainsFunc(words[1:], func(word string) bool { return strings.TrimLeft(word, "-") == refused[1] })
	}
	return strings.Contains(failure, words[0]+": command not found") || strings.Contains(failure, "command not found: "+words[0])
}

// workedIn finds, in the steps after a failure, a path of the same name or a command for the same purpose that worked.
func (m Mention) workedIn(steps []conversation.Step, s *site) string {
	stem := func(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
	for _, step := range steps {
		switch {
		case step.Outcome != conversation.OK:
		case !m.Command && step.Kind == conversation.Read && stem(step.Path) == stem(m.Name) && len(s.find(step.Path)) > 0:
			return step.Path
		case m.Command && step.Kind == conversation.Command:
			for _, c := range shell.Parse(step.Text, step.Dir) {
				line, whole := shell.Join(slices.Concat(slices.Concat(c.Via...), c.Words)...)
				if purposes := s.purposes(m.Name); whole && c.Dir == "" && c.Decides && line != m.Name && len(purposes) > 0 && slices.Equal(s.tasks.Purposes(c), purposes) {
					return line
				}
			}
		}
	}
	return ""
}

// Mended gives a line with a mention put right. With nothing to put in its place, the line goes if it is
// a passage that names nothing else, and otherwise says that the thing is gone.
func (m Mention) Mended(line, with string) string {
	at := strings.Index(line, "`"+m.Name) + 1
	if at == 0 {
		at = strings.LastIndex(line, m.Name)
	}
	switch {
	case at < 0:
		return line
	case with != "":
		return line[:at] + with + line[at+len(m.Name):]
	case m.alone && strings.Count(line, "`") <= 2:
		return ""
	}
	end := at + len(m.Name)
	end += strings.IndexAny(line[end:], "`)") + 1
	return line[:end] + " (which no longer exists)" + line[end:]
}
