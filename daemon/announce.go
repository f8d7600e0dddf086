package daemon

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/daemon/internal/notify"
	"dissonance/telemetry/blackboard"
)

// oweAnnouncement is written before a run is held, so a crash can repeat its news but not lose it.
func (d *daemon) oweAnnouncement(ctx context.Context, id string) error {
	return d.exec(ctx, "INSERT OR IGNORE INTO unannounced (run_id) VALUES (?)", id)
}

func (d *daemon) keepAnnouncing(ctx context.Context) {
	for pause := time.Duration(0); d.ended.wait(ctx, pause); pause = never {
		ids, err := d.unannounced(ctx)
		for _, id := range ids {
			err = errors.Join(err, d.announce(ctx, id))
		}
		d.report(ctx, "announcing", err)
	}
}

func (d *daemon) unannounced(ctx context.Context) (ids []string, err error) {
	var list []byte
	err = d.board.Read(ctx, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, "SELECT json_group_array(run_id) FROM unannounced").Scan(&list)
	})
	if err == nil {
		err = json.Unmarshal(list, &ids)
	}
	return ids, err
}

func (d *daemon) announce(ctx context.Context, id string) error {
	r, err := assembly.Find(ctx, d.board, blackboard.Project{}, id)
	if err != nil || r.Status.Active() || r.Status == run.Interrupted {
		return err
	}
	if tried, err := notify.Send(ctx, d.settings().Notify, r); err != nil {
		d.report(ctx, "notify", fmt.Errorf("run %s: %w", id, err))
	} else if tried {
		d.report(ctx, "notify", nil)
	}
	// A run that was resumed meanwhile has another ending to come.
	return d.exec(ctx, "DELETE FROM unannounced WHERE run_id = ?1 AND (SELECT status FROM runs WHERE id = ?1) = ?2", id, r.Status)
}
