package ledger

import (
	"context"
	"database/sql"

	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

// Backlog reads no run's text, so that its cost does not grow with a project's history.
func Backlog(ctx context.Context, board *blackboard.Board, project int64) (backlog run.Backlog, err error) {
	const query = `
SELECT r.id, coalesce(p.value, 0) FROM runs r
LEFT JOIN decisions d ON d.run_id = r.id LEFT JOIN json_each(d.decision, '$.packages') p
WHERE r.project_id = ? AND (r.status = 'pending' OR r.status = 'ratified' AND p.value > 0
  AND (r.id, p.value) NOT IN (SELECT run_id, package FROM applications UNION ALL SELECT run_id, package FROM settlements))
ORDER BY r.seq DESC, p.value`
	err = board.Read(ctx, func(tx *sql.Tx) error {
		return blackboard.Each(ctx, tx, query, []any{project}, func(rows *sql.Rows) error {
			var p run.PackageRef
			err := rows.Scan(&p.Run, &p.Package)
			if p.Package == 0 {
				backlog.Pending = append(backlog.Pending, p.Run)
			} else {
				backlog.Unapplied = append(backlog.Unapplied, p)
			}
			return err
		})
	})
	return backlog, err
}
