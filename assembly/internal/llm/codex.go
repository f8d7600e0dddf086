package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"strings"
)

// codexTransport runs Codex read-only, with its shell, subagents, web search and the user's MCP servers off.
// Of the user's settings it gets only those that say where prompts go.
func codexTransport(project string) (transport, error) {
	route, env, err := codexRoute(project)
	codex := command{program: "codex", env: env, args: []string{
		"exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--sandbox", "read-only",
		"-c", "features.shell_tool=false", "-c", "features.apps=false", "-c", "features.multi_agent=false",
		"-c", "features.view_image=false", "-c", "web_search=disabled",
	}}.with(route...)
	return func(ctx context.Context, request Request) (Reply, error) {
		output, complaint, err := codex.with("-c", "agents.enabled=false").run(ctx, request)
		if strings.Contains(complaint, "AgentRoleToml") { // an older Codex takes that key for a role and does not start; the feature is its switch
			output, complaint, err = codex.run(ctx, request)
		}
		if err != nil {
			return Reply{}, err
		}
		return codexReply(output, complaint)
	}, err
}

func codexReply(output []byte, complaint string) (Reply, error) {
	var reply Reply
	failure := cmp.Or(complaint, "it ended before its turn did")
	for line := range bytes.Lines(output) {
		var event struct {
			Type  string `json:"type"`
			Item  struct{ Type, Text string }
			Error struct{ Message string }
			Usage struct {
				Input  int `json:"input_tokens"`
				Output int `json:"output_tokens"`
			}
		}
		_ = json.Unmarshal(line, &event) // a line that is no event says nothing
		switch {
		case event.Type == "item.completed" && event.Item.Type == "agent_message":
			reply.Content = event.Item.Text
		case event.Type == "turn.failed":
			failure = cmp.Or(event.Error.Message, failure)
		case event.Type == "turn.completed" && complaint == "":
			reply.PromptTokens, reply.OutputTokens = event.Usage.Input, event.Usage.Output
			return reply, nil
		}
	}
	if strings.Contains(failure, "max_output_tokens") {
		return reply, stopFault("length")
	}
	return reply, faultOf(0, nil, "codex: "+failure)
}
