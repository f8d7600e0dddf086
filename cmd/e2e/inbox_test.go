//go:build unix

package e2e

import (
	"html"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"dissonance/assembly/run"
)

// A reader uses the pages as a browser without scripts would.
type reader struct {
	caller
	client *http.Client
}

func (c caller) newReader() reader {
	jar, _ := cookiejar.New(nil) // it never fails
	return reader{c, &http.Client{Jar: jar}}
}

// link is the path of a fresh link.
func (c caller) link(args ...string) string {
	c.w.t.Helper()
	printed, _ := c.w.Exits(0, append([]string{"open", "--print"}, args...)...)
	return strings.TrimPrefix(strings.TrimSpace(printed), c.URL)
}

// enter returns a reader that has been let in.
func (c caller) enter() reader {
	r := c.newReader()
	r.Page(200, "GET "+c.link(), "")
	return r
}

// Page gets a page or posts a form, follows any redirection, and requires a status.
func (r reader) Page(status int, line, form string, headers ...string) string {
	r.w.t.Helper()
	a := r.read(r.open(r.client, line, form, append(headers, "Content-Type", "application/x-www-form-urlencoded"))) //nolint:bodyclose // read closes it
	if a.Status != status {
		r.w.t.Fatalf("%s: status %d, want %d\n%s", line, a.Status, status, a.Text)
	}
	policy := a.Header.Get("Content-Security-Policy")
	mustContain(r.w.t, policy, "default-src 'none'", "frame-ancestors 'none'")
	mustLack(r.w.t, policy, "unsafe", "*")
	return a.Text
}

// Crawl follows every link from the inbox, and returns the pages by their addresses.
func (r reader) Crawl() map[string]string {
	r.w.t.Helper()
	pages, address := map[string]string{}, regexp.MustCompile(`(?:href|src)="([^"#]+)`)
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") {
			r.w.t.Fatalf("a page refers to %s, which is outside", path)
		}
		if pages[path] != "" || strings.HasPrefix(path, "/retrospective?") { // earlier windows have no end
			continue
		}
		pages[path] = r.Page(200, "GET "+path, "")
		for _, match := range address.FindAllStringSubmatch(pages[path], -1) {
			queue = append(queue, html.UnescapeString(match[1]))
		}
	}
	return pages
}

// shown is a page's text without its markup.
func shown(page string) string {
	return html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, ""))
}

func TestALinkWorksOnce(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	r := w.Convene(0)
	agent, owner := w.serveAPI()
	first, second, link := agent.newReader(), agent.newReader(), agent.link("latest")
	for _, line := range []string{"GET /", "GET /runs/" + r.ID, "GET /runs/" + r.ID + "/events", "GET /static/base.css", "GET /nothing", "GET /enter/guess"} {
		mustContain(t, first.Page(401, line, ""), "dissonance open")
	}
	first.Page(200, "HEAD "+link, "")
	mustContain(t, first.Page(200, "GET "+link, ""), "Your decision")
	mustContain(t, second.Page(401, "GET "+link, ""), "has been used")
	second.Page(401, "GET /", "")
	first.Page(401, "GET /v1/runs", "")

	// What another port of this host is sent must not be enough to decide.
	home, _ := url.Parse(agent.URL)
	seen := first.client.Jar.Cookies(home)
	equal(t, "cookies for the whole host", len(seen), 1)
	second.client.Jar.SetCookies(home, seen)
	reject, form := "POST /act/runs/"+r.ID+"/reject", "reason=no&hash="+r.Hash
	second.Page(401, reject, form)
	second.Page(401, reject, form, "Authorization", "Bearer "+agent.token)
	first.Page(403, reject, form, "Sec-Fetch-Site", "same-site")
	equal(t, "status", w.Run(0, "show").Status, run.Pending)
	mustLack(t, agent.AwaitLog(""), agent.token, owner.token, link)

	agent.Stop()
	first.caller, _ = w.serveAPI()
	first.Page(200, "GET /", "")
	first.Stop()
	if err := os.Remove(w.DB + ".owner-token"); err != nil {
		t.Fatal(err)
	}
	first.caller, _ = w.serveAPI()
	first.Page(401, "GET /", "")
}

func TestEveryPage(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Write("shop/AGENTS.md", "- Keep commits small, and never push on a Friday.\n")
	agent, _ := w.serveAPI()
	pages := agent.enter()
	mustContain(t, shown(pages.Crawl()["/"]), "Nothing awaits your decision", "No run yet")

	w.Convene(0, "--until=2026-01-01")
	rules := w.Convene(0, "--no-model")
	w.Exits(0, "ratify", rules.ID, "--yes", "--accept-degraded", "--package=1", "--reason=worth a try, \u202eand soon")
	w.Ollama.Script(func(c chat) string {
		return strings.ReplaceAll(eventful(c), "scripted objection", `scripted objection to 73% of F1 and R1`)
	})
	r := w.Convene(0, "--force")
	all := pages.Crawl()
	path := "/runs/" + r.ID

	mustContain(t, shown(all["/"]), "1 recommendation awaits your decision", "granite3.3:2b independent", r.Packages[0].Title)
	mustContain(t, shown(all[path]), "The seat objects · granite3.3:2b", "Built-in check, not a model", "What the objection changed",
		"Before dissent: ", "After dissent: ", "Believability", "the evidence does not hold", r.Packages[0].Change)
	mustContain(t, all[path], ">73%[?]</mark>", `href="`+path+`/evidence#R1"`)
	mustContain(t, all[path+"/evidence"], "\ufffdand soon")
	mustContain(t, shown(all[path+"/evidence"]), "By day", "By agent", "Anthropic 100.0%", "never push on a Friday", "worth a try", "Not measured")
	mustContain(t, shown(all[path+"/evidence/events?of=errors"]), "18 events", "pnpm: command not found")
	mustContain(t, shown(all[path+"/evidence/events?of=F1"]), r.Evidence.Retrospective.Signals[0].Summary)
	mustContain(t, shown(all[path+"/transcript"]), "Control vote", "scripted objection")
	mustContain(t, shown(all["/runs/"+rules.ID]), "rules-only", "No model took part", "The hand-off", "worth a try")
	mustLack(t, all["/runs/"+rules.ID], "The seat objects", "/ratify", "/reject")
	mustContain(t, shown(all["/history"]), "QUIET", "RATIFIED", "declined", "rules-only")

	mustContain(t, shown(pages.Page(200, "GET /seating?until=2026-03-09", "")), "granite3.3:2b independent", "smollm2:1.7b", "Kept out of the seat Anthropic")
	mustContain(t, shown(pages.Page(200, "GET /retrospective?until=2026-03-09&window=90d", "")), "Operations, in spans of 3 days")
	mustContain(t, shown(pages.Page(200, "GET /retrospective/events?until=2026-03-09&of=blocks", "")), "15 events")
	mustContain(t, shown(pages.Page(400, "GET /retrospective?until=soon", "")), `"soon" is not a time`)
	pages.Page(404, "GET /runs/nothing", "")

	mustLack(t, all[path+"/evidence/events?of=F1"], "have changed")
	w.execSQL("DELETE FROM events")
	mustContain(t, shown(pages.Page(200, "GET "+path+"/evidence/events?of=F1", "")), "have changed since", r.Evidence.Retrospective.Signals[0].Summary)
}

func TestARefusedFormLosesNothing(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Settings("[hooks]\non_ratify = [\"false\"]")
	r := w.Convene(0, "--no-model")
	agent, _ := w.serveAPI()
	pages, ratify, hash := agent.enter(), "POST /act/runs/"+r.ID+"/ratify", "&hash="+r.Hash

	mustContain(t, pages.Page(400, ratify, "accept_degraded=on&note=my+note"+hash), "Tick at least one", ">my note</textarea>")
	mustContain(t, pages.Page(400, ratify, "package=2"+hash), "tick the box that accepts this", `value="2" checked`)
	mustContain(t, pages.Page(400, "POST /act/runs/"+r.ID+"/reject", "reason=+&package=3&note=kept"+hash),
		"A rejection needs a reason", `id="reject" open`, `value="3" checked`, ">kept</textarea>")
	mustContain(t, pages.Page(400, ratify, "package=2&accept_degraded=on&reason=or+not"), "does not name the text", ">or not</textarea>")
	pages.Page(400, ratify, "package=two&accept_degraded=on"+hash)
	pages.Page(409, ratify, "package=2&accept_degraded=on&hash=0123456789")
	equal(t, "status", w.Run(0, "show").Status, run.Pending)

	mustContain(t, shown(pages.Page(200, ratify, "package=2&accept_degraded=on"+hash)), "Ratified", "hooks.on_ratify failed")
	mustContain(t, shown(pages.Page(409, ratify, "package=1&accept_degraded=on&note=too+late"+hash)), "Nothing was recorded", "through the inbox", "had typedtoo late")
	mustContain(t, shown(pages.Page(200, "GET /act/runs/"+r.ID+"/ratify", "")), "The hand-off")
	mustContain(t, shown(pages.Page(400, "POST /act/convene", "until=soon")), `"soon" is not a time`, "Convene now")
	mustContain(t, shown(pages.Page(409, "POST /act/runs/"+r.ID+"/resume", "")), "nothing to resume", "The hand-off")
	mustContain(t, shown(agent.newReader().Page(401, ratify, "note=mine"+hash)), "send the form again")
}

func TestThePagesStartResumeAndCancel(t *testing.T) {
	t.Parallel()
	w := troubled(t, "")
	agent, _ := w.serveAPI()
	pages := agent.enter()
	pages.Page(200, "POST /act/convene", "until=2026-03-09")
	r := agent.AwaitRun("latest")
	mustContain(t, shown(pages.Page(200, "GET /", "")), "Stopped short", "SEAT UNFILLED")
	mustContain(t, shown(pages.Page(200, "GET /runs/"+r.ID, "")), "could not be filled", "Resume")

	w.Ollama.Install(twoModels)
	w.Ollama.Script(func(chat) string { return "HANG" })
	for range 2 { // a second press is no failure
		mustContain(t, pages.Page(200, "POST /act/runs/"+r.ID+"/resume", ""), "Cancel this run")
	}
	mustContain(t, shown(pages.Page(200, "GET /", "")), "Under way")
	pages.Page(200, "POST /act/runs/"+r.ID+"/cancel", "")
	equal(t, "status", agent.AwaitRun(r.ID).Status, run.Cancelled)
	pages.Page(200, "POST /act/runs/"+r.ID+"/cancel", "")
}

func TestOpenNeedsNoDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	_, errs := w.Exits(2, "open", "--print")
	mustContain(t, errs, "no daemon is running", "dissonance daemon")

	page, server := w.openInbox()
	mustContain(t, shown(page), "Nothing awaits your decision", "Run dissonance open or dissonance convene in a repository")
	mustLack(t, page, "Convene") // a mere folder does not become a project by being stood in
	server.Stop()
	w.Exits(2, "open", "latest")
}

// openInbox runs `dissonance open` with no daemon, and returns the page that its link leads to.
func (w *world) openInbox(args ...string) (string, *runningDaemon) {
	w.t.Helper()
	opened := w.Write("opened", "")
	w.Env = []string{"BROWSER=" + w.Write("browser", "#!/bin/sh\necho \"$1\" > \"$HOME/opened\"\n")}
	server := &runningDaemon{w: w, cmd: w.Command(append([]string{"open"}, args...)...), log: os.DevNull}
	if err := server.cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(server.Kill)
	link := strings.TrimSpace(w.awaitFile(opened, "\n", 1))
	return caller{runningDaemon: server}.newReader().Page(200, "GET "+link, ""), server
}
