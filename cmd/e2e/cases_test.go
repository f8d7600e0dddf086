//go:build unix

package e2e

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

// doubted holds an assembly on the nagging week, whose seat doubts the fifth case alone.
func doubted(t *testing.T) (*world, run.Run) {
	t.Helper()
	w := newWorld(t, twoModels).naggingWeek()
	w.Ollama.Script(seated("tests"))
	return w, w.Convene(0)
}

// marks runs `cases`, and returns the first package's marks.
func (w *world) marks() string {
	w.t.Helper()
	out, _ := w.Exits(0, "cases", "--json")
	return gjson.Get(out, "packages.0.cases.#.mark|@ugly").Raw
}

func TestAMarkCorrectsTheFindingAndNotTheRun(t *testing.T) {
	t.Parallel()
	w, r := doubted(t)
	listed, _ := w.Exits(0, "cases")
	mustContain(t, listed, "1 kept 0.95 - nagged-0 "+naggings[0], "5 doubted 0.02 - nagged-4 "+naggings[4])
	listed, _ = w.Exits(0, "cases", "--wrong=5", "--right=1,2")
	mustContain(t, listed, "5 doubted 0.02 wrong", "Of the 5 cases of F1 you marked 2 right and 1 wrong, which leaves 4.")
	report, _ := w.Exits(0, "show")
	mustContain(t, report, "5 reports", "which leaves 4.")
	equal(t, "the hash", w.Run(0, "show").Hash, r.Hash)
	explained, _ := w.Exits(0, "retro", troubledUntil, "--explain=F1")
	mustContain(t, explained, "F1: 4 cases", "4 reports")
	mustLack(t, explained, "volcano")

	before := len(w.Ollama.Chats())
	next := w.Convene(0).Packages[0]
	equal(t, "the next run's cases, and those caught", fmt.Sprint(len(next.Cases), next.Cases[0].Confirmed, next.Replay.CasesCaught), "4 true 4")
	equal(t, "whether the seat is asked about a confirmed case",
		slices.ContainsFunc(w.Ollama.Chats()[before:], func(c chat) bool { return c.OneToken && c.Excerpt() == naggings[0] }), false)
	equal(t, "the marks in the next run", w.marks(), `["right","right","",""]`)

	w.Exits(0, "cases", r.ID, "--clear=5")
	explained, _ = w.Exits(0, "retro", troubledUntil, "--explain=F1")
	mustContain(t, explained, "F1: 5 cases")
	w.Exits(0, "check")
}

func TestTooFewCasesAreLeft(t *testing.T) {
	t.Parallel()
	w, r := doubted(t)
	const tooFew = "you marked 3 wrong, which leaves 2. That is too few for a finding, which needs 3."
	listed, _ := w.Exits(0, "cases", "--wrong=3,4,5")
	mustContain(t, listed, tooFew)
	retro, _ := w.Exits(0, "retro", troubledUntil)
	mustLack(t, retro, "People reported")
	_, errs := w.Exits(0, "ratify", r.ID, "--yes", "--hash", r.Hash)
	mustContain(t, errs, "warning: Package 1", tooFew)
}

func TestTheSeatIsNotExaminedOnConfirmedCases(t *testing.T) {
	t.Parallel()
	w, _ := doubted(t)
	w.Exits(0, "cases", "--right=1,2,3,4,5")
	p := w.Convene(0).Packages[0]
	equal(t, "examinations and struck cases", fmt.Sprint(len(p.Examinations), len(p.Struck())), "0 0")
	w.Exits(0, "check")
}

func TestBadMarksRecordNothing(t *testing.T) {
	t.Parallel()
	w, _ := doubted(t)
	for want, args := range map[string][]string{
		"case 6 is not among cases 1 to 5": {"--right=1", "--wrong=6"},
		"case 0 is not among":              {"--clear=0"},
		"case 2 is named twice":            {"--right=1,2", "--wrong=2"},
		"no package 0":                     {"--package=0", "--wrong=1"},
		"needs a terminal":                 {"--judge", "--wrong=1"},
	} {
		_, errs := w.Exits(2, append([]string{"cases"}, args...)...)
		mustContain(t, errs, want)
	}
	equal(t, "the marks", w.marks(), `["","","","",""]`)
}

func TestJudgingCasesOneByOne(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("script"); err != nil || runtime.GOOS != "linux" {
		t.Skip("there is no script(1) of Linux to give the command a terminal")
	}
	w, _ := doubted(t)
	w.Exits(0, "cases", "--right=1")
	own := w.Command("cases", "--judge")
	cmd := exec.Command("script", "-qec", "'"+strings.Join(append([]string{own.Path}, own.Args[1:]...), "' '")+"'", "/dev/null")
	cmd.Dir, cmd.Env, cmd.Stdin = own.Dir, append(slices.Clone(own.Env), "NO_COLOR=1"), strings.NewReader("what\nW\ns\nright\nq\n")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	mustContain(t, string(out), "git commit -m 'step 1'", "Does this message say", "The seat: kept 0.95")
	mustLack(t, string(out), "step 0")
	equal(t, "the marks", w.marks(), `["right","wrong","","right",""]`)
}

func TestTheLedgerHoldsTheSeatAgainstTheMarks(t *testing.T) {
	t.Parallel()
	w, r := doubted(t)
	w.Ollama.Script(seated()) // it believes nothing, so its answers are void
	void := w.Convene(0)
	w.Exits(0, "cases", void.ID, "--right=3")
	equal(t, "the agreement on void answers", len(w.ledger().Seat.Agreement), 0)
	w.Exits(0, "cases", r.ID, "--right=1,2,4", "--wrong=5")
	w.Exits(0, "cases", r.ID, "--clear=2")
	// The seat is not asked about the fourth case again, so its earlier answer stands.
	w.Exits(0, "cases", w.Convene(0).ID, "--wrong=4")
	equal(t, "the agreement", fmt.Sprint(w.ledger().Seat.Agreement), fmt.Sprint([]run.Agreement{{Model: r.Seat.Model, Wrong: 2, Doubted: 1, Right: 1, Kept: 1}}))
	printed, _ := w.Exits(0, "ledger")
	mustContain(t, printed, r.Seat.Model+" 1 of 2 1 of 1")
	agent, _ := w.serveAPI()
	mustContain(t, agent.enter().Page(200, "GET /ledger", ""), "1 of 2", "1 of 1")
}

func TestAMeasurementIsMadeAgainAfterAMark(t *testing.T) {
	t.Parallel()
	for name, cases := range map[string]maker{"errors": failures(notFound), "tasks": stuckTasks, "commits": oversizedReverts} {
		h := new(history).weeks(-5, fineCalls, 50, 50, 50, 50, 50, 50).weeks(-5, commitsOf("add", "a.go"), 30, 30, 30, 30, 30, 30)
		w := newWorld(t, "").record(h.weeks(-5, cases, 6, 6, 6, 6, 8, 1).ends(1))
		w.Settings(oneWeekReview)
		r := w.treat()
		peak := func() int { return w.ledger(untilWeek(1)).Outcomes[0].Reading.Series.Peak.Cases }
		equal(t, "the peak of "+name, peak(), 8)
		w.Exits(0, "cases", r.ID, "--wrong=1,2")
		equal(t, "the corrected peak of "+name, peak(), 6)
		retro, _ := w.Exits(0, "retro", untilWeek(0), "--json")
		equal(t, "the count of "+name, gjson.Get(retro, "signals.0.count").Int(), 6)
		w.Exits(0, "cases", r.ID, "--clear=1")
		equal(t, "the peak of "+name+" with a mark taken back", peak(), 7)
	}
}

func TestForgettingLeavesNoTextInAMark(t *testing.T) {
	t.Parallel()
	w, _ := doubted(t)
	w.Exits(0, "cases", "--wrong=4,5")
	w.execSQL("UPDATE case_marks SET subject = 'words of ' || conversation || ' about a hidden valley'") // as an error's class may be
	w.Exits(0, "forget", "--conversation=nagged-4", "--yes")
	w.Pipe("a hidden valley", 0, "forget", "--text", "-", "--yes")
	var subjects string
	if err := w.SQL().QueryRow("SELECT group_concat(subject, '|' ORDER BY seq) FROM case_marks").Scan(&subjects); err != nil {
		t.Fatal(err)
	}
	equal(t, "the subjects", subjects, "words of nagged-3 about [forgotten]|")
	equal(t, "the wrong cases on record", w.ledger().Seat.Agreement[0].Wrong, 2)
}

func TestMarkingWithoutScripts(t *testing.T) {
	t.Parallel()
	w, r := doubted(t)
	agent, _ := w.serveAPI()
	pages, mark := agent.enter(), "POST /act/runs/"+r.ID+"/mark"
	page := pages.Crawl()["/runs/"+r.ID]
	mustContain(t, shown(page), "5 cases, 1 doubted by the seat", "upheld", "so this one is struck", "among 4 decoys, and doubted 1",
		"1 case was struck and the outcome stayed the same.", "The replay's 7 stops", "no case followed")
	mustLack(t, page, "<blockquote>", `id="cases-1" open`)
	equal(t, "whether the doubted case is first", strings.Index(page, `id="case-5"`) < strings.Index(page, `id="case-1"`), true)

	agent.newReader().Page(401, mark, "wrong=5", "Authorization", "Bearer "+agent.token)
	for _, form := range []string{"", "wrong=9", "wrong=x", "wrong=1&right=1"} {
		pages.Page(400, mark, form)
	}
	pages.Page(404, "GET /runs/"+r.ID+"/cases/9", "")
	mustContain(t, pages.Page(200, mark, "wrong=5"), `id="cases-1" open`, "which leaves 4.", `name="clear" value="5"`)
	mustContain(t, shown(pages.Page(200, mark, "right=4&alone=1")), "Case 4, of F1", "git commit -m 'step 3'", "1 right and 1 wrong")
	pages.Page(200, mark, "clear=5")
	equal(t, "the marks", w.marks(), `["","","","right",""]`)
}

func TestMarkingInABrowserKeepsTheDecidingForm(t *testing.T) {
	t.Parallel()
	w, r := doubted(t)
	b := newBrowser(t, w.Home)
	agent, _ := w.serveAPI()
	b.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(agent.URL+agent.link(r.ID)))
	b.await("Your decision")
	b.eval(`document.querySelector("textarea[name=note]").value = "half written"`)
	b.press("[data-opens]", kb.Enter)
	b.press("#wrong-5", kb.Enter)
	b.await("which leaves 4.")
	equal(t, "the focus and the note", b.eval(`document.activeElement.id + " " + document.querySelector("textarea[name=note]").value`), "wrong-5 half written")
	equal(t, "sideways scrolling", b.eval("document.documentElement.scrollWidth > document.documentElement.clientWidth"), "false")
	equal(t, "the marks", w.marks(), `["","","","","wrong"]`)
}
