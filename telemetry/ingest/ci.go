package ingest

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

const (
	// runFields are those that gh is asked for.
	runFields = "databaseId,workflowName,headBranch,headSha,createdAt,conclusion"
	// runPrefix starts the id of each event of a run. The run's number follows.
	runPrefix = "ci:"
)

func ciFormat() format {
	return format{
		name: telemetry.SourceCI,
		recognises: func(h head) bool {
			ofRun := h.has("headsha") || h.has("head_sha") || h.has("databaseid") || h.has("workflowname")
			return !h.has("kind") && (h.has("workflow_runs") || h.has("conclusion") && ofRun || h.has("headsha", "databaseid") ||
				h.has("jobs") && (h.has("total_count") || bytes.Contains(h.text, []byte(`"conclusion"`))))
		},
		read: readCI,
	}
}

// readCI takes runs and jobs of GitHub Actions, as gh or the REST API gives them, alone or in lists.
func readCI(in *input) error {
	return in.values(func(value raw) error {
		record := gjson.ParseBytes(value)
		list := record.Get("workflow_runs")
		if !record.Get("conclusion").Exists() && !list.Exists() {
			list = record.Get("jobs")
		}
		if !list.IsArray() {
			return in.emitCI(record)
		}
		for _, item := range list.Array() {
			if err := in.emitCI(item); err != nil {
				in.skip([]byte(item.Raw), err)
			}
		}
		return nil
	})
}

func (in *input) emitCI(record gjson.Result) error {
	isJob := record.Get("steps").Exists() || record.Get("run_id").Exists()
	run, started := runOf(record, isJob), firstOf(record, "createdAt", "created_at", "startedAt", "started_at").Str
	commit := firstOf(record, "headSha", "head_sha").Str
	switch {
	case !record.Get("conclusion").Exists() || !isJob && (commit == "" || started == "") || run == "":
		return errors.New("it is not a whole run or job; save runs with `gh run list --json " + runFields + "`")
	case outcomeInCI(record) == "":
		return nil
	}
	at, err := telemetry.ParseTime(started)
	if err != nil {
		return err
	}
	e := telemetry.Event{Time: at, Ref: runPrefix + run, Commit: strings.Clone(commit), Outcome: outcomeInCI(record)}
	if isJob {
		in.emitFailedSteps(e, record)
		return nil
	}
	if jobs := record.Get("jobs"); jobs.IsArray() && e.Outcome == telemetry.Failed {
		emitted := in.emitFailedSteps(e, jobs.Array()...)
		if emitted == 0 {
			in.emit(failedStep(e, "", "")) // so that its jobs are known to have been read
		}
	}
	// A failure and a pass of one run are two events, since one event would keep the graver outcome.
	e.ID, e.Kind, e.Subject = e.Ref+":"+string(e.Outcome), telemetry.CIRun, strings.Clone(record.Get("workflowName").Str)
	in.emit(e)
	return nil
}

// runOf gives the number of a run, or of the run that a job is part of.
func runOf(record gjson.Result, isJob bool) string {
	_, rest, _ := strings.Cut(firstOf(record, "html_url", "url").Str, "/actions/runs/")
	inURL, _, _ := strings.Cut(rest, "/")
	own := firstOf(record, "databaseId", "id")
	if isJob {
		own = record.Get("run_id")
	}
	if number := cmp.Or(own.String(), inURL); strings.Trim(number, "0123456789") == "" {
		return number
	}
	return ""
}

// outcomeInCI is empty for a run, job or step that was cancelled or skipped, has not ended, or only tried a bot's update.
func outcomeInCI(record gjson.Result) telemetry.Outcome {
	if bot, _, _ := strings.Cut(firstOf(record, "headBranch", "head_branch").Str, "/"); bot == "dependabot" || bot == "renovate" {
		return ""
	}
	switch strings.ToLower(record.Get("conclusion").Str) {
	case "success":
		return telemetry.OK
	case "failure", "timed_out", "startup_failure":
		return telemetry.Failed
	}
	return ""
}

// emitFailedSteps gives each failed job's first failed step, since any later one may only follow from it.
func (in *input) emitFailedSteps(run telemetry.Event, jobs ...gjson.Result) (emitted int) {
	failed := func(record gjson.Result) bool { return outcomeInCI(record) == telemetry.Failed }
	for _, job := range jobs {
		if !failed(job) {
			continue
		}
		name, steps := "", job.Get("steps").Array()
		if i := slices.IndexFunc(steps, failed); i >= 0 {
			name = steps[i].Get("name").Str
		}
		in.emit(failedStep(run, job.Get("name").Str, name))
		emitted++
	}
	return emitted
}

func failedStep(e telemetry.Event, job, step string) telemetry.Event {
	e.ID, e.Kind = e.Ref+":"+telemetry.Digest(job+"\n"+step), telemetry.CIStep
	e.Subject, e.Detail = strings.Clone(step), strings.Clone(job)
	return e
}

// fetchRuns imports the latest runs, and the jobs of some of the failed ones whose jobs have not been read, the newest first.
func (im *importer) fetchRuns(ctx context.Context, project blackboard.Project) error {
	const mostRuns, mostViews, mostFailures = "500", 50, 3
	limited, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	list, err := gh(limited, project, "run", "list", "--limit", mostRuns, "--json", runFields)
	if err != nil {
		im.report.warnf("no CI results were fetched: gh: %v; install gh and run `gh auth login`, or change sources.github", err)
		return ctx.Err()
	}
	if string(bytes.TrimSpace(list)) == "[]" {
		return nil
	}
	unread, err := im.withoutJobs(ctx, project, gjson.ParseBytes(list).Array())
	if err != nil {
		return err
	}
	answers := []job{{path: "gh run list", project: project, stream: bytes.NewReader(list), format: new(ciFormat())}}
	var failures []error
	for _, run := range unread[:min(len(unread), mostViews)] {
		if view, err := gh(limited, project, "run", "view", run, "--json", runFields+",jobs"); err == nil {
			answers = append(answers, job{path: "gh run view " + run, project: project, stream: bytes.NewReader(view), format: new(ciFormat())})
		} else {
			failures = append(failures, err)
		}
		if len(failures) == mostFailures {
			break
		}
	}
	if left := len(unread) - len(answers[1:]); left > 0 {
		why := fmt.Sprintf("one import asks for %d at most", mostViews)
		if len(failures) > 0 {
			why = "gh: " + failures[0].Error()
		}
		im.report.warnf("the jobs of %d of %d failed CI runs were not fetched: %s; import again for the rest", left, len(unread), why)
	}
	return im.run(ctx, answers)
}

// withoutJobs gives the numbers of the failed runs of which no job is stored.
func (im *importer) withoutJobs(ctx context.Context, project blackboard.Project, runs []gjson.Result) (numbers []string, err error) {
	const query = "SELECT EXISTS (SELECT 1 FROM events WHERE project = ?1 AND id BETWEEN ?2 || ':' AND ?2 || ';' AND +kind = ?3)"
	err = im.board.Read(ctx, func(tx *sql.Tx) error {
		for _, run := range runs {
			number, known := runOf(run, false), false
			if number == "" || outcomeInCI(run) != telemetry.Failed {
				continue
			}
			if err := tx.QueryRowContext(ctx, query, project.ID, runPrefix+number, string(telemetry.CIStep)).Scan(&known); err != nil {
				return err
			}
			if !known {
				numbers = append(numbers, number)
			}
		}
		return nil
	})
	return numbers, err
}
