package agent

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"dissonance/cmd/dissonance/internal/term"
	"dissonance/telemetry"
	"dissonance/telemetry/ingest"
)

// A doer is what events of every kind say.
type doer struct {
	Agent  string `json:"agent,omitempty" jsonschema:"Who did it, such as reviewer. The default is the client's name."`
	Model  string `json:"model,omitempty" jsonschema:"The model that the agent runs on. The team's lineages are counted from it."`
	Detail string `json:"detail,omitempty" jsonschema:"A short text, such as the reason for a block."`
	Commit string `json:"commit,omitempty" jsonschema:"The commit that was made or reviewed."`
	ID     string `json:"id,omitempty" jsonschema:"The event's identity. Give one to make a retry harmless."`
}

type event struct {
	Kind    string `json:"kind" jsonschema:"One of operation, verdict, commit, revert, deliberation, turn and note."`
	Task    string `json:"task,omitempty" jsonschema:"What was being worked on."`
	Subject string `json:"subject,omitempty" jsonschema:"The tool, file or key."`
	Outcome string `json:"outcome,omitempty" jsonschema:"For an operation ok, error or rejected; for a verdict block, pass or unknown."`
	Time    string `json:"time,omitempty" jsonschema:"When it happened, in RFC 3339. The default is now."`
	doer
	Files        []string `json:"files,omitempty" jsonschema:"The paths that were changed."`
	Ref          string   `json:"ref,omitempty" jsonschema:"The event or commit that it undoes or reviews."`
	InputTokens  int      `json:"input_tokens,omitempty"`
	OutputTokens int      `json:"output_tokens,omitempty"`
}

type verdict struct {
	Task    string `json:"task" jsonschema:"What was reviewed. Use the same name in every round."`
	Outcome string `json:"outcome" jsonschema:"Either block or pass."`
	doer
}

type receipt struct {
	ID    string `json:"id"`
	Added bool   `json:"added" jsonschema:"False if the event was known already."`
}

func (s *server) recordVerdict(ctx context.Context, v visit, in verdict) (receipt, error) {
	return s.recordEvent(ctx, v, event{Kind: string(telemetry.Verdict), Task: in.Task, Outcome: in.Outcome, doer: in.doer})
}

func (s *server) recordEvent(ctx context.Context, v visit, in event) (receipt, error) {
	e, err := ingest.ParseEvent(map[string]string{
		"kind": in.Kind, "time": cmp.Or(in.Time, time.Now().Format(time.RFC3339Nano)), "agent": cmp.Or(in.Agent, v.client()), "model": in.Model,
		"task": in.Task, "subject": in.Subject, "outcome": in.Outcome, "detail": in.Detail, "commit": in.Commit, "id": in.ID, "ref": in.Ref,
		"input_tokens": strconv.Itoa(in.InputTokens), "output_tokens": strconv.Itoa(in.OutputTokens),
	})
	if err != nil {
		return receipt{}, fmt.Errorf("cannot record the event: %w", err)
	}
	e.Files = in.Files
	added, err := s.board.Record(ctx, v.project, []telemetry.Event{e})
	return receipt{ID: e.Stored().ID, Added: added > 0}, err
}

type period struct {
	Until  string `json:"until,omitempty" jsonschema:"When the window ends, such as 2026-05-16. The default is now."`
	Window string `json:"window,omitempty" jsonschema:"The window's length, such as 7d or 4w. The default is in the settings."`
}

func (p period) window(v visit) (telemetry.Window, error) {
	return telemetry.ParseWindow(p.Until, p.Window, time.Now(), v.settings.Retrospective.Window)
}

type retrospective struct {
	Hash     string   `json:"hash"`
	Report   string   `json:"report" jsonschema:"Markdown."`
	Warnings []string `json:"warnings,omitempty" jsonschema:"Sources that could not be read."`
}

func (s *server) readRetrospective(ctx context.Context, v visit, in period) (retrospective, error) {
	window, err := in.window(v)
	if err != nil {
		return retrospective{}, err
	}
	v.tell(ctx, 0, "importing what is new")
	imported, err := ingest.SyncWindow(ctx, s.board, v.project, v.settings, window)
	if err != nil {
		return retrospective{}, err
	}
	retro, err := s.board.Retrospective(ctx, v.project, window, v.settings)
	if err != nil {
		return retrospective{}, err
	}
	return retrospective{Hash: retro.Hash(), Report: term.RetroMarkdown(v.project.Name, retro), Warnings: imported.Warnings}, nil
}
