package agent

import (
	"cmp"
	"context"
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
func Hook(ctx context.Context, in io.Reader, out io.Writer, paths Paths, client string) error {
	done := make(chan error, 1)
	go func() {
		defer func() {
			if failure := recover(); failure != nil {
				done <- fmt.Errorf("%v", failure)
			}
		}()
		done <- paths.answer(ctx, in, out, client)
	}()
	select {
	case err := <-done:
		return err
	case <-time.After(patience):
		return errors.New("gave up waiting for the payload or the blackboard")
	}
}

func (paths Paths) answer(ctx context.Context, in io.Reader, out io.Writer, client string) error {
	p, err := readPayload(in, client)
	if err != nil || p.echo || p.Event == "" {
		return err
	}
	switch events := p.client.events; p.Event {
	case events.start:
		return paths.greet(ctx, p, out)
	case events.after, events.failed:
		return paths.follow(p, out)
	case events.end, "Stop", "SubagentStop":
		return paths.startImport(p)
	}
	return nil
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
	if err != nil {
		return err
	}
	return p.client.advise(out, p.Event, advice{mention(backlog), mention(backlog)})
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
