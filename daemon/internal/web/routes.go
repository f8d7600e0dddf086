package web

import (
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// A route is one operation of the API. The router and the OpenAPI document are both made from these.
type route struct {
	name, method, path string
	needs              role
	handle             handler
	summary            string
	query              string // the parameters that it takes, separated by spaces
	takes, gives       []body
	status             int // of success, where that is not 200
}

// A body is one form of a request or a reply. It has no shape where it is not JSON.
type body struct {
	media string
	shape reflect.Type
}

func jsonOf[T any]() []body { return []body{{mediaJSON, reflect.TypeFor[T]()}} }

func (s *Server) routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	aRun, markdown, otlp := jsonOf[run.Run](), []body{{media: mediaMarkdown}}, []body{{media: mediaProtobuf}, {media: mediaJSON}}
	return []route{
		{name: "health", method: get, path: "/healthz", needs: anyone, handle: s.getHealth, gives: jsonOf[health](),
			summary: "Say whether the blackboard can be read"},
		{name: "metrics", method: get, path: "/metrics", needs: agent, handle: s.metrics.serve, gives: []body{{media: mediaText}},
			summary: "Read the Prometheus metrics"},
		{name: "openAPI", method: get, path: "/v1/openapi.json", needs: agent, handle: s.getOpenAPI, gives: []body{{media: mediaJSON}},
			summary: "Read this document"},
		{name: "listProjects", method: get, path: "/v1/projects", needs: agent, handle: s.getProjects, gives: jsonOf[[]blackboard.Project](),
			summary: "List the projects"},
		{name: "postEvents", method: post, path: "/v1/events", needs: agent, handle: s.postEvents, query: "project",
			takes: append(jsonOf[[]postedEvent](), body{media: mediaLines}), gives: jsonOf[receipt](),
			summary: "Store a batch of events, whole or not at all"},
		{name: "postTraces", method: post, path: tracesPath, needs: agent, handle: s.postTraces, query: "project", takes: otlp, gives: otlp,
			summary: "Store the model calls, tool calls and evaluations of an OTLP/HTTP trace export"},
		{name: "getRetrospective", method: get, path: "/v1/retrospective", needs: agent, handle: s.getRetrospective,
			query: "project until window", gives: jsonOf[hashedRetrospective](),
			summary: "Import what is new and compute a retrospective"},
		{name: "explain", method: get, path: "/v1/retrospective/events", needs: agent, handle: s.getExplanation,
			query: "of project until window limit skip", gives: jsonOf[telemetry.Explanation](),
			summary: "List the events behind a signal or a figure"},
		{name: "getRules", method: get, path: "/v1/rules", needs: agent, handle: s.getRules, query: "project until window", gives: jsonOf[auditedRules](),
			summary: "Import what is new and judge the project's written rules"},
		{name: "listRuns", method: get, path: "/v1/runs", needs: agent, handle: s.getRuns, query: "project status", gives: jsonOf[[]run.Summary](),
			summary: "List the runs of one project or of all, newest first"},
		{name: "startRun", method: post, path: "/v1/runs", needs: agent, handle: s.postRun, query: "project",
			takes: append(jsonOf[order](), jsonOf[motion]()...), gives: aRun, status: http.StatusAccepted,
			summary: "Start an assembly, or with a protocol and a text a critique or a council"},
		{name: "getRun", method: get, path: "/v1/runs/{id}", needs: agent, handle: s.getRun, query: "project", gives: aRun,
			summary: "Read a run and its recommendation"},
		{name: "getReport", method: get, path: "/v1/runs/{id}/report", needs: agent, handle: s.getReport, query: "project", gives: markdown,
			summary: "Read a run's report"},
		{name: "getHandoff", method: get, path: "/v1/runs/{id}/handoff", needs: agent, handle: s.getHandoff, query: "project", gives: markdown,
			summary: "Read a ratified run's hand-off"},
		{name: "getCalls", method: get, path: "/v1/runs/{id}/calls", needs: agent, handle: s.getCalls, query: "project", gives: jsonOf[[]run.Call](),
			summary: "Read every prompt and reply of a run"},
		{name: "followRun", method: get, path: "/v1/runs/{id}/events", needs: agent, handle: s.getStream, query: "project", gives: []body{{media: mediaStream}},
			summary: "Follow a run by server-sent events: progress for each change, then end"},
		{name: "cancelRun", method: post, path: "/v1/runs/{id}/cancel", needs: agent, handle: s.postCancel, query: "project", gives: aRun, status: http.StatusAccepted,
			summary: "Cancel a run. The agents' token cancels only those that it started"},
		{name: "resumeRun", method: post, path: "/v1/runs/{id}/resume", needs: agent, handle: s.postResume, query: "project", gives: aRun, status: http.StatusAccepted,
			summary: "Go on with a run that stopped short"},
		{name: "ratify", method: post, path: "/v1/runs/{id}/ratify", needs: owner, handle: s.postRatify, query: "project", takes: jsonOf[ratification](), gives: aRun,
			summary: "Accept a recommendation, or some of it"},
		{name: "reject", method: post, path: "/v1/runs/{id}/reject", needs: owner, handle: s.postReject, query: "project", takes: jsonOf[rejection](), gives: aRun,
			summary: "Turn a recommendation down"},
		{name: "markApplied", method: post, path: "/v1/runs/{id}/applied", needs: agent, handle: s.postApplied, query: "project",
			takes: jsonOf[application](), gives: jsonOf[[]run.Entry](),
			summary: "Say that ratified packages are in place, which starts their review period"},
		{name: "getLedger", method: get, path: "/v1/ledger", needs: agent, handle: s.getLedger, query: "project until", gives: jsonOf[run.Ledger](),
			summary: "Measure what is due, and read outcomes, believability and the seat's record"},
		{name: "makeLink", method: post, path: "/v1/links", needs: owner, handle: s.postLink, query: "project", takes: jsonOf[LinkRequest](), gives: jsonOf[Link](), status: http.StatusCreated,
			summary: "Make a single-use link to the inbox, where project is then the one to convene"},
	}
}

func (r route) pattern() string { return r.method + " " + r.path }

// checkQuery refuses a misspelt parameter, which could send events to the wrong project.
func (r route) checkQuery(request *http.Request) error {
	query, err := url.ParseQuery(request.URL.RawQuery)
	if err != nil {
		return configs.Invalidf("the query cannot be read: %w; percent-encode its values", err)
	}
	known := strings.Fields(r.query)
	for name := range query {
		if len(known) > 0 && !slices.Contains(known, name) {
			return configs.Invalidf("%s takes no parameter %.40q, only %s", r.pattern(), name, strings.Join(known, ", "))
		}
	}
	return nil
}
