package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"dissonance/assembly"
	"dissonance/daemon/internal/schedule"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

// never is a wait that only a bell ends.
const never = time.Duration(1<<63 - 1)

// keepImporting reads what is new in the registered projects, before agents clear their old transcripts away,
// and measures the changes whose review period has passed.
func (d *daemon) keepImporting(ctx context.Context) {
	for pause := time.Duration(0); d.reimport.wait(ctx, pause); {
		pause = time.Duration(d.settings().Daemon.ImportEvery)
		if pause == 0 {
			pause = never
			continue
		}
		d.report(ctx, "import", d.importAll(ctx))
		d.restSoon()
	}
}

func (d *daemon) importAll(ctx context.Context) error {
	entries, err := schedule.List(ctx, d.board)
	var projects []blackboard.Project
	for _, e := range entries {
		projects = append(projects, e.Project)
	}
	look, failure := ingest.SyncEach(ctx, d.board, projects, d.settings(), func(project blackboard.Project, report ingest.Report, failure error) {
		if failure == nil {
			_, failure = assembly.FollowUp(ctx, d.board, project, d.settings(), d.now())
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", project.Root, failure))
		}
		logImport(d.Log.With("project", project.Root), report)
	})
	logImport(d.Log, look)
	_, uncleaned := assembly.Clean(ctx, d.board)
	return errors.Join(err, failure, uncleaned)
}

func logImport(log *slog.Logger, report ingest.Report) {
	if report.Added > 0 {
		log.Info("imported", "events", report.Added)
	}
	for _, warning := range report.Warnings {
		log.Warn("importing", "warning", warning)
	}
}
