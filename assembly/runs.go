package assembly

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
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
	decided, err := DecidedElsewhere(ctx, board, r)
	for _, number := range slices.Sorted(maps.Keys(decided)) {
		warnings = append(warnings, fmt.Sprintf("Package %d has been %s already, in run %s.", number, decided[number].Fate, decided[number].Run))
	}
	return warnings, err
}

// DecidedElsewhere is [Overtaken] as the decisions themselves, by the number of the run's package.
func DecidedElsewhere(ctx context.Context, board *blackboard.Board, r run.Run) (map[int]run.Precedent, error) {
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
	since, found := precedents(decided, nil, time.Time{}), map[int]run.Precedent{}
	for _, p := range r.Packages {
		if i := slices.IndexFunc(since, func(other run.Precedent) bool { return other.Remedy == p.Remedy && other.Fate != run.FateDeclined }); i >= 0 {
			found[p.Number] = since[i]
		}
	}
	return found, err
}

// UnderWay returns the id of a project's assembly that is queued or running on the same request, or else "".
// Windows that each ended when they were asked for count as the same, if they are as long.
func UnderWay(ctx context.Context, board *blackboard.Board, project blackboard.Project, request Request) (string, error) {
	endsAt := func(w telemetry.Window, t time.Time) bool { return w.Until.Sub(t).Abs() < time.Minute }
	return store.Newest(ctx, board, project.ID, func(r run.Run) bool { return r.Protocol == run.Assembly && r.Status.Active() }, func(r run.Run, text []byte) bool {
		var asked spec
		if err := json.Unmarshal(text, &asked); err != nil || asked.Force != request.Force || asked.NoModel != request.NoModel {
			return false
		}
		theirs, ours := asked.Window, request.Window
		return theirs.Until.Sub(theirs.Since) == ours.Until.Sub(ours.Since) &&
			(theirs.Until.Equal(ours.Until) || endsAt(theirs, r.Created) && endsAt(ours, time.Now()))
	})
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
