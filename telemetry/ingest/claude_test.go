package ingest

import (
	"fmt"
	"strings"
	"testing"
)

// claudeFile completes lines, given by the members that set them apart, as those of one conversation.
func claudeFile(session, common string, lines ...string) string {
	var text strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&text, `{"parentUuid":null,"sessionId":%q,"uuid":"line-of-the-test-%d","timestamp":%q,"cwd":"/Users/ana/shop",%s%s}`+"\n",
			session, i, second(i), common, line)
	}
	return text.String()
}

func types(text string) string { return `"type":"user","message":{"content":` + quoted(text) + `}` }

func says(text string) string {
	return `"type":"assistant","message":{"model":"claude-opus-4-6","content":[{"type":"text","text":` + quoted(text) + `}]}`
}

func uses(id, tool, input string) string {
	return fmt.Sprintf(`"type":"assistant","requestId":"r","message":{"id":"m-%s","model":"claude-opus-4-6","content":[{"type":"tool_use","id":%[1]q,"name":%q,"input":%s}]}`, id, tool, input)
}

func returns(id string, failed bool, text string) string {
	return fmt.Sprintf(`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":%q,"is_error":%t,"content":%s}]}`, id, failed, quoted(text))
}

func queues(operation, text string) string {
	return `"type":"queue-operation","operation":"` + operation + `","content":` + quoted(text)
}

func attaches(mode, text string) string {
	return `"type":"attachment","attachment":{"type":"queued_command","commandMode":"` + mode + `","prompt":` + quoted(text) + `}`
}

func TestClaudeCalls(t *testing.T) {
	const rejected = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nuse pnpm"
	expect(t, readAll(t, claudeFile("s1", "",
		says("Looking."),
		uses("a", "Bash", `{"command":"cd /Users/ana/shop/web && npm test"}`), returns("a", true, "Exit code 1\nok 1\nFAIL /Users/ana/shop/web/cart.test.js\n2 tests"),
		uses("b", "Read", `{"file_path":"/Users/ana/shop/docs/api.md"}`), returns("b", true, "File does not exist."),
		uses("c", "Glob", `{"pattern":"Makefile"}`), returns("c", false, "No files found"),
		uses("d", "Glob", `{"pattern":"*.py","path":"web"}`), returns("d", false, "No files found"),
		uses("e", "NotebookEdit", `{"notebook_path":"/Users/ana/notes/a.ipynb"}`), returns("e", false, "done"),
		uses("f", "WebFetch", `{}`), returns("f", false, "a page"),
		uses("g", "Bash", `{"command":"npm i"}`), returns("g", true, rejected),
		uses("h", "Bash", `{"command":"make lint"}`), returns("h", true, "<tool_use_error>Sibling tool call errored</tool_use_error>"),
		uses("i", "Bash", `{"command":"make serve"}`), returns("i", false, backgroundNote+"b1. Output is being written"),
		uses("j", "Bash", `{"command":"make test"}`), returns("j", false, backgroundNote+"b2. Output is being written"),
		types("<task-notification><task-id>b2</task-id><status>failed</status><summary>It failed with exit code 2</summary></task-notification>\nRead the output"),
		uses("k", "Bash", `{"command":"make e2e"}`), returns("k", false, "started")+`,"toolUseResult":{"backgroundTaskId":"b3"}`,
		uses("l", "TaskOutput", `{"task_id":"b3"}`), returns("l", false, "<status>completed</status><exit_code>0</exit_code>"),
		uses("m", "Skill", `{"skill":"council"}`),
		says("All pass."),
	)).steps(), `
# s1
reply | Looking.
command | cd ./web && npm test | error | FAIL web/cart.test.js
read | docs/api.md | error | File does not exist.
read | Makefile | error | No files found: the path does not exist
read | web | ok
edit | ~/notes/a.ipynb | ok
command | npm i | rejected
typed | use pnpm
command | make lint
command | make serve
command | make test | error | Exit code 2
command | make e2e | ok
call | council
reply | All pass.`)
}

func TestClaudeKeepsOnlyWhatAPersonTyped(t *testing.T) {
	lines := []string{
		types("<ide_opened_file>a.go</ide_opened_file>add a cart"), says("First."), says("Second."),
		types("<command-message>review</command-message>\n<command-name>/review</command-name>\n<command-args>the totals</command-args>"),
		types("You are a reviewer") + `,"isMeta":true`, types("A summary") + `,"isCompactSummary":true`, types("A plan") + `,"planContent":"A plan"`,
		types("<bash-input>make test</bash-input>"), types("Operation stopped by hook: no"), types(`<teammate-message teammate_id="a">hi</teammate-message>`),
		types("from a peer") + `,"origin":{"kind":"peer"}`, types("look around") + `,"isSidechain":true,"agentId":"a1"`,
		queues("enqueue", "taken with no line"), queues("remove", ""), says("Third."),
		queues("enqueue", "taken with a line"), queues("remove", ""), attaches("prompt", "taken with a line"),
		queues("enqueue", "taken back"), queues("popAll", "taken back"),
		queues("enqueue", "waited"), queues("dequeue", ""), types("waited"),
		says("Now a test."), uses("a", "Bash", `{"command":"make"}`) + `,"isSidechain":true,"agentId":"a1"`, uses("b", "TodoWrite", `{}`),
	}
	resumed := claudeFile("s2", "", append(lines, types("go on"))...)
	headless := claudeFile("s3", `"entrypoint":"sdk-cli",`, types("summarise this"))
	expect(t, readAll(t, resumed, claudeFile("s1", "", lines...), strings.ReplaceAll(headless, "line-of", "line-in")).steps(), `
# s1
typed | add a cart
reply | Second.
call | review
typed | the totals
typed | taken with no line
reply | Third.
typed | taken with a line
typed | waited
command | a1 | make
# s2
reply | Now a test.
typed | go on`)
}

func TestAReviewersReportIsFoundWhereverItComes(t *testing.T) {
	const report = "Verdict: REQUEST CHANGES\nThe totals have no test."
	start := uses("a", "Agent", `{"subagent_type":"reviewer"}`)
	launched := returns("a", false, "Async agent launched") + `,"toolUseResult":{"agentId":"a1"}`
	notice := "<task-notification><task-id>a1</task-id><status>completed</status><result>%s</result></task-notification>"
	for name, lines := range map[string][]string{
		"by task id":       {start, launched, types(fmt.Sprintf(notice, report))},
		"while busy":       {start, launched, attaches("task-notification", fmt.Sprintf(notice, report))},
		"only queued":      {start, launched, queues("enqueue", fmt.Sprintf(notice, report))},
		"asked for":        {start, launched, uses("b", "TaskOutput", `{"task_id":"a1"}`), returns("b", false, "<status>completed</status><output>"+report+"</output>")},
		"in a message":     {start, launched, types(fmt.Sprintf(notice, "Handed back.")), types(agentMessage+"a1\">\n[Subagent hand-back] It follows:\n"+report) + `,"isMeta":true`},
		"in its own calls": {start, returns("a", false, "The report was handed back.") + `,"toolUseResult":{"agentId":"a2"}`},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			own := claudeFile("s", `"isSidechain":true,"agentId":"a2",`, uses("z", handbackTool, `{"message":`+quoted(report)+`}`))
			b.loadAll([2]string{"s.jsonl", claudeFile("s", "", lines...)}, [2]string{"s/subagents/agent-a2.jsonl", own})
			expect(t, b.listing("verdicts"), "verdict reviewer block The totals have no test.")
		})
	}
}

func TestWorkGoesToTheAgentThatDidIt(t *testing.T) {
	parent := func(session, role string) [2]string {
		return [2]string{session + ".jsonl", claudeFile(session, "",
			uses(session, "Task", `{"subagent_type":"`+role+`"}`), returns(session, false, "done")+`,"toolUseResult":{"agentId":"a5c0ffe"}`)}
	}
	side := func(session, agent string, lines ...string) [2]string {
		return [2]string{session + agent + ".jsonl", claudeFile(session, `"isSidechain":true,"agentId":"`+agent+`",`, lines...)}
	}
	aside := func(session string) [2]string { return side(session, "aside_question-1", uses(session, "Task", `{}`)) }
	b := newBench(t)
	b.loadAll(aside("s1"), parent("s1", "explorer"), parent("s2", "tester"), aside("s2"),
		side("s1", "a5c0ffe", uses("x", "Grep", `{}`)), side("s2", "a5c0ffe", uses("y", "Bash", `{}`)))
	got := map[string]int{}
	for _, agent := range b.retro(always()).Agents {
		got[agent.Name] = agent.Operations
	}
	expect(t, fmt.Sprint(got), "map[claude-code:2 explorer:1 tester:1]")
}

func TestEachRequestsTokensCountOnce(t *testing.T) {
	reply := func(id, usage string) string {
		return `"type":"assistant","message":{"id":"` + id + `","model":"glm-5","content":"x","usage":{` + usage + `}}`
	}
	const long = "chatcmpl-always-the-same"
	b := newBench(t)
	b.loadAll([2]string{"s.jsonl", claudeFile("s", "",
		reply("relay", `"input_tokens":1`), reply("relay", `"input_tokens":1`), types("on"), reply("relay", `"input_tokens":1`),
		reply(long, `"input_tokens":2`), types("on"), reply(long, `"input_tokens":2`), types("on"), reply(long, `"input_tokens":3`),
		reply("advised", `"input_tokens":4,"iterations":[{"type":"message","input_tokens":4},{"type":"advisor_message","model":"opus","input_tokens":50}]`),
	)})
	expect(t, strings.ReplaceAll(b.listing("events"), "turn claude-code ", ""), "glm-5 1/0\nglm-5 1/0\nglm-5 2/0\nglm-5 3/0\nglm-5 4/0\nopus 50/0")
}
