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

// Mentions gives the commands that the instructions name just before a time, and the paths that they name and the project lacks.
func (r *Reader) Mentions(t time.Time) (all []Mention) {
	s := r.siteAt(t)
	if s.mentioned == nil {
		s.mentioned = []Mention{}
		for _, f := range r.Files(t) {
			for _, p := range r.parsed(s.state.Files[f.Path]).passages {
				if !f.Linked && !p.forbidden() && !p.is("negated") && !p.illustrates() {
					s.mentioned = append(s.mentioned, reading{s, f, r.parsed(s.state.Files[f.Path])}.mentions(p)...)
				}
			}
		}
	}
	return s.mentioned
}

// Stumbles gives a window's, in order of time. Each is judged by the instructions as they stood at its step.
func (r *Reader) Stumbles(since, until time.Time) (all []Stumble) {
	for i := range r.conversations {
		talk := &r.conversations[i]
		for j, step := range talk.Steps {
			if step.Outcome != conversation.Failed || !within(step.Time, since, until) || !pattern("not-found").MatchString(step.Failure) && !pattern("refused-word").MatchString(step.Failure) {
				continue
			}
			for _, m := range r.suspects(step) {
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

// suspects spares reading the instructions for a failed read whose name they do not hold.
func (r *Reader) suspects(step conversation.Step) []Mention {
	texts := r.states.At(step.Time).Files
	if step.Kind != conversation.Command && !slices.ContainsFunc(r.Files(step.Time), func(f File) bool {
		return !f.Linked && slices.ContainsFunc([]string{step.Path, path.Dir(step.Path)}, func(name string) bool { return name != "." && strings.Contains(texts[f.Path], path.Base(name)) })
	}) {
		return nil
	}
	return r.Mentions(step.Time)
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
