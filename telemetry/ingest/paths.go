package ingest

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

// importPaths reads each named file, and the files in each named folder that have changed.
func (im *importer) importPaths(ctx context.Context, project blackboard.Project, paths []string) error {
	var jobs []job
	var failures []error
	before := im.report.Files + im.report.Unchanged
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil:
			failures = append(failures, configs.Invalidf("cannot import %s: %w", path, errors.Unwrap(err)))
		case expand(path) == expand(im.board.Path()):
			failures = append(failures, configs.Invalidf("%s is the blackboard itself", path))
		case !info.IsDir():
			jobs = append(jobs, job{path: path, project: project, named: true})
		case expand(path) == project.Root && isRepository(project):
			failures = append(failures, im.syncRepository(ctx, project))
		default:
			found := 0
			im.walk(expand(path), []string{".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".zst"}, func(path, state string) {
				found++
				if im.marks[markKey{project.ID, path}] == state {
					im.report.Unchanged++
				} else {
					jobs = append(jobs, job{path: path, project: project, mark: path, state: state})
				}
			})
			if found == 0 {
				failures = append(failures, configs.Invalidf("%s holds no .jsonl, .json or .csv file; for a repository's commits, run `dissonance import --project %[1]s`", path))
			}
		}
	}
	err := errors.Join(append(failures, im.run(ctx, jobs))...)
	if err == nil && len(jobs) > 0 && im.report.Files+im.report.Unchanged == before {
		return configs.Invalidf("no file in %s could be read", strings.Join(paths, ", "))
	}
	return err
}

// syncSources imports the project's commits and the sources that settings give it.
func (im *importer) syncSources(ctx context.Context, project blackboard.Project) error {
	if err := im.syncRepository(ctx, project); err != nil {
		return err
	}
	isIn := func(dir string) bool { return im.belongs(dir, project) }
	var paths []string
	var changed []job
	for _, file := range im.settings.Sources.Files {
		if !isIn(file.Project) {
			continue
		}
		path := expand(file.Path)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || path == expand(im.board.Path()) {
			paths = append(paths, path)
		} else if im.marks[markKey{project.ID, path}] != stateOf(info) {
			changed = append(changed, job{path: path, project: project, mark: path, state: stateOf(info)})
		}
	}
	for _, database := range im.settings.Sources.SQLite {
		if isIn(database.Project) && !slices.Contains(paths, expand(database.Path)) {
			paths = append(paths, expand(database.Path))
		}
	}
	if slices.ContainsFunc(im.settings.Sources.GitHub, isIn) {
		if err := im.fetchReviews(ctx, project); err != nil {
			return err
		}
		if err := im.fetchRuns(ctx, project); err != nil {
			return err
		}
	}
	if err := im.run(ctx, changed); err != nil {
		return err
	}
	err := im.importPaths(ctx, project, paths)
	if _, bad := errors.AsType[*configs.InputError](err); bad {
		im.report.warnf("%v", err)
		return nil
	}
	return err
}
