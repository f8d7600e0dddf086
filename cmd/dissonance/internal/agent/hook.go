package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

// patience is the longest that a hook holds an agent up.
const patience = 500 * time.Millisecond

// Hook answers a hook's payload. Its error is only for a log, and it returns in time
// even where SQLite or the input does not: the caller is expected to exit.
func Hook(ctx context.Context, in io.Reader, out io.Writer, paths Paths) error {
	done := make(chan error, 1)
	go func() {
		defer func() {
			if failure := recover(); failure != nil {
				done <- fmt.Errorf("%v", failure)
			}
		}()
		done <- paths.answer(ctx, in, out)
	}()
	select {
	case err := <-done:
		return err
	case <-time.After(patience):
		return errors.New("gave up waiting for the payload or the blackboard")
	}
}

func (paths Paths) answer(ctx context.Context, in io.Reader, out io.Writer) error {
	p, err := readPayload(in)
	switch p.Event {
	case "SessionStart":
		return paths.greet(ctx, p, out)
	case "SessionEnd", "Stop", "SubagentStop":
		return paths.startImport(p)
	}
	return err
}

// startImport takes in the transcript, and the folder in which Claude Code keeps those of its subagents.
func (paths Paths) startImport(p payload) error {
	transcript := cmp.Or(p.SubagentTranscript, p.Transcript)
	if _, err := os.Stat(transcript); err != nil {
		return err
	}
	args := []string{"import", absolute(transcript)}
	if subagents := strings.TrimSuffix(args[1], ".jsonl") + "/subagents"; exists(subagents) {
		args = append(args, subagents)
	}
	return paths.detach(p, nil, args...)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// A reply has a message that is shown to the user, and context that is given to the model. It grants no permission.
type reply struct {
	Message string `json:"systemMessage,omitempty"`
	Output  struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	} `json:"hookSpecificOutput,omitzero"`
}

// greet only reads: it makes no blackboard and adds no project, and so never waits for a writer.
func (paths Paths) greet(ctx context.Context, p payload, out io.Writer) error {
	if !exists(paths.DB) {
		return nil
	}
	board, err := blackboard.Open(ctx, paths.DB)
	if err != nil {
		return err
	}
	defer board.Close()
	projects, err := board.Projects(ctx)
	root := ingest.Root(absolute(paths.projectOf(p)))
	i := slices.IndexFunc(projects, func(project blackboard.Project) bool { return project.Root == root })
	if i < 0 {
		return err
	}
	backlog, err := assembly.Backlog(ctx, board, projects[i])
	g := reply{Message: mention(backlog)}
	if err != nil || g.Message == "" {
		return err
	}
	g.Output.Event, g.Output.Context = p.Event, g.Message
	return json.NewEncoder(out).Encode(g)
}

// mention gives only counts and ids, so that nothing a model wrote reaches another's instructions unasked.
func mention(backlog run.Backlog) string {
	var lines []string
	if pending := backlog.Pending; len(pending) > 0 {
		lines = append(lines, fmt.Sprintf("dissonance: %s the user's decision; `dissonance show %s` prints the newest.",
			english.Plural(len(pending), "recommendation awaits", "recommendations await"), pending[0]))
	}
	if open := backlog.Unapplied; len(open) > 0 {
		lines = append(lines, fmt.Sprintf("dissonance: %s not applied yet; see the fetch_handoffs tool, or `dissonance show %s --handoff`.",
			english.Plural(len(open), "ratified change is", "ratified changes are"), open[0].Run))
	}
	return strings.Join(lines, "\n")
}
