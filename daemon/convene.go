package daemon

import (
	"context"
	"errors"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/daemon/internal/schedule"
)

// poll is the longest that the daemon goes without reading the wall clock. Timers
// stand still while a machine sleeps, so none is trusted for longer than this.
const poll = 5 * time.Second

// keepSchedule holds interrupted runs and then those that are due, one at a time.
func (d *daemon) keepSchedule(ctx context.Context) {
	for pause := time.Duration(0); d.replan.wait(ctx, pause); {
		sitting, err := assembly.ResumeInterrupted(ctx, d.board, d.settings(), d.started)
		d.report(ctx, "resuming", err)
		pause = 0
		if sitting != nil {
			d.Log.Info("resuming", "run", sitting.ID())
		} else {
			sitting, pause, err = d.fillSlot(ctx)
			d.report(ctx, "schedule", err)
		}
		if sitting != nil {
			d.hold(ctx, sitting)
		}
	}
}

// fillSlot queues the run that has been due for longest, or else says how long to wait.
// The next slot is the first after now, which makes one run of all that were missed.
func (d *daemon) fillSlot(ctx context.Context) (*assembly.Sitting, time.Duration, error) {
	c, now := d.config.Load(), d.now()
	first, err := schedule.Plan(ctx, d.board, c.rule, now)
	switch {
	case err != nil || first.Due.IsZero():
		return nil, poll, err
	case first.Due.After(now):
		return nil, min(poll, first.Due.Sub(now)), nil
	}
	slot := assembly.Slot{Due: first.Due, Next: c.rule.Next(now), Now: now}
	sitting, err := assembly.ConveneSlot(ctx, d.board, first.Project, c.Settings, slot)
	switch {
	case errors.Is(err, assembly.ErrSlotTaken):
		return nil, 0, nil
	case err != nil:
		return nil, poll, err
	}
	d.Log.Info("convening", "run", sitting.ID(), "project", first.Project.Root, "due", slot.Due.Local(), "next", slot.Next.Local())
	return sitting, 0, nil
}

// hold carries a run as far as it goes, and has its ending announced.
func (d *daemon) hold(ctx context.Context, sitting *assembly.Sitting) {
	log := d.Log.With("run", sitting.ID())
	if err := d.oweAnnouncement(context.WithoutCancel(ctx), sitting.ID()); err != nil {
		log.Warn("its ending will not be announced", "error", err)
	}
	r, err := sitting.Hold(ctx, func(p run.Progress) {
		if p.Finished && p.Model == "" {
			log.Info("progress", "step", p.Step, "detail", p.Detail)
		}
	})
	if err != nil && ctx.Err() == nil {
		log.Warn("ended", "status", r.Status, "error", err)
	} else {
		log.Info("ended", "status", r.Status, "reason", r.Reason)
	}
	d.ended.ring()
	d.restSoon()
}
