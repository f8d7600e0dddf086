//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
	"dissonance/telemetry"
	"dissonance/telemetry/checks"
)

const instructions = "# Shop\r\n\r\nBe brief.\r\n"

// A habit is how a week's eight conversations go: so many commit with no lint, and in so many the person then says that it fails.
type habit struct{ skipped, reported int }

// talks imports a conversation for each case of each week's habit.
func (w *world) talks(first int, weeks ...habit) {
	w.t.Helper()
	for week, h := range weeks {
		for n := range 8 {
			id, at, rows := fmt.Sprintf("talk%d-%d", first+week, n), monday(first+week).Add(time.Duration(9+20*n)*time.Hour), ""
			row := func(role string, content any) {
				at = at.Add(time.Minute)
				text, _ := json.Marshal(map[string]any{
					"type": role, "uuid": fmt.Sprint(id, at.Unix()), "sessionId": id, "cwd": w.Repo, "timestamp": at,
					"message": map[string]any{"role": role, "id": fmt.Sprint("m", id, at.Unix()), "model": "claude-opus-4-6", "content": content},
				})
				rows += string(text) + "\n"
			}
			call := func(tool, field, value string) {
				use := fmt.Sprint("toolu_", id, at.Unix())
				row("assistant", []any{map[string]any{"type": "tool_use", "id": use, "name": tool, "input": map[string]string{field: value}}})
				row("user", []any{map[string]any{"type": "tool_result", "tool_use_id": use, "content": "done"}})
			}
			row("user", fmt.Sprint("item ", id))
			call("Edit", "file_path", filepath.Join(w.Repo, "cart.go"))
			if n >= h.skipped {
				call("Bash", "command", "make lint")
			}
			call("Bash", "command", "git commit -am 'Change the cart'")
			if n < h.reported {
				row("user", "lint is failing")
			}
			w.Write("talks/"+id+".jsonl", rows)
		}
	}
	w.Exits(0, "import", filepath.Join(w.Home, "talks"))
}

// careless is a team whose agents commit with no lint, and the pending run that finds it.
func careless(t *testing.T) (*session, run.Run) {
	t.Helper()
	s := &session{world: newWorld(t, "")}
	for name, text := range map[string]string{"CLAUDE.md": instructions, "Makefile": "lint:\n\tgo vet ./...\n", "cart.go": "package shop\n"} {
		s.Write("shop/"+name, text)
	}
	s.gitAt(monday(-4), "init", "-qb", "main")
	s.gitAt(monday(-4), "add", ".")
	s.gitAt(monday(-4), "commit", "-qm", "Start")
	s.talks(-3, habit{6, 5}, habit{6, 5}, habit{6, 5})
	r := s.Run(0, "convene", "--no-model", untilWeek(0))
	if len(r.Packages) == 0 || len(r.Packages[0].Checks) != 1 {
		t.Fatalf("the packages are %+v", r.Packages)
	}
	return s, r
}

func (w *world) ratifyFirst(code int, flags ...string) string {
	w.t.Helper()
	out, errs := w.Exits(code, append([]string{"ratify", "latest", "--package=1", "--accept-degraded", "--yes"}, flags...)...)
	return out + errs
}

// file is the text of one of the project's files, or empty if there is none.
func (w *world) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(w.Repo, name))
	return string(text)
}

func TestTheLifeOfARule(t *testing.T) {
	t.Parallel()
	s, r := careless(t)
	mustContain(t, r.Report().Markdown(), "dissonance apply "+r.ID)
	_, errs := s.Exits(2, "apply", "latest", "--yes")
	mustContain(t, errs, "dissonance ratify")
	mustContain(t, s.ratifyFirst(0, "--mode=block"), "dissonance apply "+r.ID)
	equal(t, "the instructions once it is ratified", s.file("CLAUDE.md"), instructions)

	s.Edited("cart.go")
	for _, command := range []string{"dissonance apply latest --yes", "dissonance --json apply latest --undo -y"} {
		agent, _ := s.Runs(2, command)
		mustContain(t, agent, "Only a person")
	}
	s.Passes("git commit -am Mend")
	out, _ := s.Exits(0, "apply", "latest", "--yes")
	mustContain(t, out, "+++ b/CLAUDE.md", "+- After your last edit", "+++ b/.dissonance.toml", "+mode = 'block'", "is measured up to", "Nothing was committed")
	s.Shell(`test "$(git status --short | xargs) $(git rev-list --count HEAD)" = "M CLAUDE.md M cart.go ?? .dissonance.toml 1"`)

	agent, _ := s.Runs(2, "git commit -am Mend")
	mustContain(t, agent, "make lint")
	s.Did("Bash", "command", "make lint", "")
	s.Passes("git commit -am Mend")
	s.Noted(3)

	s.Exits(0, "applied", "latest", "--at=2026-03-09")
	s.talks(0, habit{2, 1}, habit{1, 0}, habit{0, 0}, habit{1, 1}, habit{0, 0})
	e := s.ledger().Outcomes[0]
	equal(t, "the result", e.Result, run.Win)
	equal(t, "the adherence", *e.Adherence, telemetry.Adherence{Before: telemetry.Share{Occasions: 24, Broken: 18}, After: telemetry.Share{Occasions: 32, Broken: 4}})
	out, _ = s.Exits(0, "ledger")
	mustContain(t, out, "5 before, 5 at the peak, 0.5 after", "broken on 18 of 24 occasions (75%). After, it was broken on 4 of 32")

	s.Settings("[sources]\nkeep_text = \"0s\"")
	equal(t, "the result once the text has gone", s.ledger().Outcomes[0].Result, run.Win)
	out, _ = s.Exits(0, "apply", "latest", "--undo", "--yes")
	mustContain(t, out, "its outcome stands")
	equal(t, "the files", s.file("CLAUDE.md")+s.file(checks.FileName), instructions)
}

func TestARuleThatWasNotKeptOrNotSeenNeverWins(t *testing.T) {
	t.Parallel()
	s, _ := careless(t)
	s.ratifyFirst(0)
	s.Exits(0, "applied", "latest", "--at=2026-03-09")
	s.talks(0, slices.Repeat([]habit{{6, 0}}, 5)...)
	s.Settings("[sources]\nkeep_text = \"0s\"")
	mustContain(t, s.outcome(), "waiting: Not measured: the conversations")
	s.Settings("")
	mustContain(t, s.outcome(), "mixed: The trouble fell, but the rule was not kept")
}

func TestApplyingIsAgreedToAndCanBeUndone(t *testing.T) {
	t.Parallel()
	s, _ := careless(t)
	s.ratifyFirst(0)
	_, errs := s.Exits(2, "apply", "latest")
	mustContain(t, errs, "+++ b/CLAUDE.md", "add --yes --hash")
	s.Exits(2, "apply", "latest", "--undo", "--yes")
	s.Exits(2, "apply", "latest", "--package=9", "--yes")
	s.Exits(2, "apply", "latest", "--file=../theirs.md", "--yes")
	shown, _ := s.Exits(0, "apply", "latest", "--dry-run", "--json")
	s.Write("shop/CLAUDE.md", instructions+"More.\r\n")
	_, errs = s.Exits(1, "apply", "latest", "--yes", "--hash", gjson.Get(shown, "hash").Str)
	mustContain(t, errs, "changed since the diff")
	equal(t, "the checks", s.file(checks.FileName), "")

	const theirs = "[[check]]\nid = 'theirs'\nkind = 'never-run'\nmode = 'block'\ncommands = ['make deploy']\n"
	s.Write("shop/"+checks.FileName, theirs)
	out, _ := s.Exits(0, "apply", "latest", "--yes")
	mustContain(t, out, "checks that you have not trusted")
	s.Edited("cart.go")
	s.Runs(0, "make deploy")
	mustContain(t, s.outcome(), "Its review period ends")

	s.Write("shop/CLAUDE.md", instructions+"More.\r\n")
	s.Exits(0, "apply", "latest", "--yes") // which writes only the part that has gone
	s.Exits(0, "trust", "--yes")
	s.Exits(0, "apply", "latest", "--undo", "--yes")
	equal(t, "the files", s.file("CLAUDE.md")+s.file(checks.FileName), instructions+"More.\r\n"+theirs)
	s.Runs(2, "make deploy") // what is left of a trusted file stays so
	s.Noted(1)
	mustContain(t, s.outcome("--until=2190-01-01"), "waiting: Undone on")
	s.Exits(0, "apply", "latest", "--yes")
	mustContain(t, s.outcome(), "Its review period ends")
}

func TestAPersonEditsARuleBeforeRatifyingIt(t *testing.T) {
	t.Parallel()
	s, r := careless(t)
	mustContain(t, s.ratifyFirst(2, "--mode=loud"), "warn or block")
	mustContain(t, s.ratifyFirst(2, "--text= "), "is empty")
	mustContain(t, s.ratifyFirst(2, "--check", s.Write("bad.toml", "kind = 'run-before'\n")), "commands")
	s.Env = append(s.Env, "TMPDIR="+s.Home, "EDITOR=sh "+s.Write("editor", `sed 's/run-before/run-after/' "$1" >"$1.new" && mv "$1.new" "$1"`))
	mustContain(t, s.ratifyFirst(2, "--edit"), "run-after", "what you wrote is in")

	s.Write("editor", `{ cat "$1"; echo "before = 'push'"; } >"$1.new" && mv "$1.new" "$1"`)
	const text = "Lint before you push."
	mustContain(t, s.ratifyFirst(0, "--text", text, "--edit"), text, "before `git push`", "Edited")
	decided := s.Run(0, "show", "latest")
	equal(t, "the proposal", decided.Packages[0].Change, r.Packages[0].Change)
	equal(t, "the decision", decided.Decision.Revised[0].Change+decided.Decision.Revised[0].Checks[0].Rule, text+text)
	s.Exits(0, "apply", "latest", "--yes")
	mustContain(t, s.file("CLAUDE.md")+s.file(checks.FileName), "- "+text, "before = 'push'")
	equal(t, "what is followed up", s.ledger().Outcomes[0].Work.Checks[0].Before, "push")
	s.Exits(0, "check")
}

func TestATeammatesCheckCountsAsAppliedAndIsNotOfferedAgain(t *testing.T) {
	t.Parallel()
	s, r := careless(t)
	s.ratifyFirst(0)
	theirs := r.Packages[0].Checks[0]
	theirs.ID, theirs.Rule = "lint", "In other words."
	text, _ := checks.Add(nil, theirs)
	s.Write("shop/"+checks.FileName, string(text))
	s.gitAt(monday(1), "add", ".")
	s.gitAt(monday(1), "commit", "-qm", "Add a check")
	e := s.ledger().Outcomes[0]
	equal(t, "how it was applied", fmt.Sprint(e.AppliedBy, e.Applied), fmt.Sprint(checks.FileName, monday(1)))

	s.DB += ".another"
	s.talks(0)
	out, _ := s.Exits(0, "convene", "--no-model", "--json", untilWeek(0))
	mustContain(t, gjson.Get(out, "evidence.retrospective.signals").Raw, r.Packages[0].Domain)
	mustLack(t, gjson.Get(out, "packages.#.checks").Raw, "make lint")
}

func TestALossIsUndoneByApplying(t *testing.T) {
	t.Parallel()
	s, r := careless(t)
	s.ratifyFirst(0)
	s.Exits(0, "apply", "latest", "--yes")
	s.Exits(0, "settle", r.ID, "loss")
	equal(t, "the first package", s.Run(0, "convene", "--no-model", untilWeek(1)).Packages[0].Title, "Undo: "+r.Packages[0].Title)
	s.ratifyFirst(0)
	s.Exits(0, "apply", "latest", "--yes")
	equal(t, "the files", s.file("CLAUDE.md")+s.file(checks.FileName), instructions)
}

func TestACheckThatOnlyHindersIsOfferedForRemoval(t *testing.T) {
	t.Parallel()
	s := newSession(t, lintCheck)
	s.Exits(0, "trust", "--yes")
	s.Edited("cart.go")
	for i := range 3 {
		if i == 2 {
			equal(t, "the packages after two waivers", len(s.Run(0, "convene", "--no-model").Packages), 0)
		}
		s.Exits(0, "waive", "lint", "--yes")
		s.Runs(0, "git commit -am Mend")
		s.Noted(i + 1)
	}
	p := s.Run(0, "convene", "--no-model").Packages[0]
	mustContain(t, p.Title+p.Problem, "Remove the check lint", "waived 3 times")
	s.ratifyFirst(0)
	s.Exits(0, "apply", "latest", "--yes")
	equal(t, "the checks", s.file(checks.FileName), "")
	s.Exits(0, "apply", "latest", "--undo", "--yes")
	mustContain(t, s.file(checks.FileName), "id = 'lint'", "CI fails on lint.")
	s.Exits(0, "check")
}

func TestTheInboxEditsAppliesAndUndoes(t *testing.T) {
	t.Parallel()
	s, r := careless(t)
	agent, _ := s.serveAPI()
	reader, page, act := agent.enter(), "GET /runs/"+r.ID, "POST /act/runs/"+r.ID
	mustContain(t, reader.Page(200, page, ""), `name="text_1"`, `name="checks_1"`, "run-before")
	form := url.Values{"hash": {r.Hash}, "package": {"1"}, "accept_degraded": {"on"}, "text_1": {"Lint <b>first</b>."}, "mode_1": {"block"}, "checks_1": {"[[check]]\r\nkind = 'soon'"}}
	mustContain(t, reader.Page(400, act+"/ratify", form.Encode()), "Nothing was recorded", "Lint &lt;b&gt;first", "kind = &#39;soon&#39;")
	form.Del("checks_1")
	mustContain(t, shown(reader.Page(200, act+"/ratify", form.Encode())), "as it was edited", "Check (block)", "See the diff and apply")

	hash := func(page string) string {
		return "package=1&hash=" + regexp.MustCompile(`name="hash" value="(\w+)"`).FindStringSubmatch(page)[1]
	}
	stale := hash(reader.Page(200, page+"/apply", ""))
	s.Write("shop/"+checks.FileName, gitChecks)
	again := reader.Page(409, act+"/apply", stale)
	mustContain(t, again, "changed since the diff", "Lint &lt;b&gt;first", "Agreeing trusts them too", "frozen")
	agent.Wants(401, act+"/apply", hash(again))
	equal(t, "the instructions", s.file("CLAUDE.md"), instructions)
	for range 2 { // a second press finds it done
		mustContain(t, shown(reader.Page(200, act+"/apply", hash(again))), "Its review period ends", "Undo it")
	}
	equal(t, "the trust", checks.StoreOf(s.DB, s.Repo).Trusts([]byte(s.file(checks.FileName))), true)
	mustContain(t, shown(reader.Page(200, act+"/apply", "undo=1&"+hash(reader.Page(200, page+"/apply?undo=1", "")))), "Undone on")
	equal(t, "the files", s.file("CLAUDE.md")+s.file(checks.FileName), instructions+gitChecks)
}

func TestLookingAtAPageWritesNothing(t *testing.T) {
	t.Parallel()
	w := errorsThen(t, 10)
	w.Settings(oneWeekReview + "[daemon]\nimport_every = \"0s\"")
	rules := w.Write("shop/AGENTS.md", w.adopt().Packages[0].Change)
	if err := os.Chtimes(rules, monday(0), monday(0)); err != nil {
		t.Fatal(err)
	}
	agent, _ := w.serveAPI()
	reader := agent.enter()
	for _, page := range []string{"GET /", "GET /ledger", "GET /retrospective?until=2026-03-16"} {
		mustContain(t, shown(reader.Page(200, page, "")), "20 before, 20 at the peak, 10 after")
	}
	rows := -1
	_ = w.SQL().QueryRow("SELECT (SELECT count(*) FROM measurements) + (SELECT count(*) FROM applications)").Scan(&rows)
	equal(t, "the rows that were written", rows, 0)
}

func TestTheMainLineIsMeasuredWhateverIsCheckedOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	w.Settings(oneWeekReview)
	var script strings.Builder
	commits := 0
	week := func(branch string, week, reverts int) {
		for i := range 40 {
			commits++
			subject, files := fmt.Sprint("Add note ", commits), 1
			if i < 2*reverts {
				subject, files = fmt.Sprintf([]string{"Move part %d", `Revert "Move part %d"`}[i%2], commits-i%2), 40
			}
			fmt.Fprintf(&script, "commit refs/heads/%s\ncommitter A <a@example.com> %d +0000\ndata %d\n%s\n", branch, monday(week).Add(time.Duration(1+4*i)*time.Hour).Unix(), len(subject), subject)
			for file := range files {
				fmt.Fprintf(&script, "M 644 inline f%d-%d.txt\ndata 5\n%05d\n", files, file, commits)
			}
		}
	}
	for back := -3; back < 0; back++ {
		week("main", back, 8)
	}
	script.WriteString("reset refs/heads/topic\nfrom refs/heads/main\n\n")
	for later := range 2 {
		week("main", later, 8)
		week("topic", later, 0)
	}
	w.Shell("git init -qb main && git fast-import --quiet <" + w.Write("history", script.String()))
	equal(t, "the metric", w.adopt().Packages[0].Metric.Kind, telemetry.OversizedRevert)
	for _, branch := range []string{"topic", "main", "topic"} {
		w.Shell("git symbolic-ref HEAD refs/heads/" + branch)
		w.Exits(0, "applied", "latest", "--at=2026-03-09")
		e := w.ledger().Outcomes[0]
		equal(t, "the outcome on "+branch, fmt.Sprint(e.Result, e.Reading.After), "mixed8")
	}
	w.Shell("git update-ref refs/heads/main topic") // which takes as many commits away as it brings
	mustContain(t, w.outcome(), "win:")
}

func TestOnlyReviewsByAnotherLineageCount(t *testing.T) {
	t.Parallel()
	by := func(model, fields string) maker {
		return func(n int) []string {
			return []string{fmt.Sprintf(`"model":%q,"agent":"a","task":"T-%d",%s`, model, n, fields)}
		}
	}
	for fields, want := range map[string]string{`"kind":"commit","subject":"add"`: "mixed:", `"kind":"verdict","outcome":"pass"`: "win:"} {
		w := newWorld(t, twoModels)
		w.Settings(oneWeekReview + "[signals]\nmute = [\"no-deliberation\"]")
		w.record(new(history).weeks(-2, by("claude-opus-4-6", `"kind":"verdict","outcome":"block"`), 30, 30, 30).weeks(0, by("gpt-5", fields), 12).ends(1))
		equal(t, "the metric", w.treat().Packages[0].Metric.Kind, telemetry.SingleLineage)
		mustContain(t, w.outcome(), want)
	}
}
