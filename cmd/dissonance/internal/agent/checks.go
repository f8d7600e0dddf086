package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/assembly/guard"
	"dissonance/configs"
	"dissonance/telemetry/checks"
)

// checksPatience is the longest that a project's checks hold an agent up. Only a commit or a push reads much.
const checksPatience = 10 * time.Second

// enforce holds a call that the guard's own rules let pass to the project's checks. It denies only what one of them blocks.
func (paths Paths) enforce(ctx context.Context, p payload, action guard.Action, dir string, out io.Writer) error {
	if !changes(action) {
		return nil
	}
	var all checks.Answer
	call := p.call(action, dir)
	for _, answer := range paths.answers(ctx, call) {
		all.Blocks, all.ToAgent, all.ToPerson = append(all.Blocks, answer.Blocks...), append(all.ToAgent, answer.ToAgent...), append(all.ToPerson, answer.ToPerson...)
		if len(answer.Notes) > 0 {
			_ = Paths{paths.DB, paths.Config, answer.Root}.note(p, answer.Notes...) // the verdict stands without its record
		}
	}
	if len(all.Blocks) > 0 {
		return errors.New(strings.Join(all.Blocks, "\n\n"))
	}
	paths.warn(p, call, advice{strings.Join(all.ToAgent, "\n\n"), strings.Join(all.ToPerson, "\n")}, out)
	return nil
}

// warn says at once what the client can pass on ahead of a call, and holds the rest for the hook after it.
func (paths Paths) warn(p payload, call checks.Call, a advice, out io.Writer) {
	held := ""
	switch {
	case p.client.name == cursor || p.client.name == copilot:
		held, a = a.throughAgent(), advice{}
	case p.client.events.after != "":
		held, a.toAgent = a.toAgent, ""
	}
	if held != "" {
		_ = checks.DiaryOf(paths.DB).Hold(call, held) // a warning that cannot be given denies nothing
	}
	_ = p.client.advise(out, p.client.events.before, a)
}

// follow gives the agent what was held for a call that has ended. It keeps Cursor's, whose transcript has no results.
func (paths Paths) follow(p payload, out io.Writer) error {
	action, err := p.action()
	if err != nil || !changes(action) {
		return err
	}
	call := p.call(action, paths.dirOf(p))
	if p.Event != p.client.events.failed { // no reply to that one is read
		err = p.client.advise(out, p.Event, advice{toAgent: checks.DiaryOf(paths.DB).Release(call)})
	}
	if !call.Witnessed {
		return err
	}
	if settings, unread := configs.Load(paths.Config); unread != nil || time.Duration(settings.Sources.KeepText) < checks.DiaryLasts {
		return errors.Join(err, unread, checks.DiaryOf(paths.DB).Erase()) // a diary with gaps would stop a commit wrongly
	}
	return errors.Join(err, checks.Witness(paths.DB, call, p.ending(), time.Now()))
}

func changes(action guard.Action) bool {
	return action.Script != "" || action.Patch != "" || len(action.Writes) > 0
}

// ending reads how a call of Cursor's ended. A command with no exit code has gone to the background.
func (p payload) ending() checks.Ending {
	switch code := gjson.GetBytes(asObject(p.ToolOutput), "exitCode"); {
	case p.Failure == "permission_denied":
		return checks.Refused
	case p.Event == p.client.events.failed || code.Int() != 0:
		return checks.Failed
	case p.use() == runs && code.Type != gjson.Number:
		return ""
	}
	return checks.Succeeded
}

// answers turns a fault or a delay in the checks into a notice.
func (paths Paths) answers(ctx context.Context, call checks.Call) []checks.Answer {
	fault := func(cause any) []checks.Answer {
		return []checks.Answer{{ToPerson: []string{fmt.Sprintf("dissonance could not judge the project's checks, so the call was let through: %.300v.", cause)}}}
	}
	ctx, cancel := context.WithTimeout(ctx, checksPatience)
	defer cancel()
	done := make(chan []checks.Answer, 1)
	go func() {
		defer func() {
			if failure := recover(); failure != nil {
				done <- fault(failure)
			}
		}()
		done <- checks.Enforce(ctx, paths.DB, call)
	}()
	select {
	case answers := <-done:
		return answers
	case <-ctx.Done():
		return fault(ctx.Err())
	}
}

// editInput has what the clients' tools that edit say of the text.
type editInput struct {
	checks.Replacement
	Edits    []checks.Replacement `json:"edits"`
	OldStr   string               `json:"old_str"`
	NewStr   string               `json:"new_str"`
	Multiple bool                 `json:"allow_multiple"`
	Content  string               `json:"content"`
	Contents string               `json:"contents"`
	FileText string               `json:"file_text"`
	Cell     string               `json:"new_source"`
}

func (p payload) call(action guard.Action, dir string) checks.Call {
	call := checks.Call{
		Dir: dir, Line: action.Script, Edits: patchEdits(action.Patch),
		Conversation: p.conversation(), ID: p.Call, Transcript: p.Transcript, Witnessed: p.client.name == cursor,
	}
	if len(action.Writes) > 0 {
		var in editInput
		_ = json.Unmarshal(p.ToolInput, &in) // a field of another shape stays empty
		last := checks.Replacement{Old: cmp.Or(in.Old, in.OldStr), New: cmp.Or(in.New, in.NewStr, in.Content, in.Contents, in.FileText, in.Cell), All: in.All || in.Multiple}
		call.Edits = []checks.Edit{{
			Path: action.Writes[0], Deletes: p.use() == deletes, Whole: p.use() == overwrites && last.Old == "" && in.Edits == nil, Replacements: append(in.Edits, last),
		}}
	}
	return call
}

// patchEdits reads the format of Codex's apply_patch. All of a file's hunks are one replacement.
func patchEdits(patch string) (edits []checks.Edit) {
	var old, added []string
	finish := func() {
		if len(edits) > 0 {
			edits[len(edits)-1].Replacements = []checks.Replacement{{Old: strings.Join(old, "\n"), New: strings.Join(added, "\n")}}
		}
		old, added = nil, nil
	}
	for line := range strings.Lines(patch) {
		line = strings.TrimRight(line, "\r\n")
		switch heading, file, _ := strings.Cut(strings.TrimSpace(line), ":"); {
		case slices.Contains([]string{"*** Add File", "*** Update File", "*** Delete File", "*** Move to"}, heading):
			finish()
			edits = append(edits, checks.Edit{Path: strings.TrimSpace(file), Deletes: heading == "*** Delete File"})
		case strings.HasPrefix(line, "+"):
			added = append(added, line[1:])
		case strings.HasPrefix(line, "-"):
			old = append(old, line[1:])
		}
	}
	finish()
	return edits
}
