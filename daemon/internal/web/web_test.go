package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"dissonance/assembly/run"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

func TestKnownHosts(t *testing.T) {
	for _, c := range []struct {
		listen, reached, host string
		known                 bool
	}{
		{"127.0.0.1:7433", "127.0.0.1", "127.0.0.1:7433", true},
		{"127.0.0.1:7433", "127.0.0.1", "LocalHost.:80", true},
		{"127.0.0.1:7433", "127.0.0.1", "[::1]:7433", true},
		{"127.0.0.1:7433", "127.0.0.1", "localhost.example", false},
		{"127.0.0.1:7433", "127.0.0.1", "127.0.0.1.example:7433", false},
		{"127.0.0.1:7433", "127.0.0.1", "192.0.2.7:7433", false},
		{":7433", "127.0.0.1", "", false},
		{":7433", "192.0.2.7", "192.0.2.7:7433", true},
		{":7433", "192.0.2.7", "rebound.example:7433", false},
		{"Desk.example:7433", "192.0.2.7", "desk.example:7433", true},
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP(c.reached)})
		request := httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
		request.Host = c.host
		if known := (&Server{Options: Options{Listen: c.listen}}).knowsHost(request); known != c.known {
			t.Errorf("%+v: got %v", c, known)
		}
	}
}

func TestLinksAndPassesLapse(t *testing.T) {
	board, err := blackboard.Open(t.Context(), filepath.Join(t.TempDir(), "board.db"))
	if err != nil {
		t.Fatal(err)
	}
	s, err := New(Options{Board: board})
	if err != nil {
		t.Fatal(err)
	}
	status := func(path, cookie string) int {
		request, reply := httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil), httptest.NewRecorder()
		request.AddCookie(&http.Cookie{Name: s.cookieName(toRead), Value: cookie})
		s.handler().ServeHTTP(reply, request)
		return reply.Code
	}
	before, after := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	past, future := strconv.FormatInt(before.Unix(), 10), strconv.FormatInt(after.Unix(), 10)
	s.links = map[string]unusedLink{"fresh": {"/", after}, "stale": {"/", before}}
	for _, c := range []struct {
		path, cookie string
		want         int
	}{
		{"/enter/fresh", "", http.StatusSeeOther},
		{"/enter/stale", "", http.StatusUnauthorized},
		{"/", future + "." + s.sign(toRead, future), http.StatusOK},
		{"/", past + "." + s.sign(toRead, past), http.StatusUnauthorized},
		{"/", future + "." + s.sign(toRead, past), http.StatusUnauthorized},
		{"/", future + "." + s.sign(toAct, future), http.StatusUnauthorized},
	} {
		if got := status(c.path, c.cookie); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
	if err := board.Close(); err != nil {
		t.Fatal(err)
	}
	if got := status("/healthz", ""); got != http.StatusServiceUnavailable {
		t.Errorf("health with no blackboard is %d", got)
	}
}

func TestProse(t *testing.T) {
	templates, err := parseTemplates()
	if err != nil {
		t.Fatal(err)
	}
	c := citer{"r1", &run.Evidence{Retrospective: telemetry.Retrospective{Signals: []telemetry.Signal{{ID: "F1"}}}}}
	doubt := strings.NewReplacer(` title="A model wrote this figure, and the evidence does not hold it"`, "")
	for text, want := range map[string]string{
		"see F1, F0 and R4":  `see <a class="cite" href="/runs/r1/evidence/events?of=F1">F1</a>, <a class="cite" href="/runs/r1/evidence#F0">F0</a> and R4`,
		"in 73%[?] of F9[?]": "in <mark>73%[?]</mark> of <mark>F9[?]</mark>",
		"run `git <b> 9[?]`": "run <code>git &lt;b&gt; <mark>9[?]</mark></code>",
		"by 44 files[?] now": "by <mark>44 files[?]</mark> now",
		"as run 0a1b2c3d4e":  `as <a class="cite" href="/runs/0a1b2c3d4e">run 0a1b2c3d4e</a>`,
		"a lone ` and <i>":   "a lone ` and &lt;i&gt;",
	} {
		var got strings.Builder
		if err := templates.ExecuteTemplate(&got, "prose", c.Prose(text, nil)); err != nil || doubt.Replace(got.String()) != want {
			t.Errorf("%q gave %s (%v)", text, &got, err)
		}
	}
}

func TestNamesKeepTheirCase(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "quiet": "Quiet", "no signal fired": "No signal fired", "granite3.3:2b failed": "granite3.3:2b failed", "hooks.on_ratify failed": "hooks.on_ratify failed",
	} {
		if got := capital(text); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestBarsStayOnTheScale(t *testing.T) {
	v := newRetroView(telemetry.Retrospective{Days: []telemetry.Day{
		{Date: "2026-03-02", Counts: telemetry.Counts{Commits: 8, Reverts: 2}}, {Date: "2026-03-03", Counts: telemetry.Counts{Commits: 1, Reverts: 4}}, {Date: "2026-03-04"},
	}}, "")
	var parts [][]part
	for _, b := range v.ByDay[0].Bars {
		parts = append(parts, b.Parts)
	}
	if got, want := fmt.Sprint(parts), "[[{bad 0 25} {base 25 75}] [{bad 0 50}] []]"; got != want {
		t.Errorf("the parts are %s, want %s", got, want)
	}
	if len(v.ByDay) != 1 || v.ByAgent != nil {
		t.Errorf("nothing was drawn as %v and %v", v.ByDay[1:], v.ByAgent)
	}
}

func TestStepsOfARunUnderWay(t *testing.T) {
	playbook := run.Run{Protocol: run.Assembly, Progress: run.Progress{Step: "dissent"}, Result: run.Result{Seat: run.Seat{Tier: "independent"}}}
	for want, steps := range map[string][]stepView{
		"evidence done, triad done, dissent current, recommendation ahead, ": stepsOf(playbook, nil),
		"first done, second current, ":                                       stepsOf(run.Run{Progress: run.Progress{Step: "second"}}, []run.Call{{Step: "first"}, {Step: "first"}}),
	} {
		got := ""
		for _, step := range steps {
			got += step.Name + " " + step.State + ", "
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhatAnObjectionChanged(t *testing.T) {
	adopt, drop := &run.Tally{Outcome: run.Adopt}, &run.Tally{Outcome: run.Drop}
	struck := []telemetry.Case{{Doubted: true}, {}}
	for want, p := range map[string]run.Package{
		"1 case was struck.":                                         {Cases: struck},
		"1 case was struck and the package was dropped.":             {Cases: struck, Unvoted: run.TooFewCases},
		"The check was narrowed and the outcome stayed the same.":    {Control: adopt, Vote: adopt, Before: "old", ReplayBefore: &telemetry.Replay{}},
		"The vote went from adopt to drop.":                          {Control: adopt, Vote: drop},
		"The text was amended and the vote went from drop to adopt.": {Control: drop, Vote: adopt, Before: "old"},
		"The text was amended and the outcome stayed the same.":      {Control: adopt, Vote: adopt, Before: "old"},
		"Nothing. It changed no case, no check and no outcome.":      {Control: adopt, Vote: adopt, Before: "old", Answer: &run.Answer{Response: run.Amend}},
	} {
		if got := effectOn(p); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
