package analysis

import (
	"cmp"
	"context"
	"time"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/snapshot"
	"dissonance/telemetry/internal/steps"
)

// Surroundings gives a case among its steps. Where it has none, it gives the case's own event instead, if that is still stored.
func (p Project) Surroundings(ctx context.Context, c telemetry.Case) (scene telemetry.Scene, event *telemetry.Event, err error) {
	err = p.read(ctx, func(r reading) (err error) {
		var material telemetry.Material
		if c.Step != "" {
			material.Conversations, err = steps.Load(ctx, r.tx, r.id, c.Time.Add(-time.Millisecond), c.Time.Add(time.Millisecond))
		}
		scene = telemetry.SceneOf(c, material)
		if err != nil || len(scene.Steps) > 0 {
			return err
		}
		return r.Named(ctx, []string{cmp.Or(c.Step, c.Event, snapshot.GitPrefix+c.Commit)}, func(e telemetry.Event) { event = &e })
	})
	return scene, event, err
}
