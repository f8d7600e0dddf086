package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"dissonance/assembly/run"
)

// As much of OpenAPI 3.1 as the routes need.
type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       info                            `json:"info"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components components                      `json:"components"`
	}
	info struct {
		Title   string `json:"title"`
		Version string `json:"version"`
	}
	components struct {
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
		SecuritySchemes map[string]securityScheme     `json:"securitySchemes"`
	}
	securityScheme struct {
		Type        string `json:"type"`
		Scheme      string `json:"scheme"`
		Description string `json:"description"`
	}
	operation struct {
		ID          string                `json:"operationId"`
		Summary     string                `json:"summary"`
		Security    []map[string][]string `json:"security"`
		Parameters  []parameter           `json:"parameters,omitempty"`
		RequestBody *payload              `json:"requestBody,omitempty"`
		Responses   map[string]payload    `json:"responses"`
	}
	parameter struct {
		Name        string             `json:"name"`
		In          string             `json:"in"`
		Description string             `json:"description"`
		Required    bool               `json:"required,omitempty"`
		Schema      *jsonschema.Schema `json:"schema"`
	}
	payload struct {
		Description string             `json:"description,omitempty"`
		Content     map[string]content `json:"content"`
	}
	content struct {
		Schema *jsonschema.Schema `json:"schema,omitempty"`
	}
)

// A postedEvent describes what a client sends. Package ingest reads it, and takes other spellings too.
type postedEvent struct {
	Time         string   `json:"time" jsonschema:"RFC 3339, another unambiguous spelling, or Unix time."`
	Kind         string   `json:"kind" jsonschema:"One of operation, verdict, commit, revert, deliberation, turn and note."`
	ID           string   `json:"id,omitempty" jsonschema:"The default is a hash of the content. A known event is never doubled."`
	Agent        string   `json:"agent,omitempty"`
	Model        string   `json:"model,omitempty"`
	Task         string   `json:"task,omitempty"`
	Subject      string   `json:"subject,omitempty" jsonschema:"The tool, file or key."`
	Outcome      string   `json:"outcome,omitempty" jsonschema:"Of an operation: ok, error or rejected. Of a verdict: block, pass or unknown."`
	Detail       string   `json:"detail,omitempty"`
	Commit       string   `json:"commit,omitempty"`
	Files        []string `json:"files,omitempty"`
	InputTokens  int      `json:"input_tokens,omitempty"`
	OutputTokens int      `json:"output_tokens,omitempty"`
	Ref          string   `json:"ref,omitempty" jsonschema:"The event that it undoes or reviews."`
}

func (s *Server) getOpenAPI(w http.ResponseWriter, _ *http.Request) error {
	d := document{
		OpenAPI: "3.1.0", Info: info{Title: "dissonance", Version: "1"}, Paths: map[string]map[string]operation{},
		Components: components{Schemas: map[string]*jsonschema.Schema{}, SecuritySchemes: map[string]securityScheme{
			"agent": {"http", "bearer", "Reads, writes events and starts runs."},
			"owner": {"http", "bearer", "Also decides."},
		}},
	}
	for _, route := range s.routes() {
		if err := d.add(route); err != nil {
			return err
		}
	}
	return reply(w, http.StatusOK, d)
}

func (d *document) add(r route) error {
	failed := jsonOf[failure]()
	if r.path == tracesPath {
		failed = append(jsonOf[exportFailure](), body{media: mediaProtobuf})
	}
	var payloads [3]payload
	for i, bodies := range [][]body{r.takes, r.gives, failed} {
		payloads[i].Content = map[string]content{}
		for _, b := range bodies {
			schema, err := d.schema(b.shape, i > 0)
			if err != nil {
				return err
			}
			if other := payloads[i].Content[b.media].Schema; other != nil {
				schema = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{other, schema}}
			}
			payloads[i].Content[b.media] = content{schema}
		}
	}
	status := cmp.Or(r.status, http.StatusOK)
	op := operation{
		ID: r.name, Summary: r.summary, Parameters: r.parameters(),
		Security: []map[string][]string{{"owner": {}}, {"agent": {}}}[:map[role]int{anyone: 0, owner: 1, agent: 2}[r.needs]],
		Responses: map[string]payload{
			strconv.Itoa(status): {http.StatusText(status), payloads[1].Content},
			"default":            {"An error", payloads[2].Content},
		},
	}
	if r.takes != nil {
		op.RequestBody = &payloads[0]
	}
	if d.Paths[r.path] == nil {
		d.Paths[r.path] = map[string]operation{}
	}
	d.Paths[r.path][strings.ToLower(r.method)] = op
	return nil
}

// schema adds a type to the components and refers to it. Replies are left open, since they may gain fields.
func (d *document) schema(shape reflect.Type, open bool) (*jsonschema.Schema, error) {
	if shape == nil {
		return nil, nil
	}
	if shape.Kind() == reflect.Slice {
		items, err := d.schema(shape.Elem(), open)
		return &jsonschema.Schema{Type: "array", Items: items}, err
	}
	status := &jsonschema.Schema{Type: "string"}
	for _, s := range statuses() {
		status.Enum = append(status.Enum, string(s))
	}
	schema, err := jsonschema.ForType(shape, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {},
		reflect.TypeFor[run.Status]():      status,
	}})
	if err == nil && open {
		allowMore(schema)
	}
	name := strings.ToUpper(shape.Name()[:1]) + shape.Name()[1:]
	d.Components.Schemas[name] = schema
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}, err
}

func allowMore(schema *jsonschema.Schema) {
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	}
	for _, property := range schema.Properties {
		allowMore(property)
	}
	if schema.Items != nil {
		allowMore(schema.Items)
	}
}

func (r route) parameters() (list []parameter) {
	meanings := map[string]string{
		"project": "A project's name, or the absolute path of a folder in it. The header " + projectHeader + " does the same.",
		"until":   "When the window ends, or the time at which the ledger is read, such as 2026-05-16 or yesterday. The default is now.",
		"window":  "The window's length, such as 7d or 4w.",
		"of":      "A signal (F1), a figure (reverts, or errors,agent=NAME), an agent, a model or a lineage.",
		"limit":   "The most events to list, the latest kept. 0 lists all.",
		"skip":    "How many of the latest events to pass over.",
		"status":  "Keeps the runs with this status.",
	}
	text := &jsonschema.Schema{Type: "string"}
	if strings.Contains(r.path, "{id}") {
		list = append(list, parameter{"id", "path", "Any unique prefix of a run's id, or latest.", true, text})
	}
	for name := range strings.FieldsSeq(r.query) {
		list = append(list, parameter{name, "query", meanings[name], name == "of", text})
	}
	return list
}
