// Package scribe writes down the steps of a conversation as a reader meets them in a transcript.
//
// A reader knows one agent's format. What holds for all agents is here: which messages a person typed,
// where the project lay on the writer's machine, what is kept of a command, and which lines tell why it failed.
package scribe

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/redact"
)

// What is kept of each text, in characters.
const (
	maxCommand = 2000
	maxMessage = 1000
	maxReply   = 400
	maxFailure = 400
	maxName    = 300
	// margin is how far redaction sees past a cut, in bytes, so that a secret is never halved and then missed.
	margin = 2000
)

// A Moment is when, where and by whom a step was taken.
type Moment struct {
	Conversation string
	Time         time.Time
	// Dir is the working directory, as the transcript spells it.
	Dir, Branch string
	// Subagent is empty for the main agent and the person.
	Subagent string
}

// A Scribe takes the steps of one transcript. A nil Scribe takes none.
type Scribe struct {
	source, root string
	drafts       []*draft
	// byID has the drafts of each message and call. A call that names several paths has several.
	byID map[string][]*draft
	// reply is the main agent's latest text. It is the last word unless a call has followed it.
	reply    *draft
	lastWord bool
	// held counts the drafts, and one more for each kilobyte of their text.
	held int
}

const mostHeld = 500_000

// Full reports whether the transcript has more steps than can be held. Some have then been lost.
func (s *Scribe) Full() bool { return s != nil && s.held > mostHeld }

// A draft is a step whose paths are still the transcript's own, and whose text is not yet redacted.
type draft struct {
	conversation.Step
	conversation string
	// routine marks a call that is a step only if it goes wrong.
	routine bool
}

// New returns a Scribe for a transcript in the format source, of the project that lies at root on this machine.
func New(source, root string) *Scribe {
	return &Scribe{source: source, root: root, byID: map[string][]*draft{}}
}

func newDraft(m Moment, step conversation.Step) *draft {
	step.Time, step.Dir, step.Subagent = m.Time, slashed(m.Dir), m.Subagent
	if step.Kind == conversation.Command || step.Kind == conversation.Edit {
		step.Branch = m.Branch
	}
	return &draft{Step: step, conversation: m.Conversation}
}

// add takes the steps of one message or call, unless it is a repeat.
func (s *Scribe) add(id string, drafts ...*draft) {
	if s.byID[id] != nil || s.Full() {
		return
	}
	for i, d := range drafts {
		d.ID = id
		if i > 0 {
			d.ID += "#" + strconv.Itoa(i+1)
		}
		s.lastWord = s.lastWord && d.Subagent != ""
		s.held += 1 + (len(d.ID)+len(d.Text)+len(d.Path))>>10
	}
	s.byID[id], s.drafts = drafts, append(s.drafts, drafts...)
}

// Typed takes a person's own words: see [OwnWords].
func (s *Scribe) Typed(m Moment, id, words string) {
	if s == nil || words == "" {
		return
	}
	s.endReply()
	s.add(id, newDraft(m, conversation.Step{Kind: conversation.Typed, Text: start(words, 4*maxMessage+margin)}))
}

// Invoked takes a slash command that a person ran, and the words that they gave it.
func (s *Scribe) Invoked(m Moment, id, name, arguments string) {
	if s == nil {
		return
	}
	s.endReply()
	s.add(id+":command", newDraft(m, conversation.Step{Kind: conversation.Call, Text: strings.TrimPrefix(name, "/")}))
	s.Typed(m, id, strings.TrimSpace(arguments))
}

// Said takes an agent's text. Only the main agent's last before the person speaks becomes a step.
func (s *Scribe) Said(m Moment, id, text string) {
	text = strings.TrimSpace(text)
	if s != nil && m.Subagent == "" && text != "" {
		s.reply, s.lastWord = newDraft(m, conversation.Step{ID: id, Kind: conversation.Reply, Text: text}), true
	}
}

func (s *Scribe) endReply() {
	if s.reply != nil {
		s.reply.Text = strings.Clone(lastLines(s.reply.Text))
		s.add(s.reply.ID, s.reply)
		s.reply = nil
	}
}

// Ran takes a shell command.
func (s *Scribe) Ran(m Moment, id, tool, command string) {
	command = strings.TrimSpace(command)
	if command == "" {
		s.Called(m, id, tool, "")
	} else if s != nil {
		s.add(id, newDraft(m, conversation.Step{Kind: conversation.Command, Tool: tool, Text: withoutDocuments(command)}))
	}
}

// Read takes a call that read or searched paths. An empty path is the working directory.
func (s *Scribe) Read(m Moment, id, tool string, paths ...string) {
	s.touched(m, id, conversation.Step{Kind: conversation.Read, Tool: tool}, paths)
}

// Edited takes a call that changed, made or removed paths.
func (s *Scribe) Edited(m Moment, id, tool string, paths ...string) {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == "" })
	s.touched(m, id, conversation.Step{Kind: conversation.Edit, Tool: tool}, paths)
}

func (s *Scribe) touched(m Moment, id string, step conversation.Step, paths []string) {
	if s == nil || len(paths) == 0 {
		s.Called(m, id, step.Tool, "")
		return
	}
	var drafts []*draft
	size := 0
	for _, path := range paths {
		d := newDraft(m, step)
		d.Path = resolve(d.Dir, path)
		size += 1 + (len(id)+len(d.Path))>>10
		if size > mostHeld {
			s.held += size
			return
		}
		drafts = append(drafts, d)
	}
	s.add(id, drafts...)
}

// Called takes a call of any other tool. Unless it names a skill, it is a step only if it fails or is rejected.
func (s *Scribe) Called(m Moment, id, tool, skill string) {
	if s != nil {
		d := newDraft(m, conversation.Step{Kind: conversation.Call, Tool: tool, Text: strings.TrimPrefix(skill, "/")})
		d.routine = skill == ""
		s.add(id, d)
	}
}

// Ended takes a call's outcome and, if it failed, what it printed. A graver outcome that it already has stands.
func (s *Scribe) Ended(id string, outcome conversation.Outcome, output string) {
	if s == nil {
		return
	}
	for _, d := range s.byID[id] {
		if d.Outcome == conversation.Rejected || d.Outcome == conversation.Failed && outcome == conversation.OK {
			continue
		}
		d.Outcome = outcome
		if outcome != conversation.Failed {
			d.Failure = ""
		} else if d.Failure == "" || isExitCode(d.Failure) {
			d.Failure = cmp.Or(telling(output), d.Failure)
		}
	}
}

// Conversations returns the steps, redacted, cut, and with paths that are the same on every machine.
func (s *Scribe) Conversations() []conversation.Conversation {
	if s == nil {
		return nil
	}
	if s.lastWord {
		s.endReply()
	}
	var all []conversation.Conversation
	where, byID := locate(s.root, s.drafts), map[string]int{}
	for _, d := range s.drafts {
		if d.routine && d.Outcome != conversation.Failed && d.Outcome != conversation.Rejected || d.conversation == "" {
			continue
		}
		i, known := byID[d.conversation]
		if !known {
			i, byID[d.conversation] = len(all), len(all)
			all = append(all, conversation.Conversation{ID: redact.Line(d.conversation, maxName), Source: s.source})
		}
		all[i].Steps = append(all[i].Steps, where.fair(d.Step))
	}
	return all
}

// fair makes the step that is kept of a draft.
func (p places) fair(step conversation.Step) conversation.Step {
	dir := step.Dir
	step.Dir = ""
	switch step.Kind {
	case conversation.Command:
		if p.leavesCheckout(step.Text, dir) {
			step.Branch = ""
		}
		step.Text = fitted(redacted(p.command(step.Text, dir)))
		step.Dir = p.path(dir)
		if step.Dir == "." {
			step.Dir = ""
		}
	case conversation.Read, conversation.Edit:
		step.Path = p.path(step.Path)
	case conversation.Reply:
		step.Text = ending(p.prose(step.Text))
	case conversation.Typed, conversation.Call:
		step.Text = redact.Lines(p.prose(step.Text), maxMessage)
	}
	if step.Failure != "" {
		step.Failure = redact.Lines(p.prose(step.Failure), maxFailure)
	}
	for _, name := range [...]*string{&step.Path, &step.Dir, &step.Branch, &step.Tool, &step.Subagent} {
		if *name != "" {
			*name = redact.Line(*name, maxName)
		}
	}
	return step
}

// start is a copy of the first bytes of text, which lets go of the rest.
func start(text string, size int) string { return strings.Clone(text[:min(len(text), size)]) }

// lastLines is enough of the end of text for redaction to see whole any secret in the part that is kept:
// from the line before that part, or from as far back as a private key may begin.
func lastLines(text string) string {
	text = text[max(0, len(text)-4*maxReply-margin):]
	if strings.Contains(text, "PRIVATE KEY") {
		return text
	}
	from := len(text)
	for n := 0; n < maxReply && from > 0; n++ {
		_, size := utf8.DecodeLastRuneInString(text[:from])
		from -= size
	}
	for range 2 {
		from = max(0, strings.LastIndexByte(text[:from], '\n'))
	}
	return text[from:]
}

// ending is the end of text, redacted, from the start of a word.
func ending(text string) string {
	text = redact.Lines(text, 4*maxReply+margin)
	runes := []rune(text)
	if len(runes) <= maxReply {
		return text
	}
	text = string(runes[len(runes)-maxReply+1:])
	return "…" + text[strings.IndexAny(text[:maxReply/4], " \n")+1:]
}
