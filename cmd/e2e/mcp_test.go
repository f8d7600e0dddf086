package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

// An mcpClient is the SDK's client, connected to the built command.
type mcpClient struct {
	*mcp.ClientSession
	t        *testing.T
	progress chan string
}

func connectMCP(t *testing.T, w *world) mcpClient {
	t.Helper()
	c := mcpClient{t: t, progress: make(chan string, 1000)}
	client := mcp.NewClient(&mcp.Implementation{Name: "reviewer"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) { c.progress <- n.Params.Message },
	})
	var err error
	if c.ClientSession, err = client.Connect(t.Context(), &mcp.CommandTransport{Command: w.Command("mcp")}, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func (c mcpClient) try(ctx context.Context, tool, arguments string) (*mcp.CallToolResult, error) {
	params := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
	params.SetProgressToken(tool)
	return c.CallTool(ctx, params)
}

func (c mcpClient) answer(tool, arguments string, fails bool) string {
	c.t.Helper()
	result, err := c.try(c.t.Context(), tool, arguments)
	if err != nil {
		c.t.Fatal(err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError != fails {
		c.t.Fatalf("%s %s answered %s", tool, arguments, text)
	}
	return text
}

func (c mcpClient) call(tool, format string, args ...any) gjson.Result {
	c.t.Helper()
	return gjson.Parse(c.answer(tool, fmt.Sprintf(format, args...), false))
}

func (c mcpClient) refuses(tool, arguments, why string) {
	c.t.Helper()
	mustContain(c.t, c.answer(tool, arguments, true), why)
}

func TestMCPHasNoToolThatDecides(t *testing.T) {
	t.Parallel()
	var names []string
	for tool, err := range connectMCP(t, newWorld(t, "")).Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	equal(t, "the tools", strings.Join(names, " "), "cancel_run cold_critique fetch_handoffs follow_run list_recommendations "+
		"mark_applied read_recommendation read_retrospective read_rules record_event record_verdict start_run")
}

func TestMCPRecordsWhatTheRetrospectiveCounts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	c := connectMCP(t, w)
	for _, id := range []string{"a", "b", "c", "c"} {
		c.call("record_verdict", `{"task": "T-1", "outcome": "block", "id": %q, "model": "gpt-5"}`, id)
	}
	c.call("record_event", `{"kind": "operation", "subject": "Bash", "outcome": "error", "files": ["a.go"], "time": "2026-03-08T10:00:00Z"}`)
	awaitCount(t, w.SQL(), 4, "SELECT count(*) FROM events WHERE agent = 'reviewer'")
	mustContain(t, c.call("read_retrospective", `{}`).Get("report").Str, "T-1")
	out, _ := w.Exits(0, "retro", "--json", "--until=2026-03-09", "--window=2d")
	equal(t, "the hash", c.call("read_retrospective", `{"until": "2026-03-09", "window": "2d"}`).Get("hash").Str, gjson.Get(out, "hash").Str)

	c.refuses("record_verdict", `{"task": "T-1", "outcome": "splendid"}`, "none of block, pass")
	c.refuses("record_event", `{"kind": "note", "colour": "red"}`, "colour")
	c.refuses("read_retrospective", `{"window": "soon"}`, "such as 7d")
}

func TestMCPCarriesARecommendationToItsApplication(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	c := connectMCP(t, w)
	id := c.call("start_run", `{"protocol": "assembly", "until": "2026-03-09"}`).Get("id").Str
	followed := c.call("follow_run", `{"id": %q, "wait_seconds": 600}`, id)
	equal(t, "the status", followed.Get("status").Str+" "+followed.Get("tier").Str, "pending independent")
	equal(t, "the list", c.call("list_recommendations", `{}`).Get("runs.0.id").Str, id)
	equal(t, "the report", c.call("read_recommendation", `{"id": "latest"}`).Get("report").Str, followed.Get("report").Str)
	equal(t, "the hand-offs", c.call("fetch_handoffs", `{}`).Get("handoffs").Raw, "[]")
	c.refuses("mark_applied", `{"id": "latest"}`, "only what was ratified")

	w.Exits(0, "ratify", id, "--package=1,2", "--yes")
	c.refuses("mark_applied", `{"id": "latest", "packages": [3]}`, "was not ratified")
	c.call("mark_applied", `{"id": %q, "packages": [1]}`, id)
	handoff := c.call("fetch_handoffs", `{}`).Get("handoffs.0")
	equal(t, "what is left", handoff.Get("packages").Raw, "[2]")
	mustContain(t, handoff.Get("handoff").Str, "## Package 2")
	mustLack(t, handoff.Get("handoff").Str, "## Package 1")
	c.call("mark_applied", `{"id": %q}`, id)
	equal(t, "the hand-offs", c.call("fetch_handoffs", `{}`).Get("handoffs").Raw, "[]")
}

const reviewedPlan = "Drop the old table first, and then copy its rows."

func TestMCPRunsEachProtocol(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Ollama.Script(func(c chat) string { return c.Reply("quote", `"Drop the old table first"`) })
	c := connectMCP(t, w)
	critique := c.call("cold_critique", `{"text": %q, "focus": "lost rows"}`, reviewedPlan)
	mustContain(t, critique.Get("report").Str, "Drop the old table first", "granite3.3:2b")
	mustContain(t, w.Ollama.Chats()[0].Text(), "lost rows")
	for protocol, status := range map[string]string{"cascade": "done", "disagreement": "done", "council": "pending"} {
		id := c.call("start_run", `{"protocol": %q, "text": %q}`, protocol, reviewedPlan).Get("id").Str
		equal(t, protocol, c.call("follow_run", `{"id": %q, "wait_seconds": 600}`, id).Get("status").Str, status)
	}
	equal(t, "the recommendations", c.call("list_recommendations", `{}`).Get("total").Int(), 1)
	equal(t, "the runs", c.call("list_recommendations", `{"all": true, "limit": 2}`).Get("[total,runs.#]").Raw, "[4,2]")

	c.refuses("start_run", `{"protocol": "ratify"}`, "no protocol")
	c.refuses("start_run", `{"protocol": "assembly", "text": "x"}`, "takes only")
	c.refuses("cold_critique", `{"text": " "}`, "empty")
	w.Ollama.Script(func(chat) string { return "HTTP 400" })
	c.refuses("cold_critique", `{"text": "A plan."}`, "has no result")
}

func TestMCPReportsProgressAndCancels(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Ollama.Script(func(chat) string { return "HANG" })
	c, db := connectMCP(t, w), w.SQL()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = c.try(ctx, "cold_critique", `{"text": "A plan."}`) }()
	<-w.Ollama.Hanging
	for message := "starting"; strings.HasSuffix(message, "starting"); {
		message = <-c.progress
	}
	connectMCP(t, w).refuses("cancel_run", `{"id": "latest"}`, "started elsewhere")
	cancel()
	awaitCount(t, db, 1, "SELECT count(*) FROM runs WHERE status = 'cancelled'")

	c.call("start_run", `{"protocol": "cold", "text": "Another plan."}`)
	<-w.Ollama.Hanging
	equal(t, "the status", c.call("follow_run", `{"id": "latest", "wait_seconds": 1}`).Get("status").Str, "running")
	c.call("cancel_run", `{"id": "latest"}`)
	c.refuses("follow_run", `{"id": "latest"}`, "was cancelled")

	c.call("start_run", `{"protocol": "cold", "text": "A third plan."}`)
	<-w.Ollama.Hanging
	if err := c.Close(); err != nil {
		t.Errorf("the server did not end cleanly: %v", err)
	}
	equal(t, "a run whose client left", w.Run(0, "show").Status, run.Interrupted)
}
