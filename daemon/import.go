package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"dissonance/assembly"
	"dissonance/daemon/internal/schedule"
	"dissonance/telemetry/ingest"
)

// never is a wait that only a bell ends.
const never = time.Duration(1<<63 - 1)

// keepImporting reads what is new in the registered projects, before agents clear their old transcripts away,
// and measures the changes whose review period has passed.
func (d *daemon) keepImporting(ctx context.Context) {
	for pause := time.Duration(0); d.reimport.wait(ctx, pause); {
		if pause = time.Duration(d.settings().Daemon.ImportEvery); pause == 0 {
			pause = never
			continue
		}
		d.report(ctx, "import", d.importAll(ctx))
		d.restSoon()
	}
}

func (d *daemon) importAll(ctx context.Context) error {
	entries, err := schedule.List(ctx, d.board)
	for _, e := range entries {
		report, failure := ingest.Sync(ctx, d.board, e.Project, d.settings())
		if failure == nil {
			_, failure = assembly.FollowUp(ctx, d.board, e.Project, d.settings(), time.Now())
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", e.Project.Root, failure))
		}
		if report.Added > 0 {
			d.Log.Info("imported", "project", e.Project.Root, "events", report.Added)
		}
		for _, warning := range report.Warnings {
			d.Log.Warn("importing", "project", e.Project.Root, "warning", warning)
		}
	}
	return err
}
