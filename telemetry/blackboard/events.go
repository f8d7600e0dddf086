package blackboard

import (
	"context"
	"database/sql"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/snapshot"
)

// Events passes on one state of all a project's events in order of time, as they are stored:
// those that readers keep for their own books too, and subagents by their ids.
func (b *Board) Events(ctx context.Context, project Project, take func(telemetry.Event) error) error {
	const query = "SELECT " + snapshot.Columns + " FROM events WHERE class IN (SELECT id FROM classes WHERE project = ?) ORDER BY time, id"
	return b.Read(ctx, func(tx *sql.Tx) error {
		return Each(ctx, tx, query, []any{project.ID}, func(rows *sql.Rows) error {
			e, err := snapshot.Scan(rows)
			if err != nil {
				return err
			}
			return take(e)
		})
	})
}
