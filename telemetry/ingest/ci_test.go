package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"dissonance/telemetry"
)

const failedJobs = `[{"run_id":%d,"started_at":%q,"name":"test (22)","conclusion":"failure","steps":[{"name":"Set up job","conclusion":"success"},` +
	`{"name":"Lint","conclusion":"failure"},{"name":"Report","conclusion":"failure"}]}]`

// ghRun is a run of a day as gh gives it, with more fields.
func ghRun(n int, conclusion, more string) string {
	return fmt.Sprintf(`{"conclusion":%q,"createdAt":%q,"databaseId":%d,"event":"push","headSha":"%040d","number":7,"workflowName":"CI"%s}`, conclusion, noon(n), n, n, more)
}

func noon(n int) string { return day(n).Format("2006-01-02T15:04:05Z") }

func viewedRun(n int) string {
	return ghRun(n, "failure", `,"jobs":`+fmt.Sprintf(failedJobs, n, noon(n)))
}

func (b bench) failingSteps() (found []string) {
	for _, s := range b.retro(weekTo(day(7))).Signals {
		found = append(found, fmt.Sprint(s.Kind, " ", s.Subject, " ", s.Count))
	}
	return found
}

func TestCIResultsInAnyShapeAndOrder(t *testing.T) {
	files := [][2]string{
		{"views.json", viewedRun(1) + "\n" + viewedRun(2) + "\n" + viewedRun(3) + "\n"},
		{"list.json", "[" + strings.Join([]string{ghRun(2, "success", ""), ghRun(1, "failure", ""), ghRun(5, "cancelled", ""), ghRun(6, "", "")}, ",") + "]"},
		{"runs.json", fmt.Sprintf(`{"total_count":1,"workflow_runs":[{"id":4,"node_id":"x","head_sha":"%040d","conclusion":"failure","created_at":%q}]}`, 4, noon(4))},
		{"jobs.json", `{"total_count":1,"jobs":` + fmt.Sprintf(failedJobs, 4, noon(4)) + `}`},
	}
	for range 2 {
		first, second := newBench(t), newBench(t)
		first.loadAll(files...)
		second.loadAll([2]string{"export.jsonl", string(first.export())})
		for _, b := range []bench{first, second} {
			same(t, []string{"failing-step test / Lint 3"}, b.failingSteps())
			retro := b.retro(weekTo(day(7)))
			if c := retro.Coverage; retro.Events+retro.Operations.Total != 0 || len(c) != 1 || c[0].Source != telemetry.SourceCI || c[0].Events != 5 || c[0].Skipped != 0 {
				t.Errorf("%d events, %+v and the coverage %+v", retro.Events, retro.Operations, c)
			}
		}
		slices.Reverse(files)
	}
}

func TestTheFollowUpOfAFailingStepNeedsResults(t *testing.T) {
	for later, gap := range map[string]string{
		ghRun(9, "success", "") + ghRun(20, "success", ""): "",
		ghRun(9, "success", ""):                            "github-actions stop",
		ghRun(9, "success", "") + ghRun(20, "failure", ""): "no jobs for 1 of 1",
	} {
		b := newBench(t)
		b.loadAll([2]string{"runs.json", viewedRun(1) + viewedRun(2) + viewedRun(3) + later})
		_, err := b.board.Record(t.Context(), b.project, []telemetry.Event{{Time: day(30), Kind: telemetry.Note}})
		check(t, err)
		peak := weekTo(day(7))
		probe := telemetry.Probe{Metric: b.retro(peak).Signals[0].Metric, Peak: peak, Review: telemetry.Window{Since: day(7), Until: day(21)}}
		series, err := b.board.Measure(t.Context(), b.project, probe, b.settings)
		check(t, err)
		if series.Peak.Cases != 3 || !strings.Contains(series.Gap, gap) || gap == "" && series.Gap != "" {
			t.Errorf("want the gap %q, got %+v", gap, series)
		}
	}
}

func TestJobsAreFetchedOnceAndOnlyForFailedRuns(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for gh is a shell script")
	}
	emptyHome(t)
	b, bin, list := newBench(t), t.TempDir(), ghRun(4, "success", "")
	for n := 1; n <= 3; n++ {
		list += "," + ghRun(n, "failure", "")
		write(t, filepath.Join(bin, fmt.Sprint(n)), []byte(viewedRun(n)))
	}
	script := fmt.Sprintf("#!/bin/sh\ncd '%s'\ncase \"$1 $2\" in\n'run list') echo '[%s]';;\n'run view') echo $3 >> asked; cat $3;;\n*) echo '[]';;\nesac\n", bin, list)
	check(t, os.Chmod(write(t, filepath.Join(bin, "gh"), []byte(script)), 0o700))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	b.settings.Sources.GitHub = []string{b.project.Root}
	b.sync()
	b.sync()
	asked, err := os.ReadFile(filepath.Join(bin, "asked"))
	check(t, err)
	same(t, "1\n2\n3\n", string(asked))
	same(t, []string{"failing-step test / Lint 3"}, b.failingSteps())
}
