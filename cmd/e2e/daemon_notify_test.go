//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

const sendToNews = `command = ["sh", "-c", "cat >> $HOME/news"]` + "\n"

// shellish would make a file if any shell read it.
const shellish = "$(touch pwned) `touch pwned` <b>"

func TestPendingAndFailedRunsAreAnnounced(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	posted := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		body, _ := io.ReadAll(r.Body)
		posted <- string(body)
	}))
	defer hook.Close()
	w, d := scheduled(t, fmt.Sprintf("%s%swebhook = %q", noDesktop, sendToNews, hook.URL))

	d.Slot(hoursAgo(3))
	pending, first := d.AwaitEndings(1)[0], <-posted
	equal(t, "status", gjson.Get(first, "status").String(), "pending")
	equal(t, "run", gjson.Get(first, "run.id").String(), pending.ID)

	d.Slot(hoursAgo(2))
	equal(t, "runs", statusesOf(d.AwaitEndings(2)), "pending quiet")
	w.Ollama.Script(func(chat) string { return "HTTP 400" })
	if err := d.Post("/v1/runs", "{}"); err != nil {
		t.Fatal(err)
	}
	failed, second := d.AwaitEndings(3)[2], <-posted
	equal(t, "the run can be resumed", failed.Status.Resumable(), true)
	equal(t, "status", gjson.Get(second, "status").String(), string(failed.Status))
	equal(t, "reason", gjson.Get(second, "reason").String(), failed.Reason)
	equal(t, "the command's input", w.awaitFile(filepath.Join(w.Home, "news"), "\n", 2), first+second)
}

func TestDesktopShowsNoMarkup(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a desktop that a script can stand in for")
	}
	t.Parallel()
	w := newWorld(t, twoModels)
	w.Repo = filepath.Dir(w.Write("<b>$(x)/README.md", ""))
	d := w.troubledWeek("claude-opus-4-6").thisWeek().startDaemon("--schedule", yearly())
	d.Slot(hoursAgo(1))
	id := d.AwaitEndings(1)[0].ID
	equal(t, "the notification", w.awaitFile(filepath.Join(w.Home, "desktop"), "\n", 1),
		"Project _b___x_: a recommendation awaits your decision. Read it with: dissonance show "+id+"\n")
}

func TestFailedNotificationIsAProblem(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	hook := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer hook.Close()
	w, d := scheduled(t, fmt.Sprintf("%swebhook = '%s/T0/sesame'\ncommand = ['sh', '-c', 'echo no mailer >&2; exit 7']", noDesktop, hook.URL))
	d.Slot(hoursAgo(1))
	problem := w.awaitProblem("notify")
	mustContain(t, problem, "notify.webhook", "307", "notify.command", "exit status 7: no mailer")
	mustLack(t, problem+d.AwaitLog("notify"), "sesame")
	equal(t, "runs", statusesOf(w.allRuns()), "pending")
}

func TestNewsSurvivesAKill(t *testing.T) {
	t.Parallel()
	w, d := scheduled(t, noDesktop+`command = ["sh", "-c", "kill -9 $PPID"]`)
	d.Slot(hoursAgo(1))
	_ = d.cmd.Wait() // its own command killed it
	w.Settings(noDesktop + sendToNews)
	w.startDaemon("--schedule", yearly())
	mustContain(t, w.awaitFile(filepath.Join(w.Home, "news"), "\n", 1), `{"status":"pending"`)
}

func TestOnRatifyGetsTheHandoff(t *testing.T) {
	t.Parallel()
	for _, via := range []string{"command line", "API"} {
		t.Run(via, func(t *testing.T) {
			t.Parallel()
			w, d := scheduled(t, "[hooks]\non_ratify = ['sh', '-c', 'echo $# > arguments; cat > handoff']")
			id := w.Run(0, "convene").ID
			if via != "API" {
				w.Exits(0, "ratify", id, "--yes", "--package=1", "--reason", shellish)
			} else if err := d.Post("/v1/runs/"+id+"/ratify", fmt.Sprintf(`{"packages": [1], "reason": %q}`, shellish)); err != nil {
				t.Fatal(err)
			}
			got, _ := os.ReadFile(filepath.Join(w.Repo, "handoff"))
			want, _ := w.Exits(0, "show", id, "--handoff", "--json")
			equal(t, "the hand-off", string(got), gjson.Get(want, "handoff").String())
			mustContain(t, string(got), "touch pwned")
			arguments, _ := os.ReadFile(filepath.Join(w.Repo, "arguments"))
			equal(t, "arguments", string(arguments), "0\n")
			if _, err := os.Stat(filepath.Join(w.Repo, "pwned")); err == nil {
				t.Error("a shell read the reason")
			}
			equal(t, "problems", len(w.status().Problems), 0)
		})
	}
}

func TestOnRatifyCannotUndoOrHideADecision(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		`'sh', '-c', 'echo tracker is down >&2; exit 3'`: "exit status 3: tracker is down",
		`'no-such-program'`: "not found",
	} {
		w := troubled(t, twoModels)
		w.Settings("[hooks]\non_ratify = [" + command + "]")
		w.Exits(0, "reject", w.Convene(0, "--window=6d").ID, "--yes", "--reason=later")
		equal(t, "problems after a rejection", len(w.status().Problems), 0)

		out, errs := w.Exits(0, "ratify", w.Convene(0, "--force").ID, "--yes", "--package=1")
		mustContain(t, out, "Hand-off")
		mustContain(t, errs, "is ratified, but hooks.on_ratify failed", want)
		mustContain(t, w.awaitProblem("on_ratify"), want)
		equal(t, "status", w.Run(0, "show").Status, run.Ratified)
	}
}
