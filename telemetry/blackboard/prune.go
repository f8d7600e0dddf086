package blackboard

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"dissonance/telemetry"
)

// Pin keeps a window, and the history that its retrospective reads, from being pruned.
func (b *Board) Pin(ctx context.Context, project Project, window telemetry.Window) error {
	return b.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "INSERT OR IGNORE INTO pins VALUES (?, ?, ?)",
			project.ID, window.Back(telemetry.EarlierWindows).Since.UnixMilli(), window.Until.UnixMilli())
		return err
	})
}

// Preserve keeps a period from being pruned, and reports whether it is whole: false if pruning reached into it first.
func (b *Board) Preserve(ctx context.Context, project Project, period telemetry.Window) (whole bool, err error) {
	const pinned = "SELECT EXISTS (SELECT 1 FROM pins WHERE project = ?1 AND history = ?2 AND until = ?3)"
	const pin = `INSERT OR IGNORE INTO pins SELECT ?1, ?2, ?3
		WHERE NOT EXISTS (SELECT 1 FROM marks WHERE project = ?1 AND source = 'pruned' AND CAST(state AS INTEGER) >= ?2)`
	args := []any{project.ID, period.Since.UnixMilli(), period.Until.UnixMilli()}
	if err := b.readers.QueryRowContext(ctx, pinned, args...).Scan(&whole); err != nil || whole {
		return whole, b.explain(err)
	}
	err = b.Write(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, pin, args...); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, pinned, args...).Scan(&whole)
	})
	return whole, err
}

// Prune removes a project's events from before a time, and returns how many of the team's work went.
// With dryRun it only counts them.
//
// It keeps what a pinned window's retrospective reads: the events of the window and those before it,
// the whole history of the tasks reviewed there, and the commits that reverts name. It also keeps what
// was read from git, which the next import would bring back, and the roles of subagents.
func (b *Board) Prune(ctx context.Context, project Project, before time.Time, dryRun bool) (removed int, err error) {
	const pinned = "EXISTS (SELECT 1 FROM pins WHERE project = ?1 AND events.time >= history AND events.time < until)"
	const prunable = ` FROM events WHERE class IN (SELECT id FROM classes WHERE project = ?1 AND day <= ?2 / 86400000) AND time < ?2
		AND source != 'git' AND kind != 'role' AND NOT ` + pinned + `
		AND (kind = 'turn' OR task NOT IN (SELECT task FROM events WHERE project = ?1 AND kind = 'verdict' AND task != '' AND ` + pinned + `))
		AND id NOT IN (SELECT ref FROM events WHERE project = ?1 AND kind = 'revert' AND ` + pinned + `)`
	err = b.Write(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, "SELECT count(*)"+prunable+" AND "+counted, project.ID, before.UnixMilli()).Scan(&removed)
		if err != nil || dryRun {
			return err
		}
		const mark = "INSERT INTO marks SELECT ?1, 'pruned', max(time)" + prunable + " AND " + counted + ` HAVING count(*) > 0
			ON CONFLICT DO UPDATE SET state = max(CAST(state AS INTEGER), CAST(excluded.state AS INTEGER))`
		if _, err := tx.ExecContext(ctx, mark, project.ID, before.UnixMilli()); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, "DELETE"+prunable, project.ID, before.UnixMilli()); err != nil {
			return err
		}
		const emptied = "DELETE FROM classes WHERE project = ? AND NOT EXISTS (SELECT 1 FROM events WHERE class = classes.id)"
		if _, err := tx.ExecContext(ctx, emptied, project.ID); err != nil {
			return err
		}
		return revise(ctx, tx, project)
	})
	return removed, err
}

// Compact rewrites the file and empties its log, so that it shrinks and no longer holds any text that was removed.
func (b *Board) Compact(ctx context.Context) error {
	if _, err := b.writers.ExecContext(ctx, "VACUUM"); err != nil {
		return b.explain(err)
	}
	emptied, err := b.emptyLog(ctx)
	if err == nil && !emptied {
		err = fmt.Errorf("another process has been reading %s for %s, so its log still holds what was removed", b.path, busyTimeout)
	}
	return err
}

// emptyLog moves the write-ahead log into the file. It waits for readers, and reports whether they let it finish.
func (b *Board) emptyLog(ctx context.Context) (emptied bool, err error) {
	var busy, pages int
	err = b.writers.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &pages, &pages)
	return busy == 0, b.explain(err)
}
