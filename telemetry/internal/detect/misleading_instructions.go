package detect

import (
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/rules"
)

// misleadingInstructions finds the paths and commands that the instructions name, and that agents then fail on.
// A wrong line costs more than the call that fails: it is sure to do so again, and every agent reads it.
func misleadingInstructions() Detector {
	return Detector{
		Kind: "misleading-instructions", MinCases: 3, Cost: costOfCommit, Reads: Conversations | States, Work: history.Steps,
		Cases: stumbles, Find: findMisleadingInstructions,
	}
}

func stumbles(h *history.History, w history.Window) (cases []Case) {
	for _, s := range h.Rules().Stumbles(w.Since, w.Until) {
		cases = append(cases, stepCase("", *s.Conversation, s.Step, s.Quote))
	}
	return cases
}

// A wrongName is a path or command of the instructions, with the conversations that failed on it and what worked in them.
type wrongName struct {
	conversations map[string]bool
	worked        map[string]int
}

func findMisleadingInstructions(s *Survey) []Finding {
	if occurrences(s.Now[""]) < s.Min {
		return nil
	}
	wrong, conversations := map[string]*wrongName{}, map[string]int{}
	for _, stumble := range s.Rules().Stumbles(s.Window.Since, s.Window.Until) {
		if !s.stands(stepCase("", *stumble.Conversation, stumble.Step, "")) {
			continue
		}
		if wrong[stumble.Name] == nil {
			wrong[stumble.Name] = &wrongName{map[string]bool{}, map[string]int{}}
		}
		if name := wrong[stumble.Name]; !name.conversations[stumble.Conversation.ID] {
			name.conversations[stumble.Conversation.ID] = true
			name.worked[stumble.Worked]++
			conversations[stumble.Name]++
		}
	}
	var parts []string
	var mend mending
	for i, name := range count.Commonest(conversations, len(conversations)) {
		if i == 0 {
			parts = append(parts, fmt.Sprintf("`%s` in %s", name, count.Of(conversations[name], "conversation")))
		} else if i < maxExamples {
			parts = append(parts, fmt.Sprintf("`%s` in %d", name, conversations[name]))
		}
		mend.add(s, name, wrong[name].worked)
	}
	f := s.finding("", "failures on what the instructions name")
	f.Summary, f.Examples = "Agents followed the instructions, and failed on "+count.Series(parts)+".", quotations(f.Cases)
	for i := range f.Examples {
		f.Examples[i].Text = "failed on " + f.Examples[i].Text
	}
	if len(mend.edits) > 0 {
		f.Cures = []Cure{mend.cure()}
	} else if !mend.standing {
		f.Resolved = "The instructions no longer name what agents failed on."
	}
	return []Finding{f}
}

// A mending gathers the corrected lines.
type mending struct {
	edits           []Edit
	sentences       []string
	paths, commands int
	// standing is set if the instructions still have any of the names.
	standing bool
}

// add corrects each line that has a name. A command whose program was only not installed changes where two conversations agree on another.
func (m *mending) add(s *Survey, name string, worked map[string]int) {
	mended := false
	var last rules.Mention
	for _, mention := range s.Rules().Mentions(s.Window.Until, name) {
		if mention.Name != name {
			continue
		}
		with := mention.Near
		if most := count.Commonest(worked, 1); len(most) == 1 && (worked[most[0]] > 1 && mention.Command || with == "" && !mention.Command) {
			with = most[0]
		}
		m.standing = true
		if with == "" && !mention.Missing {
			continue
		}
		corrected := m.correct(s, mention, with)
		if corrected {
			mended, last = true, mention
		}
	}
	if mended && last.Command {
		m.commands++
	} else if mended {
		m.paths++
	}
}

func (m *mending) correct(s *Survey, mention rules.Mention, with string) bool {
	old := s.Rules().Lines(mention.File, s.Window.Until)[mention.Line-1]
	at := slices.IndexFunc(m.edits, func(e Edit) bool { return e.File == mention.File && e.Line == mention.Line })
	if mention.Mended(old, with) == old {
		return false
	} else if at < 0 {
		at, m.edits = len(m.edits), append(m.edits, Edit{File: mention.File, Line: mention.Line, Old: old, New: old})
	}
	m.edits[at].New = mention.Mended(m.edits[at].New, with)
	sentence := fmt.Sprintf("At %s:%d, change `%s` to `%s`.", mention.File, mention.Line, mention.Name, with)
	if with == "" {
		verb := map[bool]string{true: "Remove", false: "Correct"}[m.edits[at].New == ""]
		sentence = fmt.Sprintf("%s %s:%d: there is no `%s`.", verb, mention.File, mention.Line, mention.Name)
	}
	m.sentences = append(m.sentences, sentence)
	return true
}

func (m *mending) cure() Cure {
	var things, files []string
	if m.paths > 0 {
		things = append(things, count.Of(m.paths, "path"))
	}
	if m.commands > 0 {
		things = append(things, count.Of(m.commands, "command"))
	}
	for _, e := range m.edits {
		if !slices.Contains(files, e.File) {
			files = append(files, e.File)
		}
	}
	return Cure{
		Name: "mend", Action: EditRule, Edits: m.edits, Text: strings.Join(m.sentences, "\n"),
		Title: "Mend " + count.Series(things) + " in " + count.Series(files) + " that agents fail on",
		Weakness: Weakness{
			"unverified assumption", "A line may describe what is planned, or what only some checkouts have.",
			"See in `git log` whether each was ever there, and when it went.",
		},
	}
}
