//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

// troubledOrder starts the assembly of the troubled week.
const troubledOrder = `{"until": "2026-03-09", "seed": 1}`

// A caller uses a daemon's API with one token, and holds every reply to the OpenAPI document.
type caller struct {
	*runningDaemon
	token    string
	document gjson.Result
}

type answer struct {
	Status int
	Header http.Header
	Text   string
}

func (a answer) Get(path string) string { return gjson.Get(a.Text, path).String() }

// serveAPI starts a daemon with nothing due, and returns a caller for each of its tokens.
func (w *world) serveAPI() (agent, owner caller) {
	w.t.Helper()
	agent.runningDaemon = w.startDaemon("--schedule=" + yearly())
	printed, _ := w.Exits(0, "token")
	agent.token = strings.TrimSpace(printed)
	agent.document = gjson.Parse(agent.Wants(200, "GET /v1/openapi.json", "").Text)
	secret, err := os.ReadFile(w.DB + ".owner-token")
	if err != nil {
		w.t.Fatal(err)
	}
	return agent, agent.With(strings.TrimSpace(string(secret)))
}

func (c caller) With(token string) caller { return caller{c.runningDaemon, token, c.document} }

// Open sends a request such as "GET /v1/runs", with headers in pairs of name and value.
func (c caller) Open(line, body string, headers ...string) *http.Response {
	c.w.t.Helper()
	return c.open(http.DefaultClient, line, body, append([]string{"Authorization", "Bearer " + c.token}, headers...))
}

func (c caller) open(client *http.Client, line, body string, headers []string) *http.Response {
	c.w.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(c.w.t.Context(), method, c.URL+path, strings.NewReader(body))
	if err != nil {
		c.w.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	response, err := client.Do(request)
	if err != nil {
		c.w.t.Fatal(err)
	}
	return response
}

func (c caller) read(response *http.Response) answer {
	c.w.t.Helper()
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		c.w.t.Fatal(err)
	}
	return answer{response.StatusCode, response.Header, string(text)}
}

// Ask is Open for a whole reply.
func (c caller) Ask(line, body string, headers ...string) answer {
	c.w.t.Helper()
	response := c.Open(line, body, headers...) //nolint:bodyclose // read closes it
	a := c.read(response)
	if err := c.conforms(response.Request, a); err != nil {
		c.w.t.Errorf("%s departs from the OpenAPI document: %v\n%s", line, err, a.Text)
	}
	return a
}

// Wants is Ask, and requires a status.
func (c caller) Wants(status int, line, body string, headers ...string) answer {
	c.w.t.Helper()
	a := c.Ask(line, body, headers...)
	if a.Status != status {
		c.w.t.Fatalf("%s: status %d, want %d\n%s", line, a.Status, status, a.Text)
	}
	return a
}

// AwaitRun returns a run once no process is at work on it.
func (c caller) AwaitRun(id string) run.Run {
	c.w.t.Helper()
	mustContain(c.w.t, c.Wants(200, "GET /v1/runs/"+id+"/events", "").Text, "event: end")
	return decodeJSON[run.Run](c.w.t, c.Wants(200, "GET /v1/runs/"+id, "").Text)
}

// operations returns those of the document, by lines such as "GET /v1/runs/{id}".
func (c caller) operations() map[string]gjson.Result {
	operations := map[string]gjson.Result{}
	for path, methods := range c.document.Get("paths").Map() {
		for method, operation := range methods.Map() {
			operations[strings.ToUpper(method)+" "+path] = operation
		}
	}
	return operations
}

func (c caller) conforms(request *http.Request, a answer) error {
	operations, routes := c.operations(), http.NewServeMux()
	for line := range operations {
		routes.Handle(line, http.NotFoundHandler())
	}
	_, line := routes.Handler(request)
	if line == "" {
		if a.Status < 400 && len(operations) > 0 {
			return fmt.Errorf("it has no such route")
		}
		return nil
	}
	status := "default"
	if a.Status < 400 {
		status = strconv.Itoa(a.Status)
	}
	media, _, _ := strings.Cut(a.Header.Get("Content-Type"), ";")
	content := operations[line].Get("responses." + status + ".content." + gjson.Escape(media))
	if !content.Exists() {
		return fmt.Errorf("it has no reply %s of type %s", status, media)
	}
	if !content.Get("schema").Exists() {
		return nil
	}
	text := `{"$defs":` + c.document.Get("components.schemas").Raw + `,"allOf":[` + content.Get("schema").Raw + `]}`
	schema := decodeJSON[jsonschema.Schema](c.w.t, strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/"))
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal([]byte(a.Text), &value); err != nil {
		return err
	}
	return resolved.Validate(value)
}
