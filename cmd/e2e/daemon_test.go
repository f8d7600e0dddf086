//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"dissonance/assembly/run"
	"dissonance/daemon"
	"dissonance/selector"
)

// noDesktop keeps a test's notifications off the screen of whoever runs it.
const noDesktop = "[notify]\ndesktop = false\n"

// scheduled is a troubled week with a daemon that has no slot coming.
func scheduled(t testing.TB, settings string) (*world, *runningDaemon) {
	t.Helper()
	w := troubled(t, twoModels).thisWeek()
	w.Settings(settings)
	return w, w.startDaemon("--schedule", yearly())
}

func TestDaemonConvenesEachProjectAsTheClockGoes(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels).thisWeek()
	w.Settings(noDesktop)
	w.Exits(0, "projects", "add", filepath.Dir(w.Write("idle/README.md", "")))
	d := w.startDaemon("--schedule=@every 1s")
	w.awaitFile(d.log, "nothing is new since run", 1)
	d.Stop()

	byProject := map[string][]run.Run{}
	for _, r := range w.allRuns() {
		earlier := byProject[r.Project]
		if r.Due.IsZero() || r.Created.Before(r.Due) || len(earlier) > 0 && !r.Due.After(earlier[len(earlier)-1].Due) {
			t.Errorf("run %s was due at %s and created at %s", r.ID, r.Due, r.Created)
		}
		byProject[r.Project] = append(earlier, r)
	}
	shop := byProject["shop"]
	equal(t, "the shop's runs", statusesOf(shop[:2]), "pending quiet")
	equal(t, "the idle project's run", byProject["idle"][0].Status, run.Quiet)
	equal(t, "tier", shop[0].Seat.Tier, selector.Independent)
	equal(t, "calls in all", len(w.Ollama.Chats()), shop[0].Usage.Calls)
}

func TestMissedSlotsBecomeOneRun(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels).thisWeek()
	w.Settings(noDesktop)
	daily := fmt.Sprintf("--schedule=0 %d * * *", hoursAgo(12).Hour())
	w.startDaemon(daily).Stop()
	due := hoursAgo(12 + 20*24)
	w.dueAt(due)
	out, _ := w.Exits(0, "status")
	mustContain(t, out, "not running", "as soon as the daemon can")

	d := w.startDaemon(daily)
	runs := d.AwaitEndings(1)
	equal(t, "runs", statusesOf(runs), "pending")
	equal(t, "due", runs[0].Due, due)
	status := w.status()
	equal(t, "next", status.Projects[0].Next, due.Add(21*24*time.Hour))
	equal(t, "last", status.Projects[0].Last.ID, runs[0].ID)
	equal(t, "pending", status.Pending[0].ID, runs[0].ID)
	out, _ = w.Exits(0, "status")
	mustContain(t, out, "running "+d.URL, "Awaiting your decision (1) "+runs[0].ID, "due "+due.Format("Mon 2006-01-02 15:04"))

	// A machine that wakes finds the stored time behind the clock, with no signal and no timer to tell it.
	// This slot has had its run, as if the clock had been set back.
	w.dueAt(due)
	w.await(func() string { return "the schedule to move on" }, func() bool {
		time.Sleep(200 * time.Millisecond)
		return w.status().Projects[0].Next.After(time.Now())
	})
	equal(t, "runs", statusesOf(w.allRuns()), "pending")
}

func TestOnlyNewsCallsTheModels(t *testing.T) {
	t.Parallel()
	w, d := scheduled(t, noDesktop)
	w.Exits(0, "convene", "--no-model")
	note := func(at time.Time) {
		w.Pipe(fmt.Sprintf(`{"time":%q,"kind":"operation","agent":"builder","outcome":"ok"}`, at.Format(time.RFC3339Nano)), 0, "record")
	}
	slots := 0
	expect := func(why, want string) {
		t.Helper()
		last, calls := w.Run(0, "show").Evidence.Retrospective.Window.Until, len(w.Ollama.Chats())
		time.Sleep(time.Until(last)) // a later window ends at least a second later
		slots++
		d.Slot(hoursAgo(10 - slots))
		runs := d.AwaitEndings(slots)
		equal(t, why, statusesOf(runs), want)
		equal(t, why+": models were called", len(w.Ollama.Chats()) > calls, strings.HasSuffix(want, "pending"))
	}
	expect("after a look with no model", "superseded pending")
	expect("with nothing new", "superseded pending quiet")
	note(hoursAgo(30))
	expect("after a late import", "superseded superseded quiet pending")
	time.Sleep(time.Until(w.Run(0, "show").Evidence.Retrospective.Window.Until))
	note(time.Now())
	expect("after new work", "superseded superseded quiet superseded pending")
}

// flakyOllama is the world's Ollama behind a switch, which starts off.
func (w *world) flakyOllama() *atomic.Bool {
	var up atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			panic(http.ErrAbortHandler)
		}
		w.Ollama.ServeHTTP(rw, r)
	}))
	w.t.Cleanup(server.Close)
	w.Env = append(w.Env, "OLLAMA_HOST="+server.URL)
	return &up
}

func TestScheduledRunWaitsForOllama(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels).thisWeek()
	w.Settings(noDesktop + "[schedule]\nwait = '1s'")
	up := w.flakyOllama()
	d := w.startDaemon("--schedule", yearly())
	d.Slot(hoursAgo(2))
	gaveUp := d.AwaitEndings(1)[0]
	equal(t, "status", gaveUp.Status, run.SeatUnfilled)
	mustContain(t, strings.Join(gaveUp.Notes, " ")+gaveUp.Reason, "waited 1s", "Ollama did not answer", "ollama serve")

	d.Stop()
	w.Settings(noDesktop)
	w.dueAt(hoursAgo(1))
	d = w.startDaemon("--schedule", yearly())
	d.AwaitLog("waiting up to 15m, since Ollama did not answer")
	up.Store(true)
	equal(t, "runs", statusesOf(d.AwaitEndings(1)), "seat-unfilled pending")
}

func TestScheduledRunWaitsForTheGPU(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels).thisWeek()
	card := func(free int) { w.Write("card", fmt.Sprintf("0, GPU-1, Big Card, 2457600, 0, %d\n", free)) }
	card(1000)
	w.Write("bin/nvidia-smi", "#!/bin/sh\ncat \"$HOME/card\"\n")
	w.Write("settings.toml", noDesktop+"[machine]\nram = '64GiB'\n[assembly]\ntime_budget = '1d'\n[schedule]\nwait = '1s'")
	d := w.startDaemon("--schedule", yearly())
	d.Slot(hoursAgo(2))
	onCPU := d.AwaitEndings(1)[0]
	equal(t, "status", onCPU.Status, run.Pending)
	mustContain(t, strings.Join(onCPU.Notes, " "), "waited 1s", "the GPU was taken")

	d.Stop()
	w.Write("settings.toml", noDesktop+"[machine]\nram = '64GiB'\n[assembly]\ntime_budget = '1d'")
	w.Pipe(fmt.Sprintf(`{"time":%q,"kind":"operation"}`, hoursAgo(1).Format(time.RFC3339)), 0, "record")
	w.dueAt(hoursAgo(1))
	d = w.startDaemon("--schedule", yearly())
	d.AwaitLog("since the GPU was taken")
	equal(t, "a person's run meanwhile", w.Run(0, "convene").Status, run.Pending)
	card(2400000)
	if waited := d.AwaitEndings(1)[1]; waited.Usage.Calls == 0 || strings.Contains(strings.Join(waited.Notes, " "), "waited") {
		t.Errorf("once the GPU was free, the run made %d calls and noted %q", waited.Usage.Calls, waited.Notes)
	}
}

func TestDaemonResumesWhatWasInterrupted(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*runningDaemon){"SIGTERM": (*runningDaemon).Stop, "SIGKILL": (*runningDaemon).Kill} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, d := scheduled(t, noDesktop+sendToNews)
			w.Ollama.Script(func(c chat) string {
				if c.N == 3 {
					return "HANG"
				}
				return c.Reply()
			})
			d.Slot(hoursAgo(1))
			<-w.Ollama.Hanging
			equal(t, "under way", w.status().Active[0].Status, run.Running)
			out, _ := w.Exits(0, "status")
			mustContain(t, out, "Under way", "shop · running")
			stop(d)
			equal(t, "runs", statusesOf(w.allRuns()), "interrupted")
			equal(t, "health", w.status().Health, daemon.Stopped)

			runs := w.startDaemon("--schedule", yearly()).AwaitEndings(1)
			equal(t, "runs", statusesOf(runs), "pending")
			chats := w.Ollama.Chats()
			equal(t, "the call after the restart", chats[3].Text(), chats[2].Text())
			mustContain(t, w.awaitFile(filepath.Join(w.Home, "news"), "\n", 1), `{"status":"pending"`, runs[0].ID)
		})
	}
}

func TestDaemonResumesAPersonsRun(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Settings(noDesktop)
	byHand := w.stall(2, func(c chat) string { return c.Reply() }, "convene", troubledUntil)
	_, _ = byHand.Process.Kill(), byHand.Wait() // the run's status shows that it was stopped
	equal(t, "runs", statusesOf(w.startDaemon("--schedule", yearly()).AwaitEndings(1)), "pending")
}

func TestSlotWaitsForAnAssemblyUnderWay(t *testing.T) {
	t.Parallel()
	w, d := scheduled(t, noDesktop)
	release := make(chan struct{})
	w.Ollama.Script(func(c chat) string {
		if c.N == 1 {
			w.Ollama.Hanging <- struct{}{}
			<-release
		}
		return c.Reply()
	})
	byHand := w.Command("convene")
	if err := byHand.Start(); err != nil {
		t.Fatal(err)
	}
	<-w.Ollama.Hanging
	d.Slot(hoursAgo(1))
	d.AwaitLog("reloaded")
	close(release)
	equal(t, "the person's run", byHand.Wait(), nil)
	d.Signal(syscall.SIGHUP)
	equal(t, "runs", statusesOf(d.AwaitEndings(1)), "pending quiet")
}

func TestReloadKeepsGoodSettings(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	d := w.startDaemon()
	equal(t, "the default's day", w.status().Projects[0].Next.Weekday(), time.Monday)
	for i, wrong := range []string{"[schedule]\ncron = 'CRON_TZ=UTC'", "[schedule]\ncorn = '@daily'"} {
		w.Settings(wrong)
		d.Signal(syscall.SIGHUP)
		w.awaitFile(d.log, "old settings still hold", i+1)
		mustContain(t, w.awaitProblem("settings"), "settings.toml")
		status := w.status()
		equal(t, "health", status.Health, daemon.Healthy)
		equal(t, "schedule", status.Daemon.Schedule, "0 9 * * mon")
	}
	w.Settings("[schedule]\ncron = '30 6 1 1 *'\ntimezone = 'Asia/Tokyo'")
	d.Signal(syscall.SIGHUP)
	d.AwaitLog("reloaded")
	w.await(func() string { return "the problem to clear" }, func() bool { return len(w.status().Problems) == 0 })
	status := w.status()
	equal(t, "schedule", status.Daemon.Schedule, "CRON_TZ=Asia/Tokyo 30 6 1 1 *")
	equal(t, "next", status.Projects[0].Next.Format("01-02 15:04"), "12-31 21:30")
}

func TestSecondDaemonIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	d := w.startDaemon()
	alias := filepath.Join(w.Home, "alias.db")
	if err := os.Symlink(w.DB, alias); err != nil {
		t.Fatal(err)
	}
	for _, db := range []string{w.DB, alias} {
		_, errs := w.Exits(1, "daemon", "--listen=127.0.0.1:0", "--db", db)
		mustContain(t, errs, "already running", fmt.Sprint("process ", d.cmd.Process.Pid))
	}
	_, errs := w.Exits(2, "daemon", "--listen", strings.TrimPrefix(d.URL, "http://"), "--db", filepath.Join(w.Home, "other.db"))
	mustContain(t, errs, "in use", "--listen")
	equal(t, "health", w.status().Health, daemon.Healthy)
}

func TestDaemonImportsInTheBackground(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	w.Settings("[daemon]\nimport_every = '1s'")
	d := w.startDaemon("--schedule", yearly())
	w.Write(".claude/projects/shop/one.jsonl", fmt.Sprintf(`{"type":"assistant","cwd":%q,"sessionId":"s","uuid":"u","timestamp":%q,`+
		`"message":{"id":"m","role":"assistant","model":"claude-opus-4-6","content":[{"type":"tool_use","id":"t","name":"Bash","input":{}}]}}`+"\n",
		w.Repo, hoursAgo(1).Format(time.RFC3339)))
	d.AwaitLog("msg=imported project=" + w.Repo)
}
