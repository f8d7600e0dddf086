//go:build unix

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"dissonance/assembly/run"
)

// injected would show in the title if any page took it for markup.
const injected = "<script>document.title='owned'</script><img src=x onerror=document.title='owned'>"

type browser struct {
	t   *testing.T
	ctx context.Context
}

// newBrowser starts headless Chromium. Any complaint on its console fails the test,
// and so does a load that the content policy has to block, unless it holds one of the expected texts.
//
// It loads only the test's own pages, and so runs without its sandbox, which Ubuntu's hosted runners do not let it start.
func newBrowser(t *testing.T, home string, expected ...string) browser {
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("DISSONANCE_TEST_BROWSER") == "1" {
		t.Fatal("DISSONANCE_TEST_BROWSER is set, and there is no chromium on PATH")
	} else if err != nil {
		t.Skip("there is no chromium on PATH")
	}
	const patience = 5 * time.Minute // only to end a test that has failed
	limited, cancel := context.WithTimeout(context.Background(), patience)
	allocator, release := chromedp.NewExecAllocator(limited, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.Env("HOME="+home), chromedp.StartTimeout(patience), chromedp.WindowSize(1360, 900),
		chromedp.NoSandbox, chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	ctx, closeTab := chromedp.NewContext(allocator)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx) // lets it finish writing to its folders
		closeTab()
		release()
		cancel()
		listening.Wait()
	})
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			foreseen := slices.ContainsFunc(expected, func(part string) bool { return strings.Contains(message.Text, part) })
			if !foreseen && (message.Type == "error" || message.Type == chromedp.ConsoleException) {
				t.Errorf("the console says: %s", message.Text)
			}
		}
	})
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// await returns the page's text once it has loaded with this in it, across any navigation.
func (b browser) await(part string) (text string) {
	b.t.Helper()
	for ; !strings.Contains(text, part); time.Sleep(50 * time.Millisecond) {
		if b.ctx.Err() != nil {
			b.t.Fatalf("gave up waiting for %q in:\n%s", part, text)
		}
		// An error means that the page is being replaced.
		if now, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState == "complete" ? document.body.textContent : ""`)); err == nil {
			text = now
		}
	}
	mustLack(b.t, b.eval("document.title"), "owned")
	equal(b.t, "injected elements", b.eval(`document.querySelectorAll("main :is(script, img)").length`), "0")
	return text
}

// press moves to an element with the Tab key alone, and then types.
func (b browser) press(selector, keys string) {
	b.t.Helper()
	for tabs := 0; b.eval("document.activeElement.matches("+strconv.Quote(selector)+")") != "true"; tabs++ {
		b.do(chromedp.KeyEvent(kb.Tab))
		if tabs > 200 {
			b.t.Fatalf("the keyboard cannot reach %s", selector)
		}
	}
	b.do(chromedp.KeyEvent(keys))
}

// revertWar commits a change, and then reverts and restores it with a reason, in the troubled week.
func (w *world) revertWar(subject, reason string) {
	w.t.Helper()
	git := func(hour int, args ...string) string {
		cmd, when := exec.Command("git", append([]string{"-c", "user.name=builder", "-c", "user.email=builder@example.com"}, args...)...), fmt.Sprintf("2026-03-08T%02d:00:00Z", hour)
		cmd.Dir, cmd.Env = w.Repo, slices.Concat(w.Command().Env, []string{"GIT_AUTHOR_DATE=" + when, "GIT_COMMITTER_DATE=" + when})
		out, err := cmd.CombinedOutput()
		if err != nil {
			w.t.Fatalf("git %s: %v\n%s", args[0], err, out)
		}
		return strings.TrimSpace(string(out))
	}
	git(0, "init")
	body := ""
	for hour := range 4 {
		w.Write("shop/cart.go", fmt.Sprint(hour%2))
		git(hour, "add", ".")
		git(hour, "commit", "-m", subject, "-m", body)
		subject, body = `Revert "`+subject+`"`, reason+"\n\nThis reverts commit "+git(hour, "rev-parse", "HEAD")+"."
	}
}

func TestTheWholeDecisionInABrowser(t *testing.T) {
	t.Parallel()
	w := troubled(t, largeSeat)
	b := newBrowser(t, w.Home)
	w.revertWar("fix: "+injected, "It broke the cart.")
	release := w.holdAt("objection", func(c chat) string {
		return c.Reply("objection", strconv.Quote("This is doubtful. "+injected), "problem", strconv.Quote("It keeps happening. "+injected))
	})
	agent, _ := w.serveAPI()
	r := run.Run{ID: agent.Wants(202, "POST /v1/runs", troubledOrder).Get("id")}
	page := "/runs/" + r.ID

	b.do(chromedp.Navigate(agent.URL + agent.link()))
	b.await("Under way")
	b.press(`a[href="`+page+`"]`, kb.Enter)
	b.await("Objection, package 1")
	equal(t, "the current step", b.eval(`document.querySelector("[aria-current=step] b").textContent`), "Dissent")
	equal(t, "steps", b.eval(`document.querySelectorAll(".steps li").length`), "8")
	release()
	mustContain(t, b.await("Your decision"), "This is doubtful. "+injected, "gemma3:12b", "independent")
	equal(t, "whether the objection is beside the package",
		b.eval(`document.querySelector(".for").offsetTop == document.querySelector(".against").offsetTop`), "true")

	b.press(".grounds .cite", kb.Enter)
	b.await("The events behind F")
	b.do(chromedp.Navigate(agent.URL + page + "/evidence"))
	b.await("By agent")
	b.press(`a[href$="of=commits"]`, kb.Enter)
	mustContain(t, b.await("The events behind commits"), "fix: "+injected)

	paper := func() string { return b.eval("getComputedStyle(document.body).backgroundColor") }
	b.press("#theme", kb.Enter)
	light := paper()
	b.press("#theme", kb.Enter)
	b.do(chromedp.EmulateViewport(360, 740))
	for _, path := range []string{"/", "/history", "/seating?until=2026-03-09", "/retrospective?until=2026-03-09", page + "/transcript", page} {
		b.do(chromedp.Navigate(agent.URL + path))
		b.await("dissonance")
		equal(t, "sideways scrolling of "+path+" on a phone", b.eval("document.documentElement.scrollWidth > document.documentElement.clientWidth"), "false")
		equal(t, "whether the dark theme was kept on "+path, paper() != light, true)
		equal(t, "outside requests of "+path, b.eval(`performance.getEntriesByType("resource").filter((r) => !r.name.startsWith(origin + "/")).length`), "0")
	}

	b.press(`input[name=package][value="2"]`, " "+kb.Enter) // Enter in a field must not decide
	b.press("textarea[name=note]", "first and last")
	b.press("#ratify .primary", kb.Enter)
	b.await("The hand-off")
	r = w.Run(0, "show", r.ID)
	equal(t, "the decision", fmt.Sprint(r.Status, r.Decision.Packages, r.Decision.Declined, r.Decision.Via, ": ", r.Decision.Reason),
		"ratified[1 3] [2]inbox: first and last")
	equal(t, "the text decided on", r.Decision.Hash, r.Hash)

	next := w.Convene(0, "--force")
	b.do(chromedp.Navigate(agent.URL + agent.link(next.ID)))
	b.await("Your decision")
	b.press("#reject summary", kb.Enter)
	b.press("textarea[name=reason]", "<b>no</b>")
	b.press("#reject button", kb.Enter)
	mustContain(t, b.await("through the inbox"), "Rejected", "<b>no</b>")
	equal(t, "the reason", w.Run(0, "show", next.ID).Decision.Reason, "<b>no</b>")
}
