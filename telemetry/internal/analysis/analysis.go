// Package analysis feeds what is stored of a project to the pure code that makes
// retrospectives, explains them and counts their metrics again. It writes nothing.
package analysis

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/internal/detect"
	"dissonance/telemetry/internal/gitcache"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/snapshot"
	"dissonance/telemetry/internal/steps"
)

// A Store runs work on one consistent state of the blackboard.
type Store interface {
	Read(ctx context.Context, work func(*sql.Tx) error) error
}

// A Project is one project of a store, under some settings.
type Project struct {
	store    Store
	id       int64
	settings configs.Settings
}

// Of names the project to analyse.
func Of(store Store, project int64, settings configs.Settings) Project {
	return Project{store, project, settings}
}

// A reading is one transaction's view of the project.
type reading struct {
	*snapshot.Snapshot
	Project
	tx *sql.Tx
}

func (p Project) read(ctx context.Context, work func(reading) error) error {
	return p.store.Read(ctx, func(tx *sql.Tx) error { return work(reading{snapshot.New(tx, p.id), p, tx}) })
}

// material loads the marks, and the parts that are asked for, over a span. Conversations that cannot be seen matter only within a window of it.
func (r reading) material(ctx context.Context, span, window telemetry.Window, parts detect.Reads) (m telemetry.Material, err error) {
	var errs [5]error
	m.Marks, errs[4] = r.marks(ctx)
	if parts.Any(detect.Conversations) {
		m.Conversations, errs[0] = steps.Load(ctx, r.tx, r.id, span.Since, span.Until)
		m.Unseen, errs[1] = steps.Unseen(ctx, r.tx, r.id, window.Since, window.Until, time.Duration(r.settings.Sources.KeepText))
	}
	if parts.Any(detect.Patches) {
		m.Patches, errs[2] = gitcache.Patches(ctx, r.tx, r.id, span.Since, span.Until)
	}
	if parts.Any(detect.States) {
		m.States, errs[3] = gitcache.States(ctx, r.tx, r.id, span.Since, span.Until)
	}
	return m, errors.Join(errs[:]...)
}

func (r reading) marks(ctx context.Context) (history.Marks, error) {
	standing, err := r.Marks(ctx)
	marks := history.Marks{}
	for _, m := range standing {
		marks[m.CaseKey] = m.Called == telemetry.Right
	}
	return marks, err
}
