package ingest

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// A bench is an empty blackboard with one project.
type bench struct {
	testing.TB
	board    *blackboard.Board
	project  blackboard.Project
	settings configs.Settings
}

func newBench(t testing.TB) bench {
	t.Helper()
	dir := t.TempDir()
	board, err := blackboard.Open(t.Context(), filepath.Join(dir, "blackboard.db"))
	check(t, err)
	t.Cleanup(func() { check(t, board.Close()) })
	return bench{TB: t, board: board, settings: configs.Default()}.in(dir)
}

// in is the same blackboard with another project.
func (b bench) in(root string) bench {
	project, err := b.board.Project(b.Context(), root)
	check(b, err)
	b.project = project
	return b
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b bench) load(paths ...string) Report {
	b.Helper()
	report, err := Import(b.Context(), b.board, b.project, b.settings, paths)
	check(b, err)
	return report
}

// always is a window that holds every sample and fixture.
func always() telemetry.Window {
	return telemetry.Window{Since: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), Until: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (b bench) retro(window telemetry.Window) telemetry.Retrospective {
	b.Helper()
	retro, err := b.board.Retrospective(b.Context(), b.project, window, b.settings)
	check(b, err)
	return retro
}

func sample(t testing.TB, name string) string {
	path := filepath.Join("../../../shared/samples", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip("the outside samples are absent:", err)
	}
	return path
}

// ownFigures is for the fixtures what EXPECTED.tsv is for the outside samples.
const ownFigures = `file	format	records	bad_lines	first	last	tool_calls	tool_errors	user_rejections	interrupts	models	verdicts
claude	claude-code	-	1	-	-	11	1	2	-	claude-haiku-4-5,claude-opus-4-6	block=1,pass=2
codex	codex	-	0	-	-	8	3	1	-	gpt-5.4,gpt-5.5	block=1
gemini.jsonl	gemini-cli	-	0	-	-	2	1	1	-	gemini-2.5-pro	-
traces.jsonl	opentelemetry	-	0	-	-	1	1	0	-	gpt-4.1	block=1
reviews.json	github-reviews	-	0	-	-	0	0	0	-	-	APPROVED=1,CHANGES_REQUESTED=1,COMMENTED=1
`

func TestSamplesGiveTheExpectedFigures(t *testing.T) {
	t.Run("own", func(t *testing.T) { checkFigures(t, "testdata", ownFigures) })
	t.Run("outside", func(t *testing.T) {
		table, err := os.ReadFile(sample(t, "EXPECTED.tsv"))
		check(t, err)
		checkFigures(t, sample(t, ""), string(table))
	})
}

// checkFigures imports each path in a table of expected figures.
func checkFigures(t *testing.T, dir, table string) {
	t.Helper()
	reader := csv.NewReader(strings.NewReader(table))
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	check(t, err)
	shared := newBench(t)
	for _, row := range rows[1:] {
		if row[1] == "hooks" {
			continue
		}
		b := shared.in(row[0])
		report := b.load(filepath.Join(dir, row[0]))
		r := b.retro(always())
		var models, verdicts []string
		for _, model := range r.Models {
			models = append(models, model.Name)
		}
		slices.Sort(models)
		counts := map[string]int{"block": r.Verdicts.Block, "pass": r.Verdicts.Pass, "unknown": r.Verdicts.Unknown}
		if row[1] == "github-reviews" {
			counts = map[string]int{"CHANGES_REQUESTED": r.Verdicts.Block, "APPROVED": r.Verdicts.Pass, "COMMENTED": r.Events - r.Verdicts.Block - r.Verdicts.Pass}
		}
		for name, n := range counts {
			if n > 0 {
				verdicts = append(verdicts, fmt.Sprintf("%s=%d", name, n))
			}
		}
		slices.Sort(verdicts)
		for column, got := range map[int]string{
			3: strconv.Itoa(report.Skipped), 6: strconv.Itoa(r.Operations.Total), 7: strconv.Itoa(r.Operations.Errors),
			8: strconv.Itoa(r.Operations.Rejections), 10: strings.Join(models, ","), 11: strings.Join(verdicts, ","),
		} {
			if want := row[column]; got != want && (want != "-" || got != "" && got != "0") {
				t.Errorf("%s: %s is %q, want %q", row[0], rows[0][column], got, want)
			}
		}
	}
}

func TestAReviewFromTheRESTAPIIsTheOneThatGHGave(t *testing.T) {
	b := newBench(t)
	b.load("testdata/reviews.json")
	const review = `[{"id":1,"user":{"login":"lint-bot[bot]"},"state":"CHANGES_REQUESTED","submitted_at":"2026-05-12T10:01:00Z","commit_id":"a1",` +
		`"body":"Needs a test","pull_request_url":"https://api.github.com/repos/o/r/pulls/7"}]`
	if report := b.load(write(t, filepath.Join(t.TempDir(), "rest.json"), []byte(review))); report.Read != 1 || report.Added != 0 {
		t.Errorf("got %+v", report)
	}
}

func TestBothShapesOfOnePullRequestCountOnce(t *testing.T) {
	b := newBench(t)
	b.load(sample(t, "github-reviews/gh-pr-view-104-same-pr-as-rest.json"))
	if report := b.load(sample(t, "github-reviews/rest-reviews-coderabbit.json")); report.Added != 0 {
		t.Errorf("the second shape added %d events", report.Added)
	}
	r := b.retro(always())
	if r.Verdicts.Block != 2 || r.Verdicts.Pass != 1 || r.Repeated != (telemetry.Repeated{Total: 1, Converged: 1}) {
		t.Errorf("got %+v and %+v", r.Verdicts, r.Repeated)
	}
}
