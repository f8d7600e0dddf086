package checks

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/redact"
	"dissonance/telemetry/internal/scribe"
)

// An Ending is how a call ended. It is empty for one that may still be running.
type Ending string

// The endings.
const (
	Succeeded = Ending(conversation.OK)
	Failed    = Ending(conversation.Failed)
	Refused   = Ending(conversation.Rejected)
)

// DiaryLasts is how long a diary keeps anything.
const DiaryLasts = stopsLast

// A Diary keeps what one of an agent's hooks must hand to a later one. All of it is redacted.
type Diary struct{ dir string }

// DiaryOf names the diary beside a blackboard. It makes nothing.
func DiaryOf(blackboard string) Diary { return Diary{filepath.Join(blackboard+".checks", "diary")} }

// Erase removes all that it holds.
func (d Diary) Erase() error { return os.RemoveAll(d.dir) }

// Hold keeps a warning about a call until [Diary.Release], for an agent that can be told only afterwards.
func (d Diary) Hold(call Call, warning string) error {
	const longest = 8000
	d.Release(call)
	return d.write(d.heldFor(call), redact.Lines(warning, longest))
}

// Release returns what is held for a call, once.
func (d Diary) Release(call Call) string {
	warning, err := os.ReadFile(d.heldFor(call))
	if err == nil {
		err = os.Remove(d.heldFor(call))
	}
	if err != nil {
		return ""
	}
	return string(warning)
}

func (d Diary) heldFor(call Call) string {
	key := call.Conversation + "\n" + call.Line
	for _, edit := range call.Edits {
		key += "\n" + edit.Path
	}
	return Store(d).path("held", key)
}

func (d Diary) stepsOf(conversation, root string) string {
	return Store(d).path("steps", conversation+"\n"+root)
}

func (d Diary) write(file, text string) error {
	if _, err := os.Lstat(file); err != nil {
		Store(d).forgetOld("")
	}
	return Store(d).append(file, text)
}

// Witness keeps a call that has ended, for an agent whose transcript does not say what passed.
// It keeps nothing but in a checkout with a trusted check that will ask.
func Witness(blackboard string, call Call, end Ending, now time.Time) (err error) {
	for _, p := range call.parts() {
		if !asksForSteps(blackboard, p.root) {
			continue
		}
		var lines bytes.Buffer
		for _, step := range p.steps(end, now) {
			err = errors.Join(err, json.NewEncoder(&lines).Encode(step))
		}
		diary := DiaryOf(blackboard)
		err = errors.Join(err, diary.write(diary.stepsOf(call.Conversation, p.root), lines.String()))
	}
	return err
}

func asksForSteps(blackboard, root string) bool {
	f, err := read(root)
	if err != nil || f.Text == nil || !StoreOf(blackboard, root).Trusts(f.Text) {
		return false
	}
	list, _ := check.ParseAgain(f.Text) // only a valid text can be trusted
	return slices.ContainsFunc(list, func(c Check) bool { return c.Kind == check.RunBefore })
}

// steps are what a transcript's reader would make of the call.
func (p *part) steps(end Ending, now time.Time) (steps []conversation.Step) {
	s, id := scribe.New("hook", p.root), strconv.FormatInt(now.UnixNano(), 10)
	at := scribe.Moment{Conversation: "hook", Time: now, Dir: resolved(p.call.Dir), Branch: facts{part: p}.Branch()}
	if p.call.Line != "" {
		s.Ran(at, id, "shell", p.call.Line)
	}
	var files []string
	for _, edit := range p.edits {
		files = append(files, filepath.Join(p.root, edit.Path))
	}
	s.Edited(at, id, "edit", files...)
	s.Ended(id, conversation.Outcome(end), "")
	for _, c := range s.Conversations() {
		steps = append(steps, c.Steps...)
	}
	return steps
}

// witnessed passes over a line that a crash has cut short.
func (d Diary) witnessed(conversationID, root string) (steps []conversation.Step, err error) {
	text, err := os.ReadFile(d.stepsOf(conversationID, root))
	if err != nil {
		return nil, errors.New("the hooks have kept no command or edit of this conversation")
	}
	for line := range bytes.Lines(text) {
		var step conversation.Step
		if err := json.Unmarshal(line, &step); err == nil {
			steps = append(steps, step)
		}
	}
	return steps, nil
}
