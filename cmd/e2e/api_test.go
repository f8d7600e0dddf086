//go:build unix

package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func TestOpenAPIHoldsToTheRoutes(t *testing.T) {
	t.Parallel()
	agent, owner := newWorld(t, "").serveAPI()
	operations := agent.operations()
	for line, operation := range operations {
		line = strings.Replace(line, "{id}", "0123456789", 1)
		roles := operation.Get("security.#.@keys|@flatten|@ugly").Raw
		if line == "GET /healthz" {
			equal(t, "roles of "+line, roles, `[]`)
			equal(t, "health", agent.With("").Wants(200, line, "").Get("status"), "ok")
			continue
		}
		agent.With("").Wants(401, line, "")
		agent.With(agent.token[1:]+"A").Wants(401, line, "")
		if roles == `["owner"]` {
			agent.Wants(403, line, `{}`)
		} else if status := agent.Ask(line, "?").Status; status == 401 || status == 403 {
			t.Errorf("%s refuses the agents' token with %d, and its roles are %s", line, status, roles)
		}
		a := owner.Ask(line, "?")
		mustLack(t, a.Get("error"), "there is no route")
		equal(t, "whether "+line+" is served", a.Status < 500 && a.Status != 405, true)
	}
	for _, line := range []string{"POST /v1/runs/{id}/ratify", "POST /v1/runs/{id}/reject", "POST /v1/links"} {
		equal(t, "roles of "+line, operations[line].Get("security|@ugly").Raw, `[{"owner":[]}]`)
	}
	agent.With("").Wants(401, "GET /v1/nothing", "")
	mustContain(t, agent.Wants(404, "GET /v1/nothing", "").Get("error"), "/v1/openapi.json")
	equal(t, "allowed", agent.Wants(405, "DELETE /v1/events", "").Header.Get("Allow"), "POST")

	manual, err := os.ReadFile("../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `((?:GET|POST) [^`]+)`").FindAllSubmatch(manual, -1) {
		listed = append(listed, string(row[1]))
	}
	equal(t, "the routes in docs/api.md", fmt.Sprint(slices.Sorted(slices.Values(listed))), fmt.Sprint(slices.Sorted(maps.Keys(operations))))
}

func TestAPIGuards(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	agent, owner := w.serveAPI()
	slow, err := net.Dial("tcp", strings.TrimPrefix(agent.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer slow.Close()
	fmt.Fprint(slow, "GET /healthz HTTP/1.1\r\nHost: local")

	for _, line := range []string{"GET /healthz", "GET /v1/runs"} {
		mustContain(t, agent.Wants(403, line, "", "Host", "rebound.example").Get("error"), "rebound.example", "--listen")
		agent.Wants(200, line, "", "Host", "localhost:9")
	}
	const event = `{"time":"2026-03-07T09:00:00Z","kind":"note"}` + "\n"
	agent.Wants(403, "POST /v1/events", event, "Sec-Fetch-Site", "same-site")
	agent.Wants(403, "POST /v1/events", event, "Origin", "http://localhost:3000")
	agent.Wants(415, "POST /v1/events", event, "Content-Encoding", "br")
	agent.Wants(400, "POST /v1/events", event, "Content-Encoding", "gzip")
	huge := event + strings.Repeat(" ", 16<<20)
	mustContain(t, agent.Wants(413, "POST /v1/events", huge, "Expect", "100-continue").Get("error"), "16 MiB")
	agent.Wants(413, "POST /v1/events", gzipped(huge), "Content-Encoding", "gzip")
	agent.Wants(413, "POST /v1/runs", huge, "Expect", "100-continue")
	owner.Wants(413, "POST /v1/runs/latest/reject", huge[:1<<20+1], "Expect", "100-continue")
	equal(t, "events stored", w.countRows("events"), 0)

	_ = slow.SetReadDeadline(time.Now().Add(2 * time.Minute)) // only to end a test that has failed
	if _, err := io.ReadAll(slow); err != nil {
		t.Errorf("a connection that never finished its header was not closed: %v", err)
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = io.WriteString(writer, text) // a buffer never refuses
	_ = writer.Close()
	return packed.String()
}

func TestPostedEvents(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	agent, _ := w.serveAPI()
	event := func(id int) string {
		return fmt.Sprintf(`{"id":"e%d","time":"2026-03-07T09:00:00Z","kind":"operation","agent":"a","outcome":"error",`+
			`"detail":"password=hunter2hunter2"}`, id)
	}
	added := func(body string, headers ...string) string {
		a := agent.Wants(200, "POST /v1/events", body, headers...)
		return a.Get("added") + " of " + a.Get("read")
	}
	equal(t, "one", added(event(1)), "1 of 1")
	equal(t, "lines", added(event(1)+"\r\n\r\n"+event(2)), "1 of 2")
	equal(t, "an array", added("["+event(3)+","+event(4)+"]"), "2 of 2")
	equal(t, "an indented array", added("\ufeff[\n "+event(5)+"\n]\n"), "1 of 1")
	equal(t, "packed", added(gzipped(event(6)), "Content-Encoding", "gzip"), "1 of 1")

	for bad, says := range map[string]string{
		`{"time":"2026-03-07T09:00:00Z","kind":"sneeze"}`: `body:2: the kind "sneeze"`,
		`{"kind":"note"}`:                     "body:2: it has no time",
		`{"time":"03/04/2026","kind":"note"}`: "ambiguous",
		`{"time":"2026-03-07T0`:               "body:2: ",
		`42`:                                  "body:2: ",
	} {
		mustContain(t, agent.Wants(400, "POST /v1/events", event(7)+"\n"+bad).Get("error"), says, "nothing of this batch was stored")
	}
	mustContain(t, agent.Wants(400, "POST /v1/events", "[]").Get("error"), "holds no event")
	mustContain(t, agent.Wants(400, "POST /v1/events?projet=shop", event(7)).Get("error"), `no parameter "projet"`)
	agent.Wants(404, "POST /v1/events?project=nowhere", event(7))

	other := filepath.Dir(w.Write("other place/README.md", ""))
	agent.Wants(200, "POST /v1/events?project="+url.QueryEscape(other), event(8))
	equal(t, "by header", added(event(9), "Dissonance-Project", "other place"), "1 of 1")
	equal(t, "projects", agent.Wants(200, "GET /v1/projects", "").Get("#.name"), `["other place","shop"]`)
	mustContain(t, agent.Wants(200, "GET /metrics", "").Text, "dissonance_events_received_total 8",
		`dissonance_http_requests_total{code="200",route="POST /v1/events"} 7`)

	explained := agent.Wants(200, "GET /v1/retrospective/events?until=2026-03-09&of=errors&limit=2", "")
	equal(t, "events behind the errors", explained.Get("total")+" "+explained.Get("events.#"), "6 2")
	mustLack(t, explained.Text, "hunter2")
	for _, query := range []string{"until=soon", "window=0", "window=20y"} {
		agent.Wants(400, "GET /v1/retrospective?"+query, "")
	}
	served := agent.Wants(200, "GET /v1/retrospective?until=2026-03-09&window=1w", "")

	agent.Kill()
	printed, _ := w.Exits(0, "retro", troubledUntil, "--json")
	equal(t, "errors after a kill", gjson.Get(printed, "operations.errors").Int(), 6)
	equal(t, "the hash from the command line", gjson.Get(printed, "hash").String(), served.Get("hash"))
}
