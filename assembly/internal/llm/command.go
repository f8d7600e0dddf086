package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// callFolder starts the name of the empty folder that an agent's client runs in.
// Importing passes over any transcript that was written in one.
const callFolder = "dissonance-call-"

// runAgent runs an agent's client with the request on standard input, where no other user can read it.
// Complaint is what it said on standard error if it did not exit with zero.
func runAgent(ctx context.Context, program string, args []string, request Request) (output []byte, complaint string, err error) {
	dir, err := os.MkdirTemp("", callFolder)
	if err != nil {
		return nil, "", &Fault{Kind: Broken, Err: err}
	}
	defer os.RemoveAll(dir)
	if request.Model != "" {
		args = append(args, "--model="+request.Model)
	}
	var errs bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = dir, strings.NewReader(request.System+"\n\n"+request.Prompt), &errs, time.Second
	output, err = cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return output, cmp.Or(strings.TrimSpace(errs.String()), err.Error()), nil
	} else if err != nil {
		return nil, "", &Fault{Kind: Broken, Err: fmt.Errorf("%w; install it, or choose another model in settings", err)}
	}
	return output, "", nil
}

// askClaude runs Claude Code with no tools, MCP servers, user hooks or saved session.
func askClaude(ctx context.Context, request Request) (Reply, error) {
	output, complaint, err := runAgent(ctx, "claude", []string{
		"--print", "--tools", "", "--output-format", "json", "--strict-mcp-config", "--setting-sources", "project",
		"--no-session-persistence", "--system-prompt", "Follow the instructions in the message.",
	}, request)
	if err != nil {
		return Reply{}, err
	}
	var result struct {
		Subtype    string  `json:"subtype"`
		IsError    bool    `json:"is_error"`
		Result     string  `json:"result"`
		StopReason string  `json:"stop_reason"`
		Dollars    float64 `json:"total_cost_usd"`
		Usage      struct {
			Input   int `json:"input_tokens"`
			Cached  int `json:"cache_read_input_tokens"`
			Caching int `json:"cache_creation_input_tokens"`
			Output  int `json:"output_tokens"`
		} `json:"usage"`
	}
	if err := json.Unmarshal(output, &result); err != nil {
		return Reply{}, faultOf(0, nil, "claude: "+cmp.Or(complaint, "its output is not the JSON that was asked for"))
	}
	usage := result.Usage
	reply := Reply{PromptTokens: usage.Input + usage.Cached + usage.Caching, OutputTokens: usage.Output, Dollars: result.Dollars}
	if result.IsError || result.Subtype != "success" || complaint != "" { // an error's text comes where an answer would
		return reply, faultOf(0, nil, "claude: "+cmp.Or(result.Result, complaint, result.Subtype))
	}
	reply.Content = result.Result
	return reply, stopFault(cmp.Or(result.StopReason, "end_turn"))
}

// askCodex runs Codex read-only, with its shell, web search and the user's MCP servers off.
func askCodex(ctx context.Context, request Request) (Reply, error) {
	output, complaint, err := runAgent(ctx, "codex", []string{
		"exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--sandbox", "read-only",
		"-c", "features.shell_tool=false", "-c", "features.apps=false", "-c", "features.multi_agent=false",
		"-c", "features.view_image=false", "-c", "web_search=disabled",
	}, request)
	if err != nil {
		return Reply{}, err
	}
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
