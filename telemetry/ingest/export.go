package ingest

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	talk "dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/redact"
)

// exportVersion is the version of an export's lines.
const exportVersion = 1

// An exported is a line of an export: an event file's line, with the fields that only readers can give.
type exported struct {
	Version int `json:"dissonance_export"`
	telemetry.Event
	// Steps makes the line one of a conversation. Of the event's fields it then has only Conversation and Source.
	Steps []talk.Step `json:"steps,omitempty"`
}

// Export writes all of a project's events as JSON Lines, which import again to the same retrospectives.
// It returns how many of them record the team's work or its CI results.
func Export(ctx context.Context, board *blackboard.Board, project blackboard.Project, to io.Writer) (written int, err error) {
	err = writeLines(to, func(lines *json.Encoder) error {
		return board.Events(ctx, project, func(e telemetry.Event) error {
			if e.Kind.Counts() || e.Kind.OfCI() {
				written++
			}
			return lines.Encode(exported{Version: exportVersion, Event: e})
		})
	})
	return written, err
}

// ExportText writes the lines that add a project's conversations to an export, and returns how many conversations they hold.
func ExportText(ctx context.Context, board *blackboard.Board, project blackboard.Project, to io.Writer) (int, error) {
	ids := map[string]bool{}
	err := writeLines(to, func(lines *json.Encoder) error {
		return board.Conversations(ctx, project, func(part talk.Conversation) error {
			ids[part.ID] = true
			return lines.Encode(struct {
				Version int `json:"dissonance_export"`
				talk.Conversation
			}{exportVersion, part})
		})
	})
	return len(ids), err
}

func writeLines(to io.Writer, write func(*json.Encoder) error) error {
	buffer := bufio.NewWriterSize(to, 64<<10)
	lines := json.NewEncoder(buffer)
	lines.SetEscapeHTML(false)
	err := write(lines)
	if failure := buffer.Flush(); failure != nil { // it remembers a write that failed earlier
		return fmt.Errorf("the export is incomplete: %w; if the disk is full, free some space and export again", failure)
	}
	return err
}

func exportFormat() format {
	return format{recognises: func(h head) bool { return h.has("dissonance_export") }, read: readExport}
}

func readExport(in *input) error {
	sawGit, sawText := false, false
	err := in.values(func(value raw) error {
		var line exported
		if err := json.Unmarshal(value, &line); err != nil {
			return err
		}
		if err := line.check(); err != nil {
			return err
		}
		if len(line.Steps) > 0 {
			sawText = true
			if !in.keepsText {
				return nil
			}
			fits := in.hold(max(len(line.Steps), weight(len(value))))
			if fits {
				in.conversations = append(in.conversations, line.conversation())
			}
			return nil
		}
		if line.Source == telemetry.SourceGit && !sawGit && in.marks != nil {
			sawGit = true
			in.marks.set(telemetry.SourceGit, "") // so that the next import drops the commits that have left the branch
		}
		in.source = line.Source
		in.emit(line.Event)
		return nil
	})
	if sawText && !in.keepsText {
		in.warnings = append(in.warnings, in.path+": its conversations were left out; only `dissonance import` takes them, where `dissonance doctor` says that text is kept")
	}
	return err
}

// conversation redacts a line's steps again, since anyone may have written it, and cuts them well past where a reader does.
func (e exported) conversation() talk.Conversation {
	const maxText, maxName = 4000, 1000
	for i := range e.Steps {
		step := &e.Steps[i]
		step.Time = step.Time.UTC()
		for _, text := range []*string{&step.Text, &step.Failure} {
			*text = redact.Text(*text)
			if utf8.RuneCountInString(*text) > maxText {
				*text = redact.Lines(*text, maxText)
			}
		}
		for _, name := range []*string{&step.ID, &step.Path, &step.Tool, &step.Dir, &step.Branch, &step.Subagent} {
			*name = redact.Line(*name, maxName)
		}
	}
	return talk.Conversation{ID: redact.Line(e.Conversation, maxName), Source: redact.Line(e.Source, maxName), Steps: e.Steps}
}

func checkSteps(steps []talk.Step) error {
	kinds := []talk.Kind{talk.Typed, talk.Command, talk.Read, talk.Edit, talk.Call, talk.Reply}
	outcomes := []talk.Outcome{"", talk.OK, talk.Failed, talk.Rejected}
	for i, step := range steps {
		if step.ID == "" || step.Time.Unix() < 0 || step.Time.UTC().Year() > 9999 {
			return fmt.Errorf("its step %d has no id or no time", i+1)
		} else if !slices.Contains(kinds, step.Kind) || !slices.Contains(outcomes, step.Outcome) {
			return fmt.Errorf("no export has a step of the kind %.200q with the outcome %.200q", step.Kind, step.Outcome)
		}
	}
	return nil
}

func (e exported) check() error {
	kinds := []telemetry.Kind{telemetry.Merge, telemetry.Result, telemetry.Role, telemetry.Skipped, telemetry.CIRun, telemetry.CIStep, telemetry.Kind(meaning("kind", string(e.Kind)))}
	outcomes := []telemetry.Outcome{"", telemetry.OK, telemetry.Failed, telemetry.Rejected, telemetry.Block, telemetry.Pass, telemetry.Unknown}
	switch {
	case e.Version > exportVersion:
		return fmt.Errorf("it is of export version %d and this program reads up to %d; install a newer dissonance", e.Version, exportVersion)
	case e.Version > 0 && len(e.Steps) > 0 && e.Conversation != "" && e.Source != "":
		return checkSteps(e.Steps)
	case e.Version < 1 || len(e.Steps) > 0 || e.ID == "" || e.Source == "":
		return errors.New("it is not a line of an export; keep other events in a file of their own")
	case e.Kind == "" || !slices.Contains(kinds, e.Kind) || !slices.Contains(outcomes, e.Outcome):
		return fmt.Errorf("no export has the kind %.200q with the outcome %.200q", e.Kind, e.Outcome)
	case e.Time.Unix() < 0:
		return errors.New("it has no time")
	case min(e.InputTokens, e.OutputTokens, int64(e.Size)) < 0 || max(e.InputTokens, e.OutputTokens) > 10*maxTokens: // a turn adds up several counts
		return errors.New("a count is out of range")
	}
	return nil
}

// streamFormat is what `record` takes: the native JSON Lines, which may be an export's.
func streamFormat() format {
	f := nativeFormat()
	f.read = func(in *input) error {
		if start, _ := in.Peek(headSize); exportFormat().recognises(newHead(in.path, start)) { // a failure to read is met again
			return readExport(in)
		}
		return readNative(in)
	}
	return f
}
