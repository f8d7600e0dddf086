package daemon

import (
	"context"
	"path/filepath"
	"slices"

	"dissonance/configs"
	"dissonance/daemon/internal/schedule"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

// Register puts a project on the schedule, and reports whether it is new there.
// A running daemon takes it up by itself.
func Register(ctx context.Context, board *blackboard.Board, project blackboard.Project) (bool, error) {
	return schedule.Add(ctx, board, project)
}

// Unregister takes a project off the schedule, and keeps its events and runs. Ref is a
// folder in the project, or its name, or the path that it had before it was deleted.
func Unregister(ctx context.Context, board *blackboard.Board, ref string) (blackboard.Project, error) {
	entries, err := schedule.List(ctx, board)
	if err != nil {
		return blackboard.Project{}, err
	}
	path, err := filepath.Abs(ref)
	if err != nil {
		return blackboard.Project{}, err
	}
	matches := slices.DeleteFunc(slices.Clone(entries), func(e schedule.Entry) bool { return e.Project.Root != path })
	if len(matches) == 0 {
		matches = slices.DeleteFunc(entries, func(e schedule.Entry) bool { return e.Project.Name != ref })
	}
	var project blackboard.Project
	switch len(matches) {
	case 0:
		project, _ = ingest.Locate(ctx, board, ref) // what is no folder is refused below
	case 1:
		project = matches[0].Project
	default:
		return project, configs.Invalidf("%s could be %s or %s; give its path", ref, matches[0].Project.Root, matches[1].Project.Root)
	}
	removed, err := schedule.Remove(ctx, board, project)
	if err == nil && !removed {
		err = configs.Invalidf("%s is not on the schedule; `dissonance projects` lists those that are", ref)
	}
	return project, err
}
