//go:build unix

package e2e

import (
	"fmt"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// awkwardUntil ends a week that crosses New Year.
const awkwardUntil = "2026-01-03T12:00:00.250Z"

// awkwardWeek records names that are also those of figures, sources and models, and every sort of figure.
func (w *world) awkwardWeek() *world {
	w.t.Helper()
	var lines strings.Builder
	at := time.Date(2025, 12, 24, 9, 0, 0, 0, time.UTC)
	add := func(times int, fields string) {
		for range times {
			at = at.Add(7 * time.Minute)
			fmt.Fprintf(&lines, `{"time":%q,%s}`+"\n", at.Format(time.RFC3339), fields)
		}
	}
	add(3, `"kind":"operation","agent":"native","outcome":"error","detail":"no such file"`)
	add(2, `"kind":"verdict","task":"old","outcome":"block"`)
	add(1, `"kind":"commit","id":"c0","agent":"Builder","subject":"Add a cart"`)
	at = time.Date(2025, 12, 30, 23, 0, 0, 0, time.UTC)
	add(230, `"kind":"operation","agent":"native","model":"claude-opus-4-6","task":"cart","outcome":"ok"`)
	add(5, `"kind":"turn","agent":"native","model":"claude-opus-4-6","input_tokens":1500,"output_tokens":20`)
	add(4, `"kind":"operation","agent":"unknown","model":"gpt-5","outcome":"error","detail":"pnpm: command not found"`)
	add(3, `"kind":"operation","agent":"errors","outcome":"rejected"`)
	add(2, `"kind":"operation","agent":"builder"`)
	add(6, `"kind":"operation","agent":"Builder","task":"till"`)
	add(2, `"kind":"operation","agent":"a, b=c & #d"`)
	add(1, `"kind":"operation","agent":"alias"`)
	add(1, `"kind":"operation"`)
	add(2, `"kind":"commit","model":"gpt-5","subject":"Add a till"`)
	add(1, `"kind":"commit","agent":"unknown","model":"gpt-5 + claude-opus-4-6","subject":"Add tax"`)
	add(1, `"kind":"commit","agent":"alias","subject":"Add a receipt"`)
	add(1, `"kind":"commit","subject":"Mend a typo"`)
	add(1, `"kind":"revert","id":"r1","ref":"c0","agent":"builder","subject":"Revert the cart"`)
	add(1, `"kind":"revert","ref":"r1","subject":"Reapply the cart"`)
	add(1, `"kind":"deliberation","agent":"builder"`)
	add(2, `"kind":"verdict","agent":"critic","task":"till","outcome":"unknown"`)
	for task, verdicts := range []string{"block block block", "block pass block", "block pass", "block block"} {
		for verdict := range strings.FieldsSeq(verdicts) {
			add(1, fmt.Sprintf(`"kind":"verdict","agent":"critic","task":"T-%d","outcome":%q`, task, verdict))
		}
	}
	add(1, `"kind":"verdict","agent":"critic","task":"old","outcome":"pass"`)
	add(1, `"kind":"no such kind"`)
	w.Settings("[retrospective.aliases]\njoined = [\"alias\"]")
	w.Exits(0, "import", w.Write("week.jsonl", lines.String()))
	return w
}

var (
	figureLink  = regexp.MustCompile(`<a class="figure" href="([^"]+)">([\d,]+)</a>`)
	earlierLink = regexp.MustCompile(`rel="prev" href="([^"]+)"`)
	listedEvent = regexp.MustCompile(`(?s)<li id="[^"]*">.*?</li>`)
	tokensUsed  = regexp.MustCompile(`([\d,]+) tokens in, ([\d,]+) out`)
	listedTasks = regexp.MustCompile(`(?s)<details class="tasks".*?</details>`)
)

func ungrouped(text string) int {
	n, _ := strconv.Atoi(strings.ReplaceAll(text, ",", "")) // the patterns match digits only
	return n
}

// listed counts what the pages behind a link list, from their rows and not from what they say of themselves.
func (r reader) listed(link string) (n int) {
	r.w.t.Helper()
	for next := link; next != ""; {
		page := r.Page(200, "GET "+next, "")
		mustLack(r.w.t, page, "have changed")
		if tasks := listedTasks.FindString(page); tasks != "" {
			return strings.Count(tasks, "<span")
		}
		for _, event := range listedEvent.FindAllString(page, -1) {
			switch used := tokensUsed.FindStringSubmatch(event); {
			case strings.Contains(link, "of=input_tokens"):
				n += ungrouped(used[1])
			case strings.Contains(link, "of=output_tokens"):
				n += ungrouped(used[2])
			default:
				n++
			}
		}
		next = ""
		if earlierLink.MatchString(page) {
			next = html.UnescapeString(earlierLink.FindStringSubmatch(page)[1])
		}
	}
	return n
}

// OpensWhatItCounts follows every number of a retrospective's page, and returns them by the names of their figures.
func (r reader) OpensWhatItCounts(path string) map[string]int {
	r.w.t.Helper()
	page, figures := r.Page(200, "GET "+path, ""), map[string]int{}
	for _, match := range figureLink.FindAllStringSubmatch(page, -1) {
		link := html.UnescapeString(match[1])
		address, err := url.Parse(link)
		if err != nil {
			r.w.t.Fatal(err)
		}
		figures[address.Query().Get("of")] = ungrouped(match[2])
		equal(r.w.t, "what is listed at "+link, r.listed(link), ungrouped(match[2]))
	}
	if len(figures) == 0 {
		r.w.t.Errorf("%s has no figure:\n%s", path, shown(page))
	}
	// No count may escape by being no link.
	for _, place := range regexp.MustCompile(`<b>[^<]*</b>|<span class="(?:value|fine)">[^<]*|<td[^<]*|<dd>[^<]*`).FindAllString(page, -1) {
		if regexp.MustCompile(`^[1-9][\d,]*( |$)`).MatchString(shown(place)) {
			r.w.t.Errorf("%s has a number that opens nothing: %s", path, place)
		}
	}
	for _, match := range regexp.MustCompile(`<a class="cite" href="([^"]+)">F`).FindAllStringSubmatch(page, -1) {
		mustLack(r.w.t, r.Page(200, "GET "+html.UnescapeString(match[1]), ""), "have changed")
	}
	return figures
}

func TestEveryNumberOpensWhatItCounts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "").awkwardWeek()
	agent, _ := w.serveAPI()
	pages, week := agent.enter(), "/retrospective?until="+awkwardUntil
	figures := pages.OpensWhatItCounts(week)
	for of, want := range map[string]int{
		"operations,agent=native": 230, "coverage,source=native": 275, "errors,agent=unknown": 4, "verdicts.unknown": 2, "rejections,agent=errors": 3,
		"operations,agent=builder": 2, "operations,agent=Builder": 6, "operations,agent=a, b=c & #d": 2, "operations,agent=joined": 1,
		"commits,agent=gpt-5": 2, "events,model=gpt-5": 7, "commits,agent=joined": 1, "reverted,agent=Builder": 1, "restores": 1,
		"input_tokens,model=claude-opus-4-6": 7500, "events,lineage=openai": 7, "tasks": 7, "repeated": 5, "repeated.stuck": 1,
		"previous.errors": 3, "previous.blocks": 2, "operations,day=2025-12-30": 8, "skipped,source=native": 1,
	} {
		equal(t, of, figures[of], want)
	}
	equal(t, "a span of days", pages.OpensWhatItCounts(week + "&window=2+months")["operations,day=2025-12-30..2025-12-31"], 214)
	mustContain(t, shown(pages.Page(200, "GET "+week, "")), "27 Dec 2025 to 3 Jan 2026")

	// The API and the command line take the same names, and page alike.
	older := agent.Wants(200, "GET /v1/retrospective/events?until="+awkwardUntil+"&of=operations,agent%3Dnative&skip=200", "")
	equal(t, "the second page", older.Get("total")+" "+older.Get("events.#")+" "+older.Get("events.0.time"), "230 30 2025-12-30T23:07:00Z")
	for of, want := range map[string]string{
		"operations,agent=native": "230 events, 30 shown from before the latest 200", "tasks": "7 tasks, in",
		"unknown": "also the name of the agent (`events,agent=unknown`)", "native": "also the name of the source", "gpt-5": "gpt-5: 7 events",
	} {
		out, _ := w.Exits(0, "retro", "--until="+awkwardUntil, "--explain="+of, "--skip=200")
		mustContain(t, out, want)
	}
	for of, want := range map[string]string{"errors,colour=red": "only by agent, model", "errors,day=monday": "is not a day", "restores,agent=x": "cannot be narrowed"} {
		_, errs := w.Exits(2, "retro", "--until="+awkwardUntil, "--explain="+of)
		mustContain(t, errs, want)
	}
}

func TestEveryNumberOfTheSamplesOpensWhatItCounts(t *testing.T) {
	t.Parallel()
	samples, _ := filepath.Abs("../../../shared/samples")
	if _, err := os.Stat(samples); err != nil {
		t.Skip("the outside samples are absent")
	}
	w := newWorld(t, "")
	for _, folder := range []string{"claude-code/projects", "codex", "paper/blackboard.jsonl"} {
		w.Exits(0, "import", filepath.Join(samples, folder))
	}
	agent, _ := w.serveAPI()
	figures := agent.enter().OpensWhatItCounts("/retrospective?until=2027-01-01&window=10y")
	if figures["coverage,source=claude-code"] <= figures["operations,agent=claude-code"] || figures["operations,agent=claude-code"] == 0 {
		t.Errorf("the agent and the source are not told apart in %v", figures)
	}
}

func TestFrozenFiguresSayWhenTheyHaveChanged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "").awkwardWeek()
	evidence := "/runs/" + w.Run(0, "convene", "--no-model", "--until="+awkwardUntil).ID + "/evidence"
	agent, _ := w.serveAPI()
	pages := agent.enter()
	frozen := pages.OpensWhatItCounts(evidence)
	open := func(of string) string {
		return shown(pages.Page(200, "GET "+evidence+"/events?of="+url.QueryEscape(of), ""))
	}

	w.Exits(0, "record", "--kind=operation", "--agent=unknown", "--outcome=error", "--time=2026-01-02")
	mustContain(t, open("errors,agent=unknown"), "The assembly saw 4, and the blackboard now gives 5.")
	mustContain(t, open("commits"), "may not be the very events")

	w.execSQL("DELETE FROM events")
	for of, n := range frozen {
		mustContain(t, strings.ReplaceAll(open(of), ",", ""), fmt.Sprintf("The assembly saw %d and the blackboard now gives 0.", n))
	}
}

func TestThePagesKeepTheProjectAndWhatWasTyped(t *testing.T) {
	t.Parallel()
	w := troubled(t, "")
	r := w.Convene(0, "--no-model")
	w.Exits(0, "ratify", r.ID, "--yes", "--accept-degraded", "--package=1")
	other := filepath.Dir(w.Write("other/README.md", "Another.\n"))
	w.Exits(0, "record", "--project="+other, "--kind=note")
	agent, _ := w.serveAPI()
	pages, there := agent.enter(), "?project="+url.QueryEscape(other)

	for _, path := range []string{"/", "/retrospective", "/rules", "/ledger", "/seating", "/history"} {
		mustContain(t, pages.Page(200, "GET "+path+there, ""), `href="/`+there+`"`, `href="/rules`+there+`"`, `href="/history`+there+`"`)
	}
	mustContain(t, pages.Page(200, "GET /runs/"+r.ID, ""), `href="/retrospective?project=`+url.QueryEscape(w.Repo)+`"`)
	mustContain(t, html.UnescapeString(pages.Page(200, "GET /retrospective"+there+"&until=yesterday&window=1+week", "")), "/rules"+there+"&until=yesterday&window=1+week")
	mustContain(t, pages.Page(400, "GET /rules?until=now&window=3M", ""), `value="3M"`, "could be minutes or months")
	mustContain(t, pages.Page(400, "GET /ledger?until=soon", ""), `value="soon"`, "is not a time")
	_, errs := w.Exits(2, "prune", "--older-than=6m")
	mustContain(t, errs, "write 6mo")

	history := pages.Page(200, "GET /history", "")
	mustContain(t, history, `<a href="/runs/`+r.ID+`"><code>`+r.ID, ">waiting</span>", "Not applied yet")
	mustContain(t, shown(pages.Page(200, "GET /ledger?until=now&project=shop", "")), "run "+r.ID, "Proposed 9 Mar 2026")
	mustContain(t, pages.Page(200, "GET /ledger"+there, ""), "Nothing has been ratified yet")
	equal(t, "another project's outcomes", agent.Wants(200, "GET /v1/ledger"+there, "").Get("outcomes"), "[]")

	w.Ollama.Close()
	seating := shown(pages.Page(200, "GET /seating", ""))
	mustContain(t, seating, "ollama serve", "cannot be seen until Ollama answers")
	mustLack(t, seating, "ollama pull")
}
