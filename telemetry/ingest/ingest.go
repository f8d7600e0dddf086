// Package ingest reads git history, transcripts, reviews, traces and event files into the blackboard.
//
// Sources are only read. Every event has an id that follows from its content, and a file that has
// changed is read again whole, so neither the order of imports nor their number changes a figure.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// A Report says what an import did.
type Report struct {
	// Added is the number of events that were new.
	Added int `json:"added"`
	// Read is the number of events in what was read, whether new or known.
	Read int `json:"read"`
	// Files is the number of files read, and Unchanged the number left alone because they had been.
	Files     int `json:"files"`
	Unchanged int `json:"unchanged"`
	// Skipped is the number of lines that could not be read.
	Skipped  int      `json:"skipped"`
	Warnings []string `json:"warnings"`
}

func (r *Report) warnf(format string, args ...any) {
	const maxWarnings = 20
	if len(r.Warnings) < maxWarnings {
		r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
	} else if len(r.Warnings) == maxWarnings {
		r.Warnings = append(r.Warnings, "further warnings are left out")
	}
}

// Sync imports what is new for one project: its commits, its transcripts, and the sources that settings give it.
// A transcript or configured source that cannot be read is a warning, so that the rest still counts.
func Sync(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings) (Report, error) {
	im, _, err := syncOne(ctx, board, project, settings)
	return im.report, err
}

// SyncWindow is [Sync] for the review of one window. It also reads again, from
// the sources that are still there, the conversations of that time whose text has expired,
// and for that window and the four before it the commits' diffs and the project's instructions.
func SyncWindow(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, window telemetry.Window) (Report, error) {
	if err := board.RecallText(ctx, project, window, settings.Sources.KeepText); err != nil {
		return Report{}, err
	}
	im, project, err := syncOne(ctx, board, project, settings)
	if err == nil {
		err = im.syncHistory(ctx, project, window)
	}
	return im.report, err
}

// syncOne also returns the project under its present root.
func syncOne(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings) (*importer, blackboard.Project, error) {
	project, err := follow(ctx, board, project)
	if err != nil {
		return &importer{}, project, err
	}
	im, err := newImporter(ctx, board, settings)
	if err != nil {
		return &importer{}, project, err
	}
	return im, project, errors.Join(im.readAgain(ctx, project), im.syncSources(ctx, project), im.discover(ctx, project.Root))
}

// SyncEach is [Sync] for several projects, and tells done how each went. It looks through the harnesses'
// folders once for them all, and returns the report of that look.
func SyncEach(ctx context.Context, board *blackboard.Board, projects []blackboard.Project, settings configs.Settings, done func(blackboard.Project, Report, error)) (Report, error) {
	var roots []string
	for _, project := range projects {
		roots = append(roots, homeOf(project.Root))
	}
	projects, err := followAll(ctx, board)
	if err != nil || len(roots) == 0 {
		return Report{}, err
	}
	im, err := newImporter(ctx, board, settings)
	if err != nil {
		return Report{}, err
	}
	found, err := im.find(ctx, roots)
	look := im.report
	for _, project := range projects {
		if slices.Contains(roots, project.Root) {
			im.report = Report{Warnings: []string{}}
			own := slices.DeleteFunc(slices.Clone(found), func(j job) bool { return j.project.ID != project.ID })
			failure := errors.Join(im.readAgain(ctx, project), im.syncSources(ctx, project), im.run(ctx, own))
			done(project, im.report, failure)
		}
	}
	return look, err
}

// Discover is [Sync], but it also gives every other transcript that it finds to the project that it was written in.
func Discover(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings) (Report, error) {
	im, err := newImporter(ctx, board, settings)
	if err != nil {
		return Report{}, err
	}
	err = errors.Join(im.readAgain(ctx, project), im.syncSources(ctx, project), im.discover(ctx))
	return im.report, err
}

// Import reads files and folders, in any known format, into one project.
// A named file that cannot be read is an error, which does not keep the others from being imported.
func Import(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, paths []string) (Report, error) {
	im, err := newImporter(ctx, board, settings)
	if err != nil {
		return Report{}, err
	}
	err = im.importPaths(ctx, project, paths)
	return im.report, err
}

// Stream reads events in the native JSON Lines. Name stands for the stream in messages.
func Stream(ctx context.Context, board *blackboard.Board, project blackboard.Project, name string, stream io.Reader) (Report, error) {
	im := &importer{board: board, report: Report{Warnings: []string{}}}
	err := im.run(ctx, []job{{path: name, project: project, named: true, stream: stream, format: new(streamFormat())}})
	return im.report, err
}
