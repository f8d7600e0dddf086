package assembly

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

// Latest stands for the project's newest run wherever an id is taken.
const Latest = "latest"

// List returns a project's runs, newest first. The zero project stands for all.
func List(ctx context.Context, board *blackboard.Board, project blackboard.Project) ([]run.Run, error) {
	return store.List(ctx, board, store.Filter{Project: project.ID})
}

// Find returns the run that ref names: a unique prefix of an id in any project, or [Latest].
func Find(ctx context.Context, board *blackboard.Board, project blackboard.Project, ref string) (run.Run, error) {
	return find(ctx, board, project, ref, false)
}

// FindRecommendation is [Find] for deciding, where [Latest] is the newest run that reached pending.
func FindRecommendation(ctx context.Context, board *blackboard.Board, project blackboard.Project, ref string) (run.Run, error) {
	return find(ctx, board, project, ref, true)
}

func find(ctx context.Context, board *blackboard.Board, project blackboard.Project, ref string, recommended bool) (run.Run, error) {
	if !strings.EqualFold(ref, Latest) {
		return store.Get(ctx, board, ref)
	}
	runs, err := store.List(ctx, board, store.Filter{Project: project.ID, Recommended: recommended, Limit: 1})
	if err != nil {
		return run.Run{}, err
	}
	if len(runs) == 0 {
		what := "run"
		if recommended {
			what = "recommendation"
		}
		return run.Run{}, configs.Invalidf("%s has no %s yet; `dissonance convene` makes one, and `dissonance list --all` shows other projects'", project.Root, what)
	}
	return runs[0], nil
}

// Overtaken has a sentence for each of a run's packages that a person decided on in another run, after this one's evidence was frozen.
func Overtaken(ctx context.Context, board *blackboard.Board, r run.Run) (warnings []string, err error) {
	if r.Protocol != run.Assembly || r.Evidence == nil {
		return nil, nil
	}
	project, err := board.Project(ctx, r.Root)
	if err != nil {
		return nil, err
	}
	decided, err := store.List(ctx, board, store.Filter{Project: project.ID, Decided: true})
	decided = slices.DeleteFunc(decided, func(other run.Run) bool {
		return slices.ContainsFunc(r.Evidence.Precedents, func(p run.Precedent) bool { return p.Run == other.ID })
	})
	since := precedents(decided, nil, time.Time{})
	for _, p := range r.Packages {
		if i := slices.IndexFunc(since, func(other run.Precedent) bool { return other.Remedy == p.Remedy && other.Fate != run.FateDeclined }); i >= 0 {
			warnings = append(warnings, fmt.Sprintf("Package %d has been %s already, in run %s.", p.Number, since[i].Fate, since[i].Run))
		}
	}
	return warnings, err
}

// SupersededBy returns the ids of the runs that a run has superseded.
func SupersededBy(ctx context.Context, board *blackboard.Board, id string) ([]string, error) {
	return store.SupersededBy(ctx, board, id)
}

// Calls returns the model calls of the run with this id, in the order they finished.
func Calls(ctx context.Context, board *blackboard.Board, id string) ([]run.Call, error) {
	return store.Calls(ctx, board, id)
}

// Cancel ends a run for good. One that is under way stops within a second or two.
func Cancel(ctx context.Context, board *blackboard.Board, id string) error {
	return store.Cancel(ctx, board, id)
}
