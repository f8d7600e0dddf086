package ingest

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/internal/git"
	"dissonance/telemetry/internal/gitcache"
	"dissonance/telemetry/internal/redact"
	"dissonance/telemetry/internal/steps"
)

// WorkFolder is where a project's files are: its root, or for a bare repository the worktree of its default branch, or else its first.
func WorkFolder(ctx context.Context, project blackboard.Project) string {
	return git.WorkFolder(ctx, project.Root)
}

// A branch is the one whose commits count. Its tip is empty if there are none, or the project is no repository.
type branch struct {
	git.Repository
	tip string
}

// syncHistory stores what git shows of a window and those that it is compared with. Failing to is a warning.
func (im *importer) syncHistory(ctx context.Context, project blackboard.Project, window telemetry.Window) error {
	period, now := telemetry.Window{Since: window.Back(telemetry.EarlierWindows).Since, Until: window.Until}, time.Now()
	err := im.board.Write(ctx, func(tx *sql.Tx) error { return gitcache.Tidy(ctx, tx, project.ID, now) })
	if err != nil {
		return im.tolerate(ctx, "the commits' diffs and the project's instructions", err)
	}
	if err := im.tolerate(ctx, "the project's instructions and tasks", im.syncLine(ctx, project, period, now)); err != nil {
		return err
	}
	return im.tolerate(ctx, "the commits' diffs", im.syncPatches(ctx, project, period, now))
}

func (im *importer) syncLine(ctx context.Context, project blackboard.Project, period telemetry.Window, now time.Time) (err error) {
	const lately = 10 * time.Minute // a review fixes its window before it imports
	present := period.Until.After(now.Add(-lately))
	var line git.Line
	if b := im.counted; b.tip != "" {
		if line, err = b.Line(ctx, b.tip, period.Since, period.Until); err != nil {
			return err
		}
	}
	if present && exists(project.Root) {
		if err := line.AddEdits(ctx, WorkFolder(ctx, project), period.Until); err != nil {
			return err
		}
	}
	err = im.board.Read(ctx, func(tx *sql.Tx) error {
		known, err := gitcache.KnownTexts(ctx, tx, project.ID, line.Revisions)
		for _, id := range known {
			delete(line.Texts, id)
		}
		return err
	})
	if err != nil {
		return err
	}
	for id, text := range line.Texts {
		line.Texts[id] = redact.Text(text)
	}
	return im.board.Write(ctx, func(tx *sql.Tx) error {
		eraser, err := steps.Eraser(ctx, tx)
		if err != nil {
			return err
		}
		return gitcache.PutLine(ctx, tx, eraser, project.ID, gitcache.Line{Period: period, Present: present, Revisions: line.Revisions, Texts: line.Texts}, now)
	})
}

func (im *importer) syncPatches(ctx context.Context, project blackboard.Project, period telemetry.Window, now time.Time) error {
	const patchesAtOnce, readers = 100, 4
	if im.counted.tip == "" {
		return nil
	}
	stock := im.counted.Stock()
	var unread []string
	err := im.board.Write(ctx, func(tx *sql.Tx) (err error) {
		var full bool
		if unread, full, err = gitcache.UsePatches(ctx, tx, project.ID, period.Since, period.Until, now, stock); full {
			im.report.warnf("diffs are read only for the newest %d commits of the window and the four before it; try a shorter --window", gitcache.MostPatches)
		}
		return err
	})
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(readers)
	for hashes := range slices.Chunk(unread, patchesAtOnce) {
		group.Go(func() error { return im.readPatches(ctx, project, hashes, stock, now) })
	}
	return group.Wait()
}

func (im *importer) readPatches(ctx context.Context, project blackboard.Project, hashes []string, stock string, now time.Time) error {
	patches, err := im.counted.Patches(ctx, hashes)
	if err != nil {
		return err
	}
	return im.board.Write(ctx, func(tx *sql.Tx) error {
		eraser, err := steps.Eraser(ctx, tx)
		if err != nil {
			return err
		}
		for _, patch := range patches {
			lacking := ""
			if patch.Skipped == git.Lacking {
				lacking = stock
			}
			if err := gitcache.PutPatch(ctx, tx, eraser, project.ID, patch, lacking, now); err != nil {
				return err
			}
		}
		return nil
	})
}
