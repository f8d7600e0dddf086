package blackboard

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/redact"
)

const (
	commonColumns = "project, class, id, time, kind, source, agent, model, task, subject, outcome, input_tokens, output_tokens"
	rareColumns   = "detail, commit_hash, files, size, ref, author, delegate, batch, conversation"
	// rowsAtOnce go in one statement, since starting one costs about as much as storing a row.
	rowsAtOnce = 32
)

// A row is an event on its way into the table.
type row struct {
	*telemetry.Event
	project, class int64
}

func (r row) isRare() bool {
	return len(r.Detail)+len(r.Commit)+r.Size+len(r.Ref)+len(r.Author)+len(r.Delegate)+len(r.Batch)+len(r.Conversation) > 0
}

// appendTo adds the values of commonColumns to args, and those of rareColumns if the event has any.
func (r row) appendTo(args []any) []any {
	args = append(args, r.project, r.class, r.ID, r.Time.UnixMilli(), string(r.Kind), r.Source,
		r.Agent, r.Model, r.Task, r.Subject, string(r.Outcome), r.InputTokens, r.OutputTokens)
	if r.isRare() {
		args = append(args, r.Detail, r.Commit, strings.Join(r.Files, "\n"), int64(r.Size), r.Ref, r.Author, r.Delegate, r.Batch, r.Conversation)
	}
	return args
}

func insert(ctx context.Context, tx *sql.Tx, deliveries []Delivery) error {
	// The driver starts a goroutine for each statement that can be cancelled. The transaction still can be.
	ctx = context.WithoutCancel(ctx)
	classes := newClassifier(tx)
	// Binding a value costs about as much as storing it, and most events have none of the rare ones.
	var common, rare []row
	for _, d := range deliveries {
		for i := range d.events {
			r := row{Event: &d.events[i], project: d.project.ID}
			var err error
			if r.class, err = classes.of(ctx, r); err != nil {
				return err
			}
			if r.isRare() {
				rare = append(rare, r)
			} else {
				common = append(common, r)
			}
		}
	}
	if err := insertRows(ctx, tx, commonColumns, common); err != nil {
		return err
	}
	if err := insertRows(ctx, tx, commonColumns+", "+rareColumns, rare); err != nil {
		return err
	}
	return reclassify(ctx, tx)
}

// insertRows adds rows in bulk, and merges the known ones one by one.
func insertRows(ctx context.Context, tx *sql.Tx, columns string, rows []row) error {
	values := "(?" + strings.Repeat(", ?", strings.Count(columns, ",")) + ")"
	into := "INTO events (" + columns + ") VALUES " + values
	bulk := statement{tx: tx, text: "INSERT OR IGNORE " + into + strings.Repeat(", "+values, rowsAtOnce-1)}
	single := statement{tx: tx, text: "INSERT " + into + onConflictMerge()}
	var args []any
	for chunk := range slices.Chunk(rows, rowsAtOnce) {
		if len(chunk) == rowsAtOnce {
			args = args[:0]
			for _, r := range chunk {
				args = r.appendTo(args)
			}
			added, err := bulk.exec(ctx, args, sql.Result.RowsAffected)
			if err == nil {
				chunk, err = leftOut(ctx, tx, chunk, int(added))
			}
			if err != nil {
				return err
			}
		}
		for _, r := range chunk {
			if _, err := single.exec(ctx, r.appendTo(args[:0]), sql.Result.RowsAffected); err != nil {
				return err
			}
		}
	}
	return nil
}

// leftOut returns the rows of a bulk insert that are not among the table's newest, which it added.
func leftOut(ctx context.Context, tx *sql.Tx, chunk []row, added int) ([]row, error) {
	switch added {
	case 0:
		return chunk, nil
	case len(chunk):
		return nil, nil
	}
	err := Each(ctx, tx, "SELECT project, id FROM events ORDER BY seq DESC LIMIT ?", []any{added}, func(rows *sql.Rows) error {
		var project int64
		var id string
		err := rows.Scan(&project, &id)
		if i := slices.IndexFunc(chunk, func(r row) bool { return r.project == project && r.ID == id }); i >= 0 {
			chunk = slices.Delete(chunk, i, i+1)
		}
		return err
	})
	return chunk, err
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
	for column := range strings.SplitSeq("model, task, subject, input_tokens, output_tokens, "+rareColumns, ", ") {
		merged = append(merged, [2]string{column, fmt.Sprintf("max(%s, excluded.%[1]s)", column)})
		if column == "subject" || column == "detail" { // these are cut, and the start of a secret may escape rules that find the whole
			const redacted = "iif(%[1]s = excluded.%[1]s OR (%[2]s, %[1]s) > (%[3]s, excluded.%[1]s), %[1]s, excluded.%[1]s)"
			merged[len(merged)-1][1] = fmt.Sprintf(redacted, column, markers(column), markers("excluded."+column))
		}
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
