//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"dissonance/assembly/run"
	"dissonance/daemon"
)

// yearly has no slot while a test runs, unless the test makes one with [world.dueAt].
func yearly() string { return fmt.Sprintf("0 9 1 %d *", (time.Now().Month()+5)%12+1) }

// A runningDaemon is the built command as a daemon, on a port of its own.
type runningDaemon struct {
	w        *world
	cmd      *exec.Cmd
	URL, log string
}

// thisWeek moves the troubled week's events to two days ago.
func (w *world) thisWeek() *world {
	end := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	days := int(time.Since(end).Hours() / 24)
	w.execSQL("UPDATE events SET time = time + ?1 * 86400000 WHERE time < ?2", days, end.UnixMilli())
	w.execSQL("UPDATE classes SET day = day + ?1 WHERE day < ?2 / 86400000", days, end.UnixMilli())
	return w
}

func (w *world) execSQL(statement string, args ...any) {
	w.t.Helper()
	db := w.SQL()
	defer db.Close()
	if _, err := db.Exec(statement, args...); err != nil {
		w.t.Fatal(err)
	}
}

// dueAt makes it as if the projects' next slot had been planned for a time.
func (w *world) dueAt(due time.Time) { w.execSQL("UPDATE schedules SET due = ?", due.UnixMilli()) }

// startDaemon returns once the daemon listens. On Linux its desktop is a script that appends to the file desktop.
func (w *world) startDaemon(args ...string) *runningDaemon {
	w.t.Helper()
	for _, name := range []string{"notify-send", "kdialog"} {
		if _, err := os.Stat(filepath.Join(w.Home, "bin", name)); err != nil {
			w.Write("bin/"+name, "#!/bin/sh\nprintf '%s\\n' \"$2\" >> \"$HOME/desktop\"\n")
		}
	}
	log, err := os.CreateTemp(w.Home, "daemon-*.log")
	if err != nil {
		w.t.Fatal(err)
	}
	defer log.Close()
	d := &runningDaemon{w: w, cmd: w.Command(append([]string{"daemon", "--listen=127.0.0.1:0"}, args...)...), log: log.Name()}
	d.cmd.Env = append(d.cmd.Env, "PATH="+filepath.Join(w.Home, "bin")+":"+os.Getenv("PATH"), "DBUS_SESSION_BUS_ADDRESS=unix:path="+filepath.Join(w.Home, "no-bus"))
	d.cmd.Stderr = log
	if err := d.cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(d.Kill)
	_, rest, _ := strings.Cut(d.AwaitLog("msg=listening"), "msg=listening address=")
	d.URL = strings.Fields(rest)[0]
	return d
}

// await polls until something holds. Its limit is only there to end a test that has failed.
func (w *world) await(what func() string, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting for %s", what())
		}
	}
}

// awaitFile returns a file's text once it has a part so many times.
func (w *world) awaitFile(path, part string, times int) (text string) {
	w.t.Helper()
	w.await(func() string { return fmt.Sprintf("%d of %q in %s:\n%s", times, part, path, text) }, func() bool {
		data, _ := os.ReadFile(path) // it may not be there yet
		text = string(data)
		return strings.Count(text, part) >= times
	})
	return text
}

func (d *runningDaemon) AwaitLog(part string) string {
	d.w.t.Helper()
	return d.w.awaitFile(d.log, part, 1)
}

// AwaitEndings returns every run, oldest first, once the daemon has ended so many.
func (d *runningDaemon) AwaitEndings(n int) []run.Run {
	d.w.t.Helper()
	d.w.awaitFile(d.log, "msg=ended", n)
	return d.w.allRuns()
}

func (w *world) allRuns() (runs []run.Run) {
	w.t.Helper()
	out, _ := w.Exits(0, "list", "--all", "--json")
	for _, summary := range slices.Backward(decodeJSON[[]run.Summary](w.t, out)) {
		runs = append(runs, w.Run(0, "show", summary.ID))
	}
	return runs
}

func (d *runningDaemon) Signal(signal syscall.Signal) {
	d.w.t.Helper()
	if err := d.cmd.Process.Signal(signal); err != nil {
		d.w.t.Fatal(err)
	}
}

// Stop requires a clean exit on SIGTERM.
func (d *runningDaemon) Stop() {
	d.w.t.Helper()
	d.Signal(syscall.SIGTERM)
	if err := d.cmd.Wait(); err != nil {
		d.w.t.Fatalf("%v\n%s", err, d.AwaitLog(""))
	}
}

func (d *runningDaemon) Kill() { _, _ = d.cmd.Process.Kill(), d.cmd.Wait() } // it may have ended already

// Slot has the daemon find a slot due at a time. The reload spares the test a poll.
func (d *runningDaemon) Slot(due time.Time) {
	d.w.t.Helper()
	d.w.dueAt(due)
	d.Signal(syscall.SIGHUP)
}

// Post sends a body with the owner's token, and returns nil if it was acknowledged.
func (d *runningDaemon) Post(path, body string) error {
	token, err := os.ReadFile(d.w.DB + ".owner-token")
	if err != nil {
		return err
	}
	request, err := http.NewRequest(http.MethodPost, d.URL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("%s: %s", response.Status, reply)
	}
	return err
}

func (w *world) status() daemon.Status {
	w.t.Helper()
	out, _ := w.Exits(0, "status", "--json")
	return decodeJSON[daemon.Status](w.t, out)
}

// awaitProblem returns the detail of a problem once status shows it.
func (w *world) awaitProblem(topic string) (detail string) {
	w.t.Helper()
	w.await(func() string { return "a problem with " + topic }, func() bool {
		return slices.ContainsFunc(w.status().Problems, func(p daemon.Problem) bool { detail = p.Detail; return p.Topic == topic })
	})
	return detail
}

func hoursAgo(n int) time.Time {
	return time.Now().UTC().Truncate(time.Hour).Add(-time.Duration(n) * time.Hour)
}

func statusesOf(runs []run.Run) string {
	statuses := make([]string, len(runs))
	for i, r := range runs {
		statuses[i] = string(r.Status)
	}
	return strings.Join(statuses, " ")
}
