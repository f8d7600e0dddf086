// Package daemon is the background process: it imports, convenes on a schedule, serves the pages
// and the API, and tells the user when a run needs them.
//
// All that it must remember is on the blackboard, so it may be killed at any moment.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"dissonance/assembly"
	"dissonance/configs"
	"dissonance/daemon/internal/schedule"
	"dissonance/daemon/internal/web"
	"dissonance/telemetry/blackboard"
)

// Options say how a daemon is started.
type Options struct {
	// SettingsPath is the settings file, which is read again on SIGHUP.
	SettingsPath string
	// Schedule and Listen, where set, override schedule.cron and daemon.listen.
	Schedule, Listen string
	// Project is registered, unless it is the zero project.
	Project blackboard.Project
	// Log is where the daemon says what it does. Nil is silent.
	Log *slog.Logger
}

type daemon struct {
	Options
	board   *blackboard.Board
	started time.Time
	// now is the wall clock that slots and review periods go by.
	now    func() time.Time
	config atomic.Pointer[config]
	// replan, reimport and ended wake the loops that convene, import and announce.
	replan, reimport, ended bell
	// work is the loops, and the runs that were started through the API or the pages.
	work sync.WaitGroup
	// idle fires a while after the last piece of work.
	idle *time.Timer

	mu sync.Mutex
	// problems holds, by topic, the details that are on the blackboard.
	problems map[string]string
	stopping bool
}

// Run is the daemon. It returns when ctx ends, with any run under way stored as interrupted.
func Run(ctx context.Context, board *blackboard.Board, options Options) error {
	return runBy(ctx, board, options, time.Now)
}

func runBy(ctx context.Context, board *blackboard.Board, options Options, now func() time.Time) error {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	d := &daemon{
		Options: options, board: board, started: time.Now(), now: now,
		replan: newBell(), reimport: newBell(), ended: newBell(), problems: map[string]string{},
		idle: time.AfterFunc(restAfter, debug.FreeOSMemory),
	}
	defer d.idle.Stop()
	err := hosted(ctx, d.run)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) { // stopped while it was starting
		return nil
	}
	return err
}

func (d *daemon) run(ctx context.Context) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	first, err := d.load()
	if err != nil {
		return err
	}
	d.config.Store(first)
	release, err := d.takeOver(ctx)
	if err != nil {
		return err
	}
	defer release()
	listener, err := net.Listen("tcp", first.Daemon.Listen)
	if err != nil {
		return configs.Invalidf("%w; choose another address with --listen or daemon.listen", err)
	}
	defer listener.Close()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	server, err := web.New(web.Options{
		Board: d.board, Settings: d.settings, Listen: first.Daemon.Listen, Project: d.Project, Log: d.Log, Served: d.restSoon,
		Start: func(sitting *assembly.Sitting) { d.background(func() { d.hold(ctx, sitting) }) },
	})
	if err == nil {
		err = d.takeOffice(ctx, listener.Addr().(*net.TCPAddr))
	}
	if err != nil {
		return err
	}
	d.background(func() { d.keepSchedule(ctx) })
	d.background(func() { d.keepImporting(ctx) })
	d.background(func() { d.keepAnnouncing(ctx) })
	d.background(func() { d.keepReloading(ctx, hangups) })

	err = server.Serve(ctx, listener)
	cancel()
	d.drain()
	d.Log.Info("stopped")
	return err
}

// takeOffice registers the project, plans the slots, and lets other commands find the daemon.
func (d *daemon) takeOffice(ctx context.Context, bound *net.TCPAddr) error {
	rule := d.config.Load().rule
	if d.Project.ID != 0 {
		if _, err := schedule.Add(ctx, d.board, d.Project); err != nil {
			return err
		}
	}
	next, err := schedule.Plan(ctx, d.board, rule, d.now())
	if err != nil {
		return err
	}
	address := bound.String()
	if bound.IP.IsUnspecified() {
		address = fmt.Sprint("127.0.0.1:", bound.Port)
	}
	if !bound.IP.IsLoopback() {
		d.Log.Warn("other machines can reach this address, and tokens cross the network unencrypted", "listen", bound.String())
	}
	if err := d.publish(ctx, address, rule); err != nil {
		return err
	}
	d.Log.Info("listening", "address", "http://"+address, "schedule", rule.String())
	if !next.Due.IsZero() {
		d.Log.Info("next run", "project", next.Project.Root, "due", next.Due.Local())
	}
	return nil
}

// background starts work that the daemon waits for when it stops. A run that
// arrives later than that is not held, and is resumed at the next start.
func (d *daemon) background(work func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.stopping {
		d.work.Go(work)
	}
}

func (d *daemon) drain() {
	d.mu.Lock()
	d.stopping = true
	d.mu.Unlock()
	d.work.Wait()
}

// A bell wakes a loop. Rings that come while the loop is busy count as one.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// wait returns when the bell rings or the time is up, and reports whether ctx is still live.
func (b bell) wait(ctx context.Context, longest time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-b:
	case <-time.After(longest):
	}
	return ctx.Err() == nil
}
