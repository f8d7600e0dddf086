//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"dissonance/assembly/run"
)

func TestOpenOffersTheProjectThatOneStandsIn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	shop, chosen := w.Repo, func(root string) string { return `<option value="` + root + `" selected>` }
	w.gitAt(time.Now(), "init", "--quiet")
	page, server := w.openInbox()
	mustContain(t, page, "Convene one now", "<button>Convene now", chosen(shop))
	server.Stop()

	w.Convene(0, "--force")
	w.Write("till & co/deep/README.md", "A till.\n")
	w.Repo = filepath.Join(w.Home, "till & co")
	w.gitAt(time.Now(), "init", "--quiet")
	till := chosen(strings.ReplaceAll(w.Repo, "&", "&amp;"))
	w.Repo = filepath.Join(w.Repo, "deep")
	page, server = w.openInbox()
	mustContain(t, page, till, "1 recommendation awaits")
	server.Stop()

	here := w.Repo
	w.Repo = shop
	daemon, _ := w.serveAPI()
	w.Repo = here
	mustContain(t, daemon.newReader().Page(200, "GET "+daemon.link(), ""), till)
	mustContain(t, daemon.newReader().Page(200, "GET "+daemon.link("--project="+shop), ""), chosen(shop))
}

func TestASecondPressQueuesNoSecondRun(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Ollama.Script(func(chat) string { return "HANG" })
	agent, _ := w.serveAPI()
	pages := agent.enter()
	for i, form := range []string{"until=2026-03-09", "until=2026-03-10", "until=2026-03-09&window=14d", "force=yes"} {
		pages.Page(200, "POST /act/convene", form)
		pages.Page(200, "POST /act/convene", form)
		equal(t, "runs after "+form, agent.Wants(200, "GET /v1/runs", "").Get("#"), fmt.Sprint(i+1))
	}
}

func TestAPackageDecidedOnElsewhereIsNotTicked(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	first, second, third := w.Convene(0), w.Convene(0), w.Convene(0)
	agent, owner := w.serveAPI()
	pages, page, ratify := agent.enter(), "GET /runs/"+second.ID, "POST /act/runs/"+second.ID+"/ratify"
	mustContain(t, pages.Page(200, page, ""), `value="1" checked`)
	w.Exits(0, "reject", first.ID, "--yes", "--reason=not for us")

	fresh := pages.Page(200, page, "")
	mustContain(t, shown(fresh), "Package 1 has been rejected already, in run "+first.ID+": not for us", "rejected in another run")
	mustLack(t, fresh, " checked")
	mustContain(t, pages.Page(409, ratify, "package=1&hash="+second.Hash), "Package 1 has been rejected meanwhile", `name="warned" value="1"`, `value="1" checked`)
	mustContain(t, pages.Page(200, ratify, "package=1&warned=1&hash="+second.Hash), "The hand-off")

	warning := "Package 2 has been rejected already, in run " + first.ID + "."
	equal(t, "the API's warning", agent.Wants(200, "GET /v1/runs/"+third.ID, "").Get("warnings.1"), warning)
	equal(t, "its warning on deciding", owner.Wants(200, "POST /v1/runs/"+third.ID+"/ratify", "").Get("warnings.1"), warning)
}

func TestASecondPressOfRatifyIsNoFailure(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	const slow = "#!/bin/sh\necho began >> \"$HOME/hooked\"\nwhile [ -e \"$0\" ] && [ ! -e \"$HOME/go\" ]; do sleep 0.1; done\n"
	w.Settings(fmt.Sprintf("[hooks]\non_ratify = [%q]", w.Write("hook", slow)))
	r := w.Convene(0)
	agent, _ := w.serveAPI()
	pages, path, form := agent.enter(), "/act/runs/"+r.ID+"/ratify", "package=1&note=do+it&hash="+r.Hash
	first := make(chan error, 1)
	go func() {
		response, err := pages.client.Post(agent.URL+path, "application/x-www-form-urlencoded", strings.NewReader(form))
		if err == nil {
			err = response.Body.Close()
		}
		first <- err
	}()
	w.awaitFile(filepath.Join(w.Home, "hooked"), "began", 1)
	page := shown(pages.Page(200, "POST "+path, form))
	mustContain(t, page, "Ratified", "is still at work on the hand-off")
	mustLack(t, page, "Nothing was recorded", "has not been seen to finish")
	pages.Page(409, "POST "+path, strings.Replace(form, "do+it", "do+not", 1))

	w.Write("go", "")
	equal(t, "the first press", <-first, nil)
	mustLack(t, pages.Page(200, "POST "+path, form), "on_ratify")
	equal(t, "what the hook wrote", w.awaitFile(filepath.Join(w.Home, "hooked"), "began", 1), "began\n")
}

func TestTheInboxOffersEachTiedPosition(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	r := w.tiedCouncil()
	agent, _ := w.serveAPI()
	pages := agent.enter()
	equal(t, "positions to choose from", strings.Count(pages.Page(200, "GET /runs/"+r.ID, ""), `type="radio" name="package"`), 3)
	pages.Page(200, "POST /act/runs/"+r.ID+"/ratify", "package=3&accept_degraded=on&hash="+r.Hash)
	equal(t, "the position ratified", w.Run(0, "show", r.ID).Ratified()[0].Title, r.Packages[2].Title)
}

func TestAStoppedRunStaysUntilItsOwnQuestionIsAnswered(t *testing.T) {
	t.Parallel()
	w := troubled(t, "")
	agent, _ := w.serveAPI()
	pages := agent.enter()
	stopped := func() string {
		_, rest, _ := strings.Cut(pages.Page(200, "GET /", ""), "Stopped short")
		list, _, _ := strings.Cut(rest, "Lately")
		return list
	}
	council := w.Run(3, "council", "Should we split it?", "--seats=3")
	week := agent.AwaitRun(agent.Wants(202, "POST /v1/runs", troubledOrder).Get("id"))
	w.Ollama.Install(twoModels)
	w.Run(0, "council", "Should we hire?", "--seats=3")
	w.Convene(0, "--until=2026-01-01")
	mustContain(t, stopped(), council.ID, week.ID)

	w.Run(0, "council", "Should we split it?", "--seats=3")
	w.Convene(0)
	equal(t, "what stopped short", stopped(), "")
}

func TestMishapsInABrowser(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	b := newBrowser(t, w.Home, "Failed to load resource")
	r := w.Convene(0)
	agent, _ := w.serveAPI()

	b.do(chromedp.Navigate(agent.URL + agent.link(r.ID)))
	b.await("Your decision")
	b.press(`input[name=package][value="2"]`, " ")
	b.press("textarea[name=note]", "half a thought")
	b.press("#reject summary", kb.Enter)
	b.press("#reject button", kb.Enter)
	b.await("A rejection needs a reason")
	b.do(chromedp.Navigate(b.eval("location.href")))
	b.await("A rejection needs a reason")
	equal(t, "the address, the ticks and the note", b.eval(`[location.pathname, ...new FormData(ratify).getAll("package"), ratify.note.value]`),
		"/runs/"+r.ID+",1,3,half a thought")

	w.Ollama.Script(func(chat) string { return "HANG" })
	live := agent.Wants(202, "POST /v1/runs", troubledOrder).Get("id")
	<-w.Ollama.Hanging
	b.do(chromedp.Navigate(agent.URL + "/runs/" + live))
	b.await("RUNNING")
	equal(t, "whether the notice is hidden", b.eval("contact.hidden"), "true")
	agent.Stop()
	mustLack(t, b.await("NO CONTACT"), "RUNNING")
	equal(t, "whether the notice is hidden", b.eval("contact.hidden"), "false")

	w.Ollama.Install("")
	w.Settings("[schedule]\nwait = \"0s\"")
	w.startDaemon("--schedule="+yearly(), "--listen="+strings.TrimPrefix(agent.URL, "http://")).AwaitLog("msg=ended")
	w.await(func() string { return "the page to find the server again" }, func() bool { return !strings.Contains(b.await("Convened"), "NO CONTACT") })
	b.do(chromedp.Navigate(agent.URL + "/runs/" + live)) // it may have come back before the daemon had resumed the run
	b.await("This run stopped short")
	b.press(".cancel summary", kb.Enter)
	equal(t, "whether one press leaves it resumable", w.Run(0, "show", live).Status.Resumable(), true)
	b.press(".cancel button", kb.Enter)
	b.await("CANCELLED")
	equal(t, "status", w.Run(0, "show", live).Status, run.Cancelled)
}
