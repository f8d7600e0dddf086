package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dissonance/assembly/guard"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/telemetry/checks"
)

// checksPatience is the longest that a project's checks hold an agent up. Only a commit or a push reads much.
const checksPatience = 10 * time.Second

// enforce holds a call that the guard's own rules let pass to the project's checks. It denies only what one of them blocks.
func (paths Paths) enforce(ctx context.Context, p payload, action guard.Action, dir string, out io.Writer) error {
	if action.Script == "" && action.Patch == "" && len(action.Writes) == 0 {
		return nil
	}
	var all checks.Answer
	for _, answer := range paths.answers(ctx, p.call(action, dir)) {
		all.Blocks, all.ToAgent, all.ToPerson = append(all.Blocks, answer.Blocks...), append(all.ToAgent, answer.ToAgent...), append(all.ToPerson, answer.ToPerson...)
		if len(answer.Notes) > 0 {
			_ = Paths{paths.DB, paths.Config, answer.Root}.note(p, answer.Notes...) // the verdict stands without its record
		}
	}
	if len(all.Blocks) > 0 {
		return errors.New(strings.Join(all.Blocks, "\n\n"))
	}
	r := reply{Message: term.Clean(strings.Join(all.ToPerson, "\n"))}
	if len(all.ToAgent) > 0 {
		r.Output.Event, r.Output.Context = "PreToolUse", term.Clean(strings.Join(all.ToAgent, "\n\n"))
	}
	if r != (reply{}) {
		_ = json.NewEncoder(out).Encode(r) // a warning that cannot be given denies nothing
	}
	return nil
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

// editInput has what the tools that edit say of the text, and the folder that a command may be given.
type editInput struct {
	checks.Replacement
	Edits   []checks.Replacement `json:"edits"`
	Content string               `json:"content"`
	Cell    string               `json:"new_source"`
	Workdir string               `json:"workdir"`
}

func (p payload) call(action guard.Action, dir string) checks.Call {
	var input editInput
	_ = json.Unmarshal(p.ToolInput, &input) // a field of another shape stays empty
	call := checks.Call{Dir: dir, Line: action.Script, Edits: patchEdits(action.Patch), Conversation: cmp.Or(p.Session, p.Transcript), ID: p.Call, Transcript: p.Transcript}
	if call.Dir = filepath.Join(dir, input.Workdir); filepath.IsAbs(input.Workdir) {
		call.Dir = input.Workdir
	}
	if len(action.Writes) > 0 {
		input.New = cmp.Or(input.New, input.Content, input.Cell)
		call.Edits = []checks.Edit{{Path: action.Writes[0], Whole: p.Tool == "Write", Replacements: append(input.Edits, input.Replacement)}}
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
