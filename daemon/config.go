package daemon

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"os"
	"time"

	"dissonance/assembly"
	"dissonance/configs"
	"dissonance/daemon/internal/schedule"
)

// A config is the settings with the flags laid over them. It is replaced whole or not at all.
type config struct {
	configs.Settings
	rule schedule.Rule
}

func (o Options) load() (*config, error) {
	settings, err := configs.Load(o.SettingsPath)
	if err == nil {
		err = assembly.CheckSettings(settings)
	}
	if err != nil {
		return nil, err
	}
	settings.Daemon.Listen = cmp.Or(o.Listen, settings.Daemon.Listen)
	if err := configs.CheckListen(settings.Daemon.Listen); err != nil {
		return nil, configs.Invalidf("--listen %w", err)
	}
	source := o.SettingsPath + ": schedule.cron"
	if o.Schedule != "" {
		source, settings.Schedule.Cron = "--schedule", o.Schedule
	}
	rule, err := schedule.Parse(settings.Schedule.Cron, settings.Schedule.Timezone)
	if err != nil {
		return nil, configs.Invalidf("%s: %w", source, err)
	}
	return &config{settings, rule}, nil
}

// NextSlot returns when the schedule in settings would next call an assembly.
func NextSlot(settings configs.Schedule, now time.Time) (time.Time, error) {
	rule, err := schedule.Parse(settings.Cron, settings.Timezone)
	if err != nil {
		return time.Time{}, configs.Invalidf("schedule.cron: %w", err)
	}
	return rule.Next(now), nil
}

func (d *daemon) settings() configs.Settings { return d.config.Load().Settings }

func (d *daemon) keepReloading(ctx context.Context, hangups <-chan os.Signal) {
	listening := d.settings().Daemon.Listen
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangups:
			d.report(ctx, "settings", d.reload(ctx, listening))
		}
	}
}

// reload takes up the settings file anew. A run under way keeps the settings that it began with.
func (d *daemon) reload(ctx context.Context, listening string) error {
	fresh, err := d.load()
	if err != nil {
		return fmt.Errorf("the old settings still hold, since the new ones are wrong: %w", err)
	}
	d.config.Store(fresh)
	d.replan.ring()
	d.reimport.ring()
	// The loop that convenes may be busy with a run for an hour, and status should not wait for it.
	if _, err := schedule.Plan(ctx, d.board, fresh.rule, d.now()); err != nil {
		return err
	}
	err = d.board.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "UPDATE daemon SET rule = ?", fresh.rule.String())
		return err
	})
	d.Log.Info("reloaded the settings", "schedule", fresh.rule.String())
	if err == nil && fresh.Daemon.Listen != listening {
		return fmt.Errorf("daemon.listen has changed; restart the daemon to move to %s", fresh.Daemon.Listen)
	}
	return err
}
