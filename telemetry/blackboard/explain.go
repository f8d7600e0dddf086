package blackboard

import (
	"context"
	"database/sql"
	"encoding/json"

	"dissonance/configs"
	"dissonance/telemetry"
)

// Explain lists the events behind a figure or signal of a retrospective: the latest limit of them, or all if it is 0.
func (b *Board) Explain(ctx context.Context, project Project, window telemetry.Window, settings configs.Settings, id string, limit int) (telemetry.Explanation, error) {
	result := telemetry.Explanation{ID: id, Events: []telemetry.Event{}}
	err := b.Read(ctx, func(tx *sql.Tx) error {
		s := newSnapshot(tx, project)
		census, err := s.census(ctx, window, settings)
		if err != nil {
			return err
		}
		selection, err := census.Explain(census.Retrospective(), id)
		if err != nil {
			return err
		}
		result.Summary = selection.Summary
		take := func(e telemetry.Event) {
			if selection.Match != nil && !selection.Match(e) {
				return
			}
			if result.Total++; limit > 0 && result.Total > limit {
				result.Events = result.Events[1:]
			}
			result.Events = append(result.Events, e)
		}
		if selection.Match != nil {
			return s.events(ctx, ofWindow+" ORDER BY time, id", s.span(window), take)
		}
		ids, err := json.Marshal(selection.IDs)
		if err != nil {
			return err
		}
		return s.events(ctx, "WHERE project = ? AND id IN (SELECT value FROM json_each(?)) ORDER BY time, id", []any{project.ID, string(ids)}, take)
	})
	return result, err
}
