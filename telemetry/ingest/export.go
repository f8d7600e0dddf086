package ingest

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// exportVersion is the version of an export's lines.
const exportVersion = 1

// An exported is a line of an export: an event file's line, with the fields that only readers can give.
type exported struct {
	Version int `json:"dissonance_export"`
	telemetry.Event
}

// Export writes all of a project's events as JSON Lines, which import again to the same retrospectives.
// It returns how many of them record the team's work.
func Export(ctx context.Context, board *blackboard.Board, project blackboard.Project, to io.Writer) (written int, err error) {
	buffer := bufio.NewWriterSize(to, 64<<10)
	lines := json.NewEncoder(buffer)
	lines.SetEscapeHTML(false)
	err = board.Events(ctx, project, func(e telemetry.Event) error {
		if e.Kind.Counts() {
			written++
		}
		return lines.Encode(exported{exportVersion, e})
	})
	if failure := buffer.Flush(); failure != nil { // it remembers a write that failed earlier
		err = fmt.Errorf("the export is incomplete: %w; if the disk is full, free some space and export again", failure)
	}
	return written, err
}

func exportFormat() format {
	return format{recognises: func(h head) bool { return h.has("dissonance_export") }, read: readExport}
}

func readExport(in *input) error {
	sawGit := false
	return in.values(func(value raw) error {
		var line exported
		if err := json.Unmarshal(value, &line); err != nil {
			return err
		}
		if err := line.check(); err != nil {
			return err
		}
		if line.Source == telemetry.SourceGit && !sawGit && in.marks != nil {
			sawGit = true
			in.marks.set(telemetry.SourceGit, "") // so that the next import drops the commits that have left the branch
		}
		in.source = line.Source
		in.emit(line.Event)
		return nil
	})
}

func (e exported) check() error {
	kinds := []telemetry.Kind{telemetry.Merge, telemetry.Result, telemetry.Role, telemetry.Skipped, telemetry.Kind(meaning("kind", string(e.Kind)))}
	outcomes := []telemetry.Outcome{"", telemetry.OK, telemetry.Failed, telemetry.Rejected, telemetry.Block, telemetry.Pass, telemetry.Unknown}
	switch {
	case e.Version > exportVersion:
		return fmt.Errorf("it is of export version %d and this program reads up to %d; install a newer dissonance", e.Version, exportVersion)
	case e.Version < 1 || e.ID == "" || e.Source == "":
		return errors.New("it is not a line of an export; keep other events in a file of their own")
	case e.Kind == "" || !slices.Contains(kinds, e.Kind) || !slices.Contains(outcomes, e.Outcome):
		return fmt.Errorf("no export has the kind %q with the outcome %q", e.Kind, e.Outcome)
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
