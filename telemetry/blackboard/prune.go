package blackboard

import (
	"context"
	"database/sql"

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
