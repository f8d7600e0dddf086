package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

// A gitStream is a history in the language of git fast-import, with a commit each hour.
type gitStream struct {
	strings.Builder
	at time.Time
}

// commit changes so many files in a folder.
func (s *gitStream) commit(message, folder string, files int) {
	s.at = s.at.Add(time.Hour)
	fmt.Fprintf(s, "commit refs/heads/main\ncommitter test <test@example.com> %d +0000\ndata %d\n%s\n", s.at.Unix(), len(message), message)
	for i := range files {
		fmt.Fprintf(s, "M 644 inline %s/part%d.go\ndata <<END\n// %d\nEND\n", folder, i, s.at.Unix())
	}
}

func (w *world) importGit(s *gitStream) {
	w.t.Helper()
	w.gitAt(s.at, "init", "--quiet", "--initial-branch=main")
	cmd := exec.Command("git", "-C", w.Repo, "fast-import", "--quiet")
	cmd.Env, cmd.Stdin = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.Home, "GIT_CONFIG_NOSYSTEM=1"}, strings.NewReader(s.String())
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("git fast-import: %v\n%s", err, out)
	}
}

func TestAWeekOfGitFromItsFiguresToAHandOff(t *testing.T) {
	t.Parallel()
	s := &gitStream{at: monday(-1)}
	for i := range 24 {
		s.commit(fmt.Sprintf("Add page %d\n\nCo-Authored-By: %s", i, []string{"Claude Opus 4.6 <noreply@anthropic.com>", "GPT-5.2 Codex <codex@openai.com>"}[i%2]), fmt.Sprint("page", i), 1)
	}
	for i, name := range []string{"totals", "coupons", "refunds"} {
		subject := fmt.Sprintf("fix: round the %s (#%d)", name, 11+i)
		s.commit(subject, name, 44+20*i)
		s.commit(`Revert "`+subject+"\"\n\nThe merge brought back stale files.", name, 44+20*i)
		s.commit(subject, name, 3)
	}
	for subject, turn := "Cache the prices", 0; turn < 4; subject, turn = `Revert "`+subject+`"`, turn+1 {
		s.commit(subject+"\n\nPrices went stale for an hour.", "prices", 1)
	}
	w := newWorld(t, twoModels)
	w.importGit(s)

	retro, _ := w.Exits(0, "retro", untilWeek(0), "--json")
	for path, want := range map[string]string{
		"[commits.total,reverts.total,deliberations.measured]": "[37,6,false]",
		"lineages.#.name": `["anthropic","openai"]`,
		`signals.#(kind=="oversized-revert").[threshold,examples.0.text]`: `[40,"#11: 44 files, landed again with 3"]`,
		`signals.#(kind=="revert-war").count`:                             "3",
	} {
		equal(t, path, gjson.Get(retro, path+"|@ugly").Raw, want)
	}
	r := w.Run(0, "convene", "--no-model", untilWeek(0))
	i := slices.IndexFunc(r.Packages, func(p run.Package) bool { return p.Domain == "oversized-revert" })
	if i < 0 {
		t.Fatalf("no package is about the oversized fixes: %+v", r.Packages)
	}
	equal(t, "the metric", fmt.Sprint(r.Packages[i].Metric.Baseline, " to ", r.Packages[i].Metric.Target), "3 to 0")
	report, _ := w.Exits(0, "show")
	mustContain(t, report, "The merge brought back stale files", "Prices went stale")
	handOff, _ := w.Exits(0, "ratify", r.ID, fmt.Sprint("--package=", i+1), "--yes", "--accept-degraded")
	mustContain(t, handOff, "40 or more")
	entries, _ := os.ReadDir(w.Repo)
	equal(t, "the entries of the project, .git and the README", len(entries), 2)
}

func TestAStandingConditionCallsAnAssemblyUntilItIsDecided(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	blockedTwice := func(n int) []string {
		verdict := fmt.Sprintf(`"kind":"verdict","agent":"checker","model":"claude-opus-4-6","task":"T-%d","outcome":`, n)
		return []string{verdict + `"block"`, verdict + `"block"`, verdict + `"pass"`}
	}
	w.record(new(history).weeks(-1, blockedTwice, 40).weeks(-1, fineCalls, 60))
	r := w.Run(0, "convene", "--no-model", untilWeek(0))
	if !slices.ContainsFunc(r.Packages, func(p run.Package) bool { return p.Domain == "no-deliberation" }) {
		t.Fatalf("the run is %s, with %+v", r.Status, r.Packages)
	}
	w.Exits(0, "reject", r.ID, "--yes", "--reason=not now")
	equal(t, "the next run", w.Run(0, "convene", "--no-model", untilWeek(0)).Status, run.Quiet)
}
