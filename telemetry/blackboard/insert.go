package blackboard

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"dissonance/telemetry/internal/redact"
	"dissonance/telemetry/internal/snapshot"
)

func insert(ctx context.Context, tx *sql.Tx, deliveries []Delivery) error {
	// The driver starts a goroutine for each statement that can be cancelled. The transaction still can be.
	ctx = context.WithoutCancel(ctx)
	const columns = "project, class, " + snapshot.Columns
	classes := newClassifier(tx)
	put := statement{tx: tx, text: "INSERT INTO events (" + columns + ") VALUES (?" + strings.Repeat(", ?", strings.Count(columns, ",")) + ")" + onConflictMerge()}
	for _, d := range deliveries {
		for i := range d.events {
			e := &d.events[i]
			class, err := classes.of(ctx, d.project.ID, e)
			if err == nil {
				_, err = put.exec(ctx, []any{
					d.project.ID, class, e.ID, e.Time.UnixMilli(), string(e.Kind), e.Source, e.Agent, e.Model, e.Task, e.Subject, string(e.Outcome),
					e.InputTokens, e.OutputTokens, e.Detail, e.Commit, strings.Join(e.Files, "\n"), int64(e.Size), e.Ref, e.Author, e.Delegate, e.Batch, e.Conversation,
				}, sql.Result.RowsAffected)
			}
			if err != nil {
				return err
			}
		}
	}
	return reclassify(ctx, tx)
}

// onConflictMerge merges two sightings of an event so that their order cannot matter: the earlier time,
// the graver outcome, a call over its bare result, the more redacted text, and the greater of every other field.
// An event that changes loses its class until [reclassify].
func onConflictMerge() string {
	gravity := func(column string) string {
		return "instr('|ok|unknown|pass|error|block|rejected', '|' || " + column + ")"
	}
	markers := func(column string) string {
		return fmt.Sprintf("length(%s) - length(replace(%[1]s, '%s', ''))", column, redact.Marker)
	}
	graver := gravity("excluded.outcome") + " + (excluded.outcome != '') > " + gravity("outcome") + " + (outcome != '')"
	merged := [][2]string{
		{"time", "min(time, excluded.time)"},
		{"kind", "CASE 'result' WHEN kind THEN excluded.kind WHEN excluded.kind THEN kind ELSE max(kind, excluded.kind) END"},
		{"outcome", "iif(" + graver + ", excluded.outcome, outcome)"},
		{"source", "iif('git' IN (source, excluded.source), 'git', max(source, excluded.source))"}, // so that it follows the branch
		// A side conversation repeats its parent's lines under its own id, and the work stays the parent's.
		{"agent", "iif((agent GLOB 'subagent:*') = (excluded.agent GLOB 'subagent:*') OR '' IN (agent, excluded.agent), " +
			"max(agent, excluded.agent), iif(agent GLOB 'subagent:*', excluded.agent, agent))"},
	}
	for column := range strings.FieldsSeq("model task input_tokens output_tokens commit_hash files size ref author delegate batch conversation") {
		merged = append(merged, [2]string{column, fmt.Sprintf("max(%s, excluded.%[1]s)", column)})
	}
	for _, column := range []string{"subject", "detail"} { // these are cut, and the start of a secret may escape rules that find the whole
		const moreRedacted = "iif(%[1]s = excluded.%[1]s OR (%[2]s, %[1]s) > (%[3]s, excluded.%[1]s), %[1]s, excluded.%[1]s)"
		merged = append(merged, [2]string{column, fmt.Sprintf(moreRedacted, column, markers(column), markers("excluded."+column))})
	}
	var set, changed []string
	for _, m := range merged {
		set, changed = append(set, m[0]+" = "+m[1]), append(changed, m[0]+" != "+m[1])
	}
	return " ON CONFLICT DO UPDATE SET class = 0, " + strings.Join(set, ", ") + " WHERE " + strings.Join(changed, " OR ")
}

// A statement is prepared on first use, and closed with its transaction.
type statement struct {
	tx       *sql.Tx
	text     string
	prepared *sql.Stmt
}

func (s *statement) prepare(ctx context.Context) (err error) {
	if s.prepared == nil {
		s.prepared, err = s.tx.PrepareContext(ctx, s.text)
	}
	return err
}

// exec runs the statement and returns a figure of its result.
func (s *statement) exec(ctx context.Context, args []any, figure func(sql.Result) (int64, error)) (int64, error) {
	if err := s.prepare(ctx); err != nil {
		return 0, err
	}
	result, err := s.prepared.ExecContext(ctx, args...)
	if err != nil {
		return 0, err
	}
	return figure(result)
}
