package rules

import (
	"slices"
	"strings"
	"time"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/project"
)

// A Reader reads a project's rules at any time of its history, and parses each text once. It is not safe for use by several goroutines.
type Reader struct {
	states        project.States
	conversations []conversation.Conversation
	evaluator     *check.Evaluator

	documents map[string]*document
	// sites and listed are by the start of a state, and occasions by a check's id.
	sites     map[time.Time]*site
	listed    map[time.Time][]File
	occasions map[string][]check.Occasion
}

// NewReader takes the evaluator of the same states and conversations.
func NewReader(states project.States, conversations []conversation.Conversation, evaluator *check.Evaluator) *Reader {
	return &Reader{states, conversations, evaluator, map[string]*document{}, map[time.Time]*site{}, map[time.Time][]File{}, map[string][]check.Occasion{}}
}

func (r *Reader) parsed(text string) *document {
	if r.documents[text] == nil {
		r.documents[text] = parse(text)
	}
	return r.documents[text]
}

func (r *Reader) siteAt(t time.Time) *site {
	state := r.states.At(t)
	if r.sites[state.Since] == nil {
		r.sites[state.Since] = newSite(state, r.evaluator.Tasks(t))
	}
	return r.sites[state.Since]
}

// Files lists the instructions as they stood just before a time, those that hold most widely first.
func (r *Reader) Files(t time.Time) []File {
	state := r.states.At(t)
	if _, known := r.listed[state.Since]; !known {
		r.listed[state.Since] = r.files(state.Files)
	}
	return r.listed[state.Since]
}

// Rules lists the rules that stood just before a time, in the order of their files and lines.
func (r *Reader) Rules(t time.Time) (all []Rule) {
	s := r.siteAt(t)
	for _, f := range r.Files(t) {
		all = append(all, r.rulesOf(s, f, s.state.Files[f.Path])...)
	}
	return all
}

// rulesOf reads any version of a file against one site, so that the same words give the same check.
func (r *Reader) rulesOf(s *site, f File, text string) []Rule {
	key := [3]string{f.Path, f.Folder + "\n" + strings.Join(f.Globs, "\n"), text}
	if _, known := s.read[key]; !known {
		list, lines := reading{s, f, r.parsed(text)}.rules(), strings.Split(text, "\n")
		for i, rule := range list {
			list[i].written = strings.Join(lines[max(rule.Block, 1)-1:rule.End], "\n") + "\n"
		}
		s.read[key] = list
	}
	return s.read[key]
}

// stood reports whether a rule of the site was written at an earlier time: in the same words, in others
// that give the check, or in a file that it has since moved from.
func (r *Reader) stood(s *site, rule Rule, c check.Check, t time.Time) bool {
	then := r.states.At(t)
	if strings.Contains(then.Files[rule.File]+"\n", rule.written) {
		return true
	}
	gives := func(f File, text string) bool {
		return slices.ContainsFunc(r.rulesOf(s, f, text), func(other Rule) bool {
			return slices.ContainsFunc(other.Checks, func(held check.Check) bool { return held.ID == c.ID })
		})
	}
	return slices.ContainsFunc(r.Files(t), func(f File) bool {
		earlier, now := then.Files[f.Path], s.state.Files[f.Path]
		return earlier != now && gives(f, earlier) && (f.Path == rule.File || !gives(f, now))
	})
}

// Lines gives the lines of a file as it stood just before a time.
func (r *Reader) Lines(file string, t time.Time) []string {
	return strings.Split(r.states.At(t).Files[file], "\n")
}

// Enforced reports whether the project's own checks held as much as this one just before a time.
func (r *Reader) Enforced(c check.Check, t time.Time) bool {
	held, _ := check.Parse([]byte(r.states.At(t).Files[check.FileName])) // a file that cannot be read enforces nothing
	return slices.ContainsFunc(held, func(other check.Check) bool { return Holds(other, c) })
}

// Holds reports whether one check is for all that another is, though a person may have changed its paths or its moment.
func Holds(c, other check.Check) bool {
	switch {
	case c.Kind != other.Kind:
		return false
	case len(other.Commands) > 0:
		return !slices.ContainsFunc(other.Commands, func(command string) bool { return !slices.Contains(c.Commands, command) })
	case other.Pattern != "":
		return c.Pattern == other.Pattern
	}
	return c.Fingerprint() == other.Fingerprint()
}
