package daemon

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/ratify"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

const weekInReview = `
[assembly]
review_period = "7d"
[schedule]
cron = "0 9 * * mon"
timezone = "UTC"
wait = "0s"
[daemon]
listen = "127.0.0.1:0"
import_every = "1s"
[notify]
desktop = false
`

// monday is the start of a week. The change goes in as week 0 begins.
func monday(week int) time.Time { return time.Date(2026, 3, 9+7*week, 0, 0, 0, 0, time.UTC) }

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// mendedHistory has an error twenty times a week for five weeks, and then half as often.
func mendedHistory() (events []telemetry.Event) {
	for week := -5; week <= 0; week++ {
		for i := range 80 {
			e := telemetry.Event{
				ID: fmt.Sprint(week, "/", i), Time: monday(week).Add(time.Duration(2*i+1) * time.Hour),
				Kind: telemetry.Operation, Agent: "builder", Subject: "Bash", Outcome: telemetry.OK,
			}
			if i%8 == 0 || i%4 == 0 && week < 0 {
				e.Outcome, e.Detail = telemetry.Failed, "pnpm: command not found"
			}
			events = append(events, e)
		}
	}
	return append(events, telemetry.Event{ID: "end", Time: monday(1), Kind: telemetry.Note})
}

// treatedProject has a change that was ratified and applied as week 0 began.
func treatedProject(t *testing.T) (*blackboard.Board, Options) {
	ctx, home := t.Context(), must(filepath.EvalSymlinks(t.TempDir()))(t)
	for _, variable := range os.Environ() { // none may lead to this machine's own agents or settings
		if name, _, _ := strings.Cut(variable, "="); name != "" && !slices.Contains([]string{"PATH", "SYSTEMROOT", "TMPDIR"}, strings.ToUpper(name)) {
			t.Setenv(name, "")
		}
	}
	for _, name := range []string{"HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "CODEX_HOME"} {
		t.Setenv(name, home)
	}
	ollama := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(ollama.Close)
	t.Setenv("OLLAMA_HOST", ollama.URL)

	options := Options{SettingsPath: filepath.Join(home, "settings.toml")}
	must(0, errors.Join(os.WriteFile(options.SettingsPath, []byte(weekInReview), 0o600), os.Mkdir(filepath.Join(home, "shop"), 0o700)))(t)
	settings := must(configs.Load(options.SettingsPath))(t)
	board := must(blackboard.Open(ctx, filepath.Join(home, "board.db")))(t)
	t.Cleanup(func() { _ = board.Close() })
	options.Project = must(ingest.Locate(ctx, board, filepath.Join(home, "shop")))(t)
	must(board.Record(ctx, options.Project, mendedHistory()))(t)

	request := assembly.Request{Window: telemetry.Window{Since: monday(-1), Until: monday(0)}, NoModel: true}
	r := must(must(assembly.Convene(ctx, board, options.Project, settings, request))(t).Hold(ctx, nil))(t)
	must(ratify.Decide(ctx, board, r.ID, ratify.Choice{Verdict: run.Ratified, Packages: []int{1}, AcceptDegraded: true}))(t)
	must(0, assembly.Apply(ctx, board, r.ID, nil, monday(0), "test"))(t)
	return board, options
}

// await polls until something holds. Its limit is only there to end a test that has failed.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func TestTheClockCrossesTheEndOfAReviewPeriod(t *testing.T) {
	board, options := treatedProject(t)
	var clock atomic.Pointer[time.Time]
	var readings atomic.Int32
	clock.Store(new(monday(1).Add(-time.Minute)))
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		ended <- runBy(ctx, board, options, func() time.Time { readings.Add(1); return *clock.Load() })
	}()
	t.Cleanup(func() { stop(); must(0, <-ended)(t) })

	// Neither of these measures anything, so what they find is the daemon's doing.
	measured := func() (findings string) {
		must(0, board.Read(ctx, func(tx *sql.Tx) error {
			return tx.QueryRowContext(ctx, "SELECT coalesce(group_concat(finding), '') FROM measurements").Scan(&findings)
		}))(t)
		return findings
	}
	runs := func() []run.Run { return must(assembly.List(ctx, board, options.Project))(t) }

	await(t, "a few rounds of the daemon's loops", func() bool { return readings.Load() >= 5 })
	if found := measured(); found != "" {
		t.Fatalf("a minute before the period ends, it has measured %s", found)
	}

	clock.Store(new(monday(1).Add(time.Minute)))
	await(t, "the measurement", func() bool { return measured() != "" })
	if found := measured(); !strings.Contains(found, `"result":"win"`) || len(runs()) != 1 {
		t.Fatalf("a minute after it, there are %d runs and it has measured %s", len(runs()), found)
	}

	slot := monday(1).Add(9 * time.Hour)
	clock.Store(&slot)
	await(t, "the week's run", func() bool { all := runs(); return len(all) == 2 && !all[0].Status.Active() })
	r := runs()[0]
	if r.Evidence == nil || !r.Due.Equal(slot) || r.Subject() != "week to 2026-03-16" || len(r.Evidence.FollowUp) != 1 {
		t.Fatalf("the run that was due on %s is:\n%s", r.Due, r.Report().Markdown())
	}
	if news := r.Evidence.FollowUp[0]; news.Result != run.Win || !news.Settled.Equal(monday(1)) {
		t.Errorf("it tells of a %s, settled on %s", news.Result, news.Settled)
	}
}
