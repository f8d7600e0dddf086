//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

const smallestModel = "smollm2:135m"

// useSmallestModel points the world at the real Ollama, through a relay that lists only the smallest model.
// It changes nothing else, and calls beforeChat ahead of each question.
func (w *world) useSmallestModel(beforeChat func()) {
	w.t.Helper()
	w.useRealOllama(oneSignal)
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(os.Getenv("DISSONANCE_TEST_OLLAMA"), "http://")})
	relay.ModifyResponse = func(response *http.Response) error {
		if response.Request.URL.Path != "/api/tags" {
			return nil
		}
		defer response.Body.Close()
		all, err := io.ReadAll(response.Body)
		one := []byte(gjson.GetBytes(all, `{"models":models.#(name=="`+smallestModel+`")#}`).Raw)
		response.Body = io.NopCloser(bytes.NewReader(one))
		response.Header.Set("Content-Length", strconv.Itoa(len(one)))
		return err
	}
	front := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/chat" {
			beforeChat()
		}
		relay.ServeHTTP(rw, r)
	}))
	w.t.Cleanup(front.Close)
	w.Env = append(w.Env, "OLLAMA_HOST="+front.URL)
}

func TestRealLiveRunInABrowser(t *testing.T) {
	w := troubled(t, "")
	// The first question waits until the page follows the run, and the rest until it has shown the first's answer.
	var asked atomic.Int32
	following, seen := make(chan struct{}), make(chan struct{})
	w.useSmallestModel(func() {
		gate := seen
		if asked.Add(1) == 1 {
			gate = following
		}
		select {
		case <-gate:
		case <-t.Context().Done():
		}
	})
	b := newBrowser(t, w.Home)
	agent, _ := w.serveAPI()
	id := agent.Wants(202, "POST /v1/runs", troubledOrder).Get("id") // with a seed, which the page's button does not take
	b.do(chromedp.Navigate(agent.URL + agent.link(id)))
	b.await("has been asked, and has written nothing yet")
	b.eval(`window.loadedOnce = true`)
	close(following)

	live := b.await("1 call so far")
	mustContain(t, live, "RUNNING", smallestModel)
	equal(t, "whether the news came without a reload", b.eval("window.loadedOnce"), "true")
	close(seen)
	page := b.await("How this run was held") // however it ended

	r := w.transcript(id)
	equal(t, "the run", fmt.Sprint(r.Status, " ", r.Seat.Model, " ", r.Objections[0].Source), fmt.Sprint(run.Pending, " ", smallestModel, " seat"))
	mustContain(t, live, fmt.Sprintf("%s · %d token", smallestModel, r.Transcript[0].OutputTokens))
	mustContain(t, page, "The seat objects", "independent", fmt.Sprintf("The transcript of %d calls", r.Usage.Calls))
	b.eval(`document.querySelector("input[name=package]").checked = true`)
	b.press("#ratify .primary", kb.Enter)
	b.await("The hand-off")
	equal(t, "the decision", w.Run(0, "show").Decision.Via, "inbox")
}

func TestRealSeatingPage(t *testing.T) {
	w := troubled(t, "")
	w.useSmallestModel(func() { t.Error("the page asked a model a question") })
	agent, _ := w.serveAPI()
	page := shown(agent.enter().Page(200, "GET /seating?until=2026-03-09", ""))
	roster, _ := w.Exits(0, "models", troubledUntil, "--json")
	version := gjson.Get(roster, "ollama.version").String()
	equal(t, "whether the server has a version", strings.Count(version, ".") >= 2, true)
	mustContain(t, page, "The seat "+smallestModel+" independent", "Hugging Face", "Kept out of the seat Anthropic", "The playbook",
		"Is seated as the largest viable model of another lineage", "0.1B parameters", "tokens a second (estimated)", version+" at http://127.0.0.1")
	mustLack(t, page, "Not viable", "needs 0 B")
}
