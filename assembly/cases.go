package assembly

import (
	"context"
	"slices"
	"time"

	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// Docket gives a run's cases with the marks that they have now, in whichever run those were made.
func Docket(ctx context.Context, board *blackboard.Board, r run.Run, settings configs.Settings) (run.Docket, error) {
	project, err := board.Project(ctx, r.Root)
	if err != nil {
		return run.Docket{}, err
	}
	marks, err := board.CaseMarks(ctx, project)
	return r.Docket(marks, settings.Signals), err
}

// agreements holds the seats' answers against the marks of some projects' cases from before a time.
func agreements(ctx context.Context, board *blackboard.Board, projects []blackboard.Project, now time.Time) ([]run.Agreement, error) {
	var all []telemetry.Mark
	for _, project := range projects {
		marks, err := board.CaseMarks(ctx, project)
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(marks, func(m telemetry.Mark) bool { return m.Happened.After(now) })...)
	}
	return run.Agreements(all), nil
}
