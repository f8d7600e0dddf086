package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// monday is the start of a generated history's week of that number. The signal fires in week -1, and the change goes in as week 0 begins.
func monday(week int) time.Time { return time.Date(2026, 3, 9+7*week, 0, 0, 0, 0, time.UTC) }

func untilWeek(week int) string { return "--until=" + monday(week).Format(time.RFC3339) }

// A history is generated events. With random set, each count is a Poisson mean.
type history struct {
	lines  strings.Builder
	events int
	random *rand.Rand
}

// A maker writes the events of one case, as the fields that follow each one's time.
type maker func(n int) []string

func failures(text string) maker {
	return func(int) []string {
		return []string{`"kind":"operation","agent":"builder","subject":"Bash","outcome":"error","detail":"` + text + `"`}
	}
}

func fineCalls(int) []string {
	return []string{`"kind":"operation","agent":"builder","subject":"Bash","outcome":"ok"`}
}

func rejections(int) []string {
	return []string{`"kind":"operation","agent":"builder","subject":"Bash","outcome":"rejected","detail":"use pnpm"`}
}

func stuckTasks(n int) []string {
	block := fmt.Sprintf(`"kind":"verdict","agent":"checker","task":"T-%d","outcome":"block"`, n)
	return []string{block, block, block}
}

func oversizedReverts(n int) []string {
	files := make([]string, 40)
	for i := range files {
		files[i] = fmt.Sprintf(`"f%d.go"`, i)
	}
	return []string{
		fmt.Sprintf(`"kind":"commit","commit":"%07x","subject":"merge work %d","files":[%s]`, n, n, strings.Join(files, ",")),
		fmt.Sprintf(`"kind":"revert","ref":"%07x","subject":"Revert work %d"`, n, n),
	}
}

func commitsOf(subject, file string) maker {
	return func(n int) []string {
		return []string{fmt.Sprintf(`"kind":"commit","commit":"%07x","subject":"%s %d","files":[%q]`, n, subject, n, file)}
	}
}

func testedFixes(n int) []string {
	return []string{strings.TrimSuffix(commitsOf("fix totals", "cart/total.go")(n)[0], "]") + `,"cart/total_test.go"]`}
}

func seldomTestedFixes(n int) []string {
	if n%5 == 0 {
		return testedFixes(n)
	}
	return commitsOf("fix totals", "cart/total.go")(n)
}

// weeks adds so many cases to each week from the first on, evenly spaced.
func (h *history) weeks(first int, cases maker, counts ...int) *history {
	for week, count := range counts {
		if mean := float64(count); h.random != nil {
			count = 0
			for at := h.random.ExpFloat64(); at < mean; at += h.random.ExpFloat64() {
				count++
			}
		}
		for i := range count {
			at := monday(first + week).Add(time.Duration(2*i+1) * 84 * time.Hour / time.Duration(count))
			for j, fields := range cases(h.events) {
				h.events++
				fmt.Fprintf(&h.lines, `{"id":%q,"time":%q,%s}`+"\n", telemetry.Digest(fmt.Sprint(first, h.events, fields)), at.Add(time.Duration(j)*time.Minute).Format(time.RFC3339), fields)
			}
		}
	}
	return h
}

// ends adds a note, so that the history reaches the start of a week.
func (h *history) ends(week int) *history {
	fmt.Fprintf(&h.lines, `{"time":%q,"kind":"note"}`+"\n", monday(week).Format(time.RFC3339))
	return h
}

func (w *world) record(h *history) *world {
	w.t.Helper()
	w.Pipe(h.lines.String(), 0, "record")
	return w
}

const oneWeekReview = "[assembly]\nreview_period = \"7d\"\n"

// adopt holds the assembly before week 0 without models, and ratifies its first package.
func (w *world) adopt() run.Run {
	w.t.Helper()
	r := w.Run(0, "convene", "--no-model", untilWeek(0))
	w.Exits(0, "ratify", r.ID, "--package=1", "--accept-degraded", "--yes")
	return r
}

// treat is adopt, with the change applied at once.
func (w *world) treat() run.Run {
	w.t.Helper()
	r := w.adopt()
	w.Exits(0, "applied", r.ID, "--at", monday(0).Format(time.DateOnly))
	return r
}

func (w *world) ledger(args ...string) run.Ledger {
	w.t.Helper()
	out, _ := w.Exits(0, append([]string{"ledger", "--json"}, args...)...)
	return decodeJSON[run.Ledger](w.t, out)
}

// outcome is the newest entry's result and reason.
func (w *world) outcome(args ...string) string {
	w.t.Helper()
	e := w.ledger(args...).Outcomes[0]
	return string(e.Result) + ": " + e.Why
}

// gitAt runs git in the project, as if at a time.
func (w *world) gitAt(at time.Time, args ...string) {
	w.t.Helper()
	cmd := exec.Command("git", append([]string{"-C", w.Repo, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.Home, "GIT_CONFIG_NOSYSTEM=1", "GIT_COMMITTER_DATE=" + at.Format(time.RFC3339)}
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

// placebo ratifies and applies every package of every week of a repository whose team never saw them.
func (w *world) placebo(repository string, first time.Time, weeks int) {
	w.t.Helper()
	w.Repo = w.Home
	project := filepath.Join(w.Home, strings.TrimSuffix(filepath.Base(repository), ".bundle"))
	w.gitAt(first, "clone", "--quiet", "--no-checkout", repository, project)
	w.Repo = project
	for week := range weeks {
		until := first.AddDate(0, 0, 7*week).Format(time.DateOnly)
		r := w.Run(0, "convene", "--no-model", "--until", until)
		ratify := []string{"ratify", r.ID, "--accept-degraded", "--yes"}
		for _, p := range r.Packages {
			ratify = append(ratify, fmt.Sprint("--package=", p.Number))
		}
		if r.Status == run.Pending {
			w.Exits(0, ratify...)
			w.Exits(0, "applied", r.ID, "--at", until)
		}
	}
}

func countResults(ledger run.Ledger) (results map[run.Outcome]int, settled int) {
	results = map[run.Outcome]int{}
	for _, e := range ledger.Outcomes {
		results[e.Result]++
	}
	return results, len(ledger.Outcomes) - results[run.Waiting]
}
