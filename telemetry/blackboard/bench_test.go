package blackboard

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"dissonance/configs"
	"dissonance/telemetry"
)

const week = 7 * 24 * time.Hour

func open(t testing.TB) (*Board, Project) {
	t.Helper()
	return openAt(t, filepath.Join(t.TempDir(), "blackboard.db"), "/src/shop")
}

func openAt(t testing.TB, path, root string) (*Board, Project) {
	t.Helper()
	board, err := Open(t.Context(), path)
	check(t, err)
	t.Cleanup(func() { check(t, board.Close()) })
	project, err := board.Project(t.Context(), root)
	check(t, err)
	return board, project
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// busyEvent is the nth event of a team of eight: 45% turns, 2% verdicts, 0.5% commits and the rest
// tool calls, of which 5% fail and 0.5% are rejected. A task has about 100 events.
func busyEvent(random *rand.Rand, n int, at time.Time) telemetry.Event {
	agent := n / 100 % 8
	e := telemetry.Event{
		ID: fmt.Sprintf("%016x", random.Uint64()), Time: at, Kind: telemetry.Operation, Outcome: telemetry.OK,
		Agent: fmt.Sprint("agent-", (agent+random.IntN(2))%8), Model: []string{"claude-opus-4-6", "gpt-5.5"}[agent%2],
		Task: fmt.Sprint("T-", n/100), Subject: []string{"Bash", "Edit", "Read"}[random.IntN(3)],
	}
	switch roll := random.IntN(1000); {
	case roll < 450:
		e.Kind, e.Subject, e.Outcome, e.InputTokens, e.OutputTokens = telemetry.Turn, "", "", 20000, 300
	case roll < 470:
		e.Kind, e.Subject, e.Outcome = telemetry.Verdict, "", []telemetry.Outcome{telemetry.Block, telemetry.Pass}[roll%2]
	case roll < 475:
		e.Kind, e.Outcome, e.Commit, e.Subject = telemetry.Commit, "", e.ID, fmt.Sprint("fix: handle case ", n)
		e.Files = []string{fmt.Sprintf("pkg%d/file%d.go", random.IntN(20), random.IntN(20))}
	case roll < 501:
		e.Outcome, e.Detail = telemetry.Failed, fmt.Sprintf([]string{"open /src/%d.go: no such file or directory", "FAIL: TestCase%d expected another total"}[roll%2], n)
	case roll < 504:
		e.Outcome, e.Detail = telemetry.Rejected, "use pnpm"
	}
	return e
}

// BenchmarkRetrospective computes the last of some weeks of equally busy history. If BENCH_BLACKBOARDS names
// a folder, the blackboards are kept there, for the next run and for the command, with that folder as their project.
func BenchmarkRetrospective(b *testing.B) {
	until := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	for _, size := range []struct{ perWeek, weeks int }{{100_000, 1}, {100_000, 5}, {100_000, 15}, {1_000_000, 5}} {
		b.Run(fmt.Sprintf("events=%d/weeks=%d", size.perWeek, size.weeks), func(b *testing.B) {
			dir := cmp.Or(os.Getenv("BENCH_BLACKBOARDS"), b.TempDir())
			path := filepath.Join(dir, fmt.Sprintf("%dx%d.db", size.perWeek, size.weeks))
			_, absent := os.Stat(path)
			board, project := openAt(b, path, dir)
			if absent != nil {
				fill(b, board, project, until, size.perWeek, size.weeks)
			}
			for b.Loop() {
				r, err := board.Retrospective(b.Context(), project, telemetry.Window{Since: until.Add(-week), Until: until}, configs.Default())
				check(b, err)
				if r.Events != size.perWeek {
					b.Fatalf("counted %d events", r.Events)
				}
			}
		})
	}
}

func fill(b *testing.B, board *Board, project Project, until time.Time, perWeek, weeks int) {
	random := rand.New(rand.NewPCG(1, 2))
	start, step := until.Add(-time.Duration(weeks)*week), week/time.Duration(perWeek)
	var events []telemetry.Event
	for n := range perWeek * weeks {
		events = append(events, busyEvent(random, n, start.Add(time.Duration(n)*step)))
		if len(events) == 50_000 {
			_, err := board.Record(b.Context(), project, events)
			check(b, err)
			events = nil
		}
	}
}
