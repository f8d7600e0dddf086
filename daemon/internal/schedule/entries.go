package schedule

import (
	"context"
	"database/sql"
	"path/filepath"
	"time"

	"dissonance/telemetry/blackboard"
)

// An Entry is a registered project.
type Entry struct {
	Project blackboard.Project
	// Due is the earliest slot that has no run. It is zero until a daemon has planned one.
	Due time.Time
	// rule is the one that Due follows from.
	rule string
	// claimed is when the claim on its assembly under way lapses, if it has one.
	claimed time.Time
}

// Add registers a project, and reports whether it was new to the schedule.
func Add(ctx context.Context, board *blackboard.Board, project blackboard.Project) (bool, error) {
	return change(ctx, board, "INSERT OR IGNORE INTO schedules (project_id) VALUES (?)", project.ID)
}

// Remove takes a project off the schedule, and reports whether it was on it.
func Remove(ctx context.Context, board *blackboard.Board, project blackboard.Project) (bool, error) {
	return change(ctx, board, "DELETE FROM schedules WHERE project_id = ?", project.ID)
}

func change(ctx context.Context, board *blackboard.Board, statement string, args ...any) (changed bool, err error) {
	err = board.Write(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, statement, args...)
		if err != nil {
			return err
		}
		rows, err := result.RowsAffected()
		changed = rows > 0
		return err
	})
	return changed, err
}

// List returns the registered projects, in order of their roots.
func List(ctx context.Context, board *blackboard.Board) (entries []Entry, err error) {
	err = board.Read(ctx, func(tx *sql.Tx) error {
		const query = `
			SELECT p.id, p.root, s.rule, s.due, (
			    SELECT coalesce(max(expires), 0) FROM runs INDEXED BY unfinished_runs
			    WHERE status IN ('queued', 'running', 'interrupted') AND status != 'interrupted'
			      AND project_id = p.id AND protocol = 'assembly')
			FROM schedules s JOIN projects p ON p.id = s.project_id ORDER BY p.root`
		return blackboard.Each(ctx, tx, query, nil, func(rows *sql.Rows) error {
			var e Entry
			var due sql.NullInt64
			var claimed int64
			if err := rows.Scan(&e.Project.ID, &e.Project.Root, &e.rule, &due, &claimed); err != nil {
				return err
			}
			e.claimed = time.UnixMilli(claimed)
			e.Project.Name = filepath.Base(e.Project.Root)
			if due.Valid {
				e.Due = time.UnixMilli(due.Int64).UTC()
			}
			entries = append(entries, e)
			return nil
		})
	})
	return entries, err
}

// Under returns when the entry is due by a rule. A stored time stands, however long past, unless
// it came from another rule or from a clock that was more than a day fast.
func (e Entry) Under(rule Rule, now time.Time) time.Time {
	if e.rule != rule.String() || e.Due.After(rule.Next(now.Add(day))) {
		return rule.Next(now)
	}
	return e.Due
}

// Plan brings the stored due times into line with a rule, and returns the entry that is due first, or
// the zero entry. A project with an assembly under way is passed over, lest its week be reviewed twice.
func Plan(ctx context.Context, board *blackboard.Board, rule Rule, now time.Time) (first Entry, err error) {
	entries, err := List(ctx, board)
	if err != nil {
		return Entry{}, err
	}
	for _, e := range entries {
		if due := e.Under(rule, now); !due.Equal(e.Due) || e.rule != rule.String() {
			e.Due, e.rule = due, rule.String()
			const plan = "UPDATE schedules SET rule = ?, due = ? WHERE project_id = ?"
			if _, err := change(ctx, board, plan, e.rule, due.UnixMilli(), e.Project.ID); err != nil {
				return Entry{}, err
			}
		}
		if now.After(e.claimed) && (first.Due.IsZero() || e.Due.Before(first.Due)) {
			first = e
		}
	}
	return first, nil
}
