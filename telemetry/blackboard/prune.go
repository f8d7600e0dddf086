package blackboard

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"dissonance/telemetry"
)

// Pin keeps a window, and the history that its retrospective reads, from being pruned while it is needed.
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

// Pruned counts what pruning removed.
type Pruned struct {
	// Events counts those of the team's work.
	Events, Conversations int
	// Held counts the events that were old enough, and are still needed.
	Held int
}

// Prune is [Board.PruneAround] with every pinned period needed. It returns how many events of the team's work went.
func (b *Board) Prune(ctx context.Context, project Project, before time.Time, dryRun bool) (removed int, err error) {
	pruned, err := b.PruneAround(ctx, project, before, dryRun, nil)
	return pruned.Events, err
}

// PruneAround removes a project's events and conversations from before a time. With dryRun it only counts them.
// It asks which periods are needed while it holds the write lock, and drops the pins that lie outside them.
//
// It keeps what a needed period's retrospective reads: its events and conversations, the whole history
// of the tasks reviewed there, and the commits that reverts name. It also keeps what was read from
// git, which the next import would bring back, and the roles of subagents.
func (b *Board) PruneAround(ctx context.Context, project Project, before time.Time, dryRun bool, needed func() ([]telemetry.Window, error)) (pruned Pruned, err error) {
	err = b.writeUnless(ctx, dryRun, func(tx *sql.Tx) error {
		if err := hold(ctx, tx, project, needed); err != nil {
			return err
		}
		if pruned, err = pruneUnheld(ctx, tx, project, before.UnixMilli()); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, dropEmptyClasses+"; DROP TABLE temp.held"); err != nil {
			return err
		}
		return revise(ctx, tx, project)
	})
	return pruned, err
}

const dropEmptyClasses = "DELETE FROM classes WHERE NOT EXISTS (SELECT 1 FROM events WHERE class = classes.id)"

// hold fills the temporary table held with the periods to keep.
func hold(ctx context.Context, tx *sql.Tx, project Project, needed func() ([]telemetry.Window, error)) error {
	_, err := tx.ExecContext(ctx, "CREATE TEMP TABLE held AS SELECT history AS start, until AS stop FROM pins WHERE project = ? AND ?", project.ID, needed == nil)
	if err != nil || needed == nil {
		return err
	}
	periods, err := needed()
	for _, period := range periods {
		if err == nil {
			_, err = tx.ExecContext(ctx, "INSERT INTO held VALUES (?, ?)", period.Since.UnixMilli(), period.Until.UnixMilli())
		}
	}
	if err == nil {
		_, err = tx.ExecContext(ctx, "DELETE FROM pins WHERE project = ? AND NOT EXISTS (SELECT 1 FROM held WHERE start <= history AND until <= stop)", project.ID)
	}
	return err
}

func pruneUnheld(ctx context.Context, tx *sql.Tx, project Project, before int64) (pruned Pruned, err error) {
	const held = "EXISTS (SELECT 1 FROM held WHERE events.time >= start AND events.time < stop)"
	const old = ` FROM events WHERE class IN (SELECT id FROM classes WHERE project = ?1 AND day <= ?2 / 86400000) AND time < ?2
		AND source != 'git' AND kind != 'role'`
	const prunable = old + " AND NOT " + held + `
		AND (kind = 'turn' OR task NOT IN (SELECT task FROM events WHERE project = ?1 AND kind = 'verdict' AND task != '' AND ` + held + `))
		AND id NOT IN (SELECT ref FROM events WHERE project = ?1 AND kind = 'revert' AND ` + held + `)`
	const ended = `SELECT id FROM (
			SELECT id, since, until FROM conversations WHERE project = ?1 UNION ALL SELECT conversation, since, until FROM expired WHERE project = ?1)
		GROUP BY id HAVING max(until) < ?2 AND NOT max(EXISTS (SELECT 1 FROM held WHERE until >= start AND since < stop))`
	const counts = "SELECT (SELECT count(*)" + prunable + " AND " + counted + "), (SELECT count(*)" + old + " AND " + counted + `),
		(SELECT count(DISTINCT id) FROM conversations WHERE project = ?1 AND id IN (` + ended + "))"
	if err := tx.QueryRowContext(ctx, counts, project.ID, before).Scan(&pruned.Events, &pruned.Held, &pruned.Conversations); err != nil {
		return pruned, err
	}
	pruned.Held -= pruned.Events
	for _, statement := range []string{
		"INSERT INTO marks SELECT ?1, 'pruned', max(time)" + prunable + " AND " + counted + ` HAVING count(*) > 0
			ON CONFLICT DO UPDATE SET state = max(CAST(state AS INTEGER), CAST(excluded.state AS INTEGER))`,
		"DELETE" + prunable,
		"DELETE FROM origins WHERE project = ?1 AND conversation IN (" + ended + ")",
		"DELETE FROM conversations WHERE project = ?1 AND id IN (" + ended + ")",
		"DELETE FROM expired WHERE project = ?1 AND conversation IN (" + ended + ")",
	} {
		if _, err := tx.ExecContext(ctx, statement, project.ID, before); err != nil {
			return pruned, err
		}
	}
	return pruned, nil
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
