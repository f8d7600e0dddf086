package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
)

// claudeTransport runs Claude Code with no tools, MCP servers, hooks, memory or saved session.
// The user's settings are loaded, since they may name a gateway, Bedrock, Vertex or Foundry, and how to log in there.
func claudeTransport(project string) (transport, error) {
	route, err := claudeRoute(project)
	claude := command{program: "claude", env: append(route, "CLAUDE_CODE_DISABLE_CLAUDE_MDS=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1"), args: []string{
		"--print", "--tools", "", "--output-format", "json", "--strict-mcp-config", "--setting-sources", "user",
		"--settings", `{"disableAllHooks":true}`, "--no-session-persistence", "--system-prompt", "Follow the instructions in the message.",
	}}
	return func(ctx context.Context, request Request) (Reply, error) {
		output, complaint, err := claude.run(ctx, request)
		if err != nil {
			return Reply{}, err
		}
		return claudeReply(output, complaint)
	}, err
}

type claudeResult struct {
	Subtype    string   `json:"subtype"`
	IsError    bool     `json:"is_error"`
	Status     int      `json:"api_error_status"`
	Errors     []string `json:"errors"`
	Result     string   `json:"result"`
	StopReason string   `json:"stop_reason"`
	Dollars    float64  `json:"total_cost_usd"`
	Usage      struct {
		Input   int `json:"input_tokens"`
		Cached  int `json:"cache_read_input_tokens"`
		Caching int `json:"cache_creation_input_tokens"`
		Output  int `json:"output_tokens"`
	} `json:"usage"`
}

func claudeReply(output []byte, complaint string) (Reply, error) {
	var result claudeResult
	if err := json.Unmarshal(resultIn(output), &result); err != nil {
		return Reply{}, faultOf(0, nil, "claude: "+cmp.Or(complaint, "its output is not the JSON that was asked for"))
	}
	usage := result.Usage
	reply := Reply{PromptTokens: usage.Input + usage.Cached + usage.Caching, OutputTokens: usage.Output, Dollars: result.Dollars}
	if result.IsError || result.Subtype != "success" || complaint != "" { // an error's text comes where an answer would
		fault := faultOf(0, nil, "claude: "+cmp.Or(strings.Join(result.Errors, "; "), result.Result, complaint, result.Subtype))
		if fault.Kind == Broken { // the words come first: a spent allowance is a 429 too
			fault.Kind = faultOf(result.Status, nil, "").Kind
		}
		return reply, fault
	}
	reply.Content = result.Result
	return reply, stopFault(cmp.Or(result.StopReason, "end_turn"))
}

// resultIn picks the result out of the array of all messages that Claude Code prints in verbose mode.
func resultIn(output []byte) []byte {
	var messages []json.RawMessage
	_ = json.Unmarshal(output, &messages) // any other output is the result itself, or nothing
	for _, message := range slices.Backward(messages) {
		var head struct{ Type string }
		if err := json.Unmarshal(message, &head); err == nil && head.Type == "result" {
			return message
		}
	}
	return output
}
