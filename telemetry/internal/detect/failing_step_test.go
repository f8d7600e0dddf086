package detect

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"dissonance/configs"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/project"
)

// workflowWith is a project whose one job has some keys, given in YAML's flow style.
func workflowWith(job string) map[string]string {
	return map[string]string{"package.json": shopTasks["package.json"], ".github/workflows/ci.yml": "on: pull_request\njobs:\n  test: {" + job + "}\n"}
}

// failRuns adds a failed run for each commit, in which both jobs of a matrix fail at a step.
func failRuns(h *history.History, step string, commits ...string) *history.History {
	for i, commit := range commits {
		e := history.Event{Time: talkWeek().Since.Add(time.Duration(i+1) * time.Hour), Kind: history.CIRun, Outcome: history.Failed, Commit: commit, Ref: fmt.Sprint("ci:", i)}
		e.ID = e.Ref
		h.Add(e)
		for _, job := range []string{"test (20)", "test (22)"} {
			e.ID, e.Kind, e.Subject, e.Detail = e.Ref+job, history.CIStep, step, job
			h.Add(e)
		}
	}
	return h
}

func TestAFailingStepNamesItsCommandWholeOrNotAtAll(t *testing.T) {
	for _, c := range []struct{ job, step, want string }{
		{`steps: [{name: Lint, run: npm run lint}]`, "Lint", "npm run lint"},
		{`steps: [{run: npm test}]`, "Run npm test", "npm run test"},
		{`steps: [{run: "go vet ./...\n# all\ngo test ./...\n"}]`, "Run go vet ./...", "go vet ./... && go test ./..."},
		{`steps: [{name: T, run: CGO_ENABLED=0 go test ./...}]`, "T", "CGO_ENABLED=0 go test ./..."},
		{`defaults: {run: {working-directory: api}}, steps: [{name: "On ${{ matrix.go }}", run: go test ./...}]`, "On 22", "cd api && go test ./..."},
		{`steps: [{name: T, run: "go test ${{ matrix.args }}"}]`, "T", ""},
		{`steps: [{name: T, run: "go test ./... | tee log"}]`, "T", ""},
		{`steps: [{name: T, run: "npm run build\nnpm publish"}]`, "T", ""},
		{`steps: [{name: T, run: npm test, env: {KEY: "${{ secrets.KEY }}"}}]`, "T", ""},
		{`services: {db: {image: postgres}}, steps: [{name: T, run: npm test}]`, "T", ""},
		{`steps: [{name: T, run: npm test}, {name: T, run: npm run lint}]`, "T", ""},
		{`steps: [{uses: actions/checkout@v4}]`, "Run actions/checkout@v4", ""},
		{`steps: [{name: Lint, run: npm run lint}]`, "Set up job", ""},
	} {
		found := Find(failRuns(gitHistory("", workflowWith(c.job)), c.step, "a", "b", "c"), talkWeek(), configs.Signals{})
		if len(found) != 1 || found[0].Subject != "test / "+c.step || found[0].Count != 3 {
			t.Fatalf("%s: found %+v", c.job, found)
		}
		got := ""
		for _, cure := range found[0].Cures {
			got += strings.Join(cure.Checks[0].Commands, ", ")
		}
		if got != c.want {
			t.Errorf("%s: the command is %q, want %q", c.job, got, c.want)
		}
	}
}

func TestAFailingStepNeedsThreeCommitsThatStayedRed(t *testing.T) {
	rerun := failRuns(gitHistory("", nil), "Lint", "a", "b", "c")
	rerun.Add(history.Event{ID: "passed", Time: talkWeek().Since, Kind: history.CIRun, Outcome: "ok", Commit: "b", Ref: "ci:1"})
	for _, h := range []*history.History{rerun, failRuns(gitHistory("", nil), "Lint", "a", "b", "b")} {
		if found := Find(h, talkWeek(), configs.Signals{}); len(found) > 0 {
			t.Errorf("found %+v", found)
		}
	}
}

func TestAFailingStepJoinsTheFindingsThatShareItsCommand(t *testing.T) {
	h := gitHistory(daily(feature+".2 fix lint errors\n= src/NAME.ts", "cart", "tax", "stock"), workflowWith(`steps: [{name: Lint, run: npm run lint}]`))
	if found := Find(failRuns(h, "Lint", "a", "b", "c"), talkWeek(), configs.Signals{}); len(found) != 2 || found[0].Joined != 1 {
		t.Errorf("found %+v", found)
	}
}

func TestAnUnseenStepIsNotTakenForAMendedOne(t *testing.T) {
	h, week := failRuns(gitHistory("", workflowWith(`steps: [{name: Lint, run: npm run lint}]`)), "Lint", "a", "b", "c"), talkWeek()
	after := history.Window{Since: week.Until, Until: week.Until.Add(week.Length())}
	if why := blindToStep(h, "test / Lint", week, after); why != "" {
		t.Errorf("with the step in place: %s", why)
	}
	h.States = append(h.States, project.State{Since: after.Since.Add(time.Hour), Files: workflowWith(`steps: [{name: Style, run: npm run lint}]`)})
	if why := blindToStep(h, "test / Lint", week, after); !strings.Contains(why, "renamed") {
		t.Errorf("with the step renamed: %q", why)
	}
	h.Count(after, history.Bucket{Kind: history.Committed}, 5)
	if why := blindToStep(h, "test / Lint", week, after); !strings.Contains(why, "no CI results") {
		t.Errorf("with commits and no runs: %q", why)
	}
}
