package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"path/filepath"
	"strings"

	"dissonance/telemetry"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/scribe"
)

const (
	notification   = "<task-notification>"
	backgroundNote = "Command running in background with ID: "
	agentMessage   = `<agent-message from="`
	handbackTool   = "SubagentHandback"
)

// readNotifications takes the ends of subagents and commands that ran in the background.
func (r *claudeReader) readNotifications(text string) {
	for notice := range strings.SplitSeq(text, notification) {
		task := scribe.Inside(notice, "task-id")
		call := cmp.Or(r.byID[scribe.Inside(notice, "tool-use-id")], r.background[task])
		switch status, report := scribe.Inside(notice, "status"), scribe.Inside(notice, "result"); {
		case call == nil:
		case call.Delegate == "":
			_, code, _ := strings.Cut(scribe.Inside(notice, "summary"), "exit code ")
			r.endCommand(call, status, strings.TrimRight(code, ")."), "")
		case report != "" || status == "completed":
			r.readReport(call, task, report)
		}
	}
}

// readAgentMessage takes a report that a subagent handed back in a message of its own.
func (r *claudeReader) readAgentMessage(text string) {
	_, rest, _ := strings.Cut(text, agentMessage)
	agent, rest, _ := strings.Cut(rest, `"`)
	report, _, _ := strings.Cut(rest, "</agent-message>")
	if _, report, handed := strings.Cut(report, "[Subagent hand-back]"); handed && r.background[agent] != nil {
		r.readReport(r.background[agent], agent, report)
	}
}

// readPoll takes what the agent was told when it asked for a task's output.
func (r *claudeReader) readPoll(task, text string) {
	call, status := r.background[task], scribe.Inside(text, "status")
	output := scribe.Inside(text, "output") + scribe.Inside(text, "stdout") + scribe.Inside(text, "stderr")
	switch {
	case call == nil:
	case call.Delegate == "":
		r.endCommand(call, status, scribe.Inside(text, "exit_code"), output)
	case status == "completed" && !strings.Contains(output, `"parentUuid"`): // some versions return the subagent's transcript
		r.readReport(call, task, output)
	}
}

// endCommand gives a background command's step its outcome. The call that started it did succeed.
func (r *claudeReader) endCommand(call *telemetry.Event, status, code, output string) {
	switch {
	case status == "completed" && (code == "" || code == "0"):
		r.scribe.Ended(call.ID, conversation.OK, "")
	case status == "completed" || status == "failed":
		r.scribe.Ended(call.ID, conversation.Failed, "Exit code "+code+"\n"+output)
	}
}

// readReport takes the verdict, if there is one, from the report of the subagent that a call started.
func (r *claudeReader) readReport(call *telemetry.Event, agent, report string) {
	if strings.HasPrefix(report, "Async agent launched") || strings.HasPrefix(report, "Spawned successfully") {
		return
	}
	const longestNote = 2000
	reviewer := reviewerRole.MatchString(call.Delegate)
	outcome, reason := verdictIn(report, reviewer)
	if outcome == "" && agent != "" && len(report) < longestNote {
		handed := r.handback(agent)
		outcome, reason = verdictIn(handed, reviewer)
		report += handed
	}
	if outcome == "" && (report == "" || !strings.Contains(strings.ToLower(call.Delegate), "review")) {
		return
	}
	r.judged(call, r.now.Time, outcome, reason)
}

// handback is the report that a subagent gave in a call, in its own transcript. Its caller's then holds only a note.
func (r *claudeReader) handback(agent string) string {
	if report, known := r.handedBack[agent]; known || !r.in.onDisk {
		return report
	}
	folder := filepath.Join(strings.TrimSuffix(r.in.path, ".jsonl"), "subagents")
	if r.line.sidechain {
		folder = filepath.Dir(r.in.path)
	}
	own := &input{Reader: bufio.NewReader(nil), ctx: r.in.ctx, path: filepath.Join(folder, "agent-"+filepath.Base(agent)+".jsonl")}
	var line claudeLine
	var c cursor
	report := ""
	_ = own.open(func() error { // a transcript that is not there, or cannot be read, holds no report
		return own.lines(func(text []byte) error {
			if !bytes.Contains(text, []byte(handbackTool)) {
				return nil
			}
			if err := line.parse(&c, text); err == nil {
				for _, block := range line.blocks {
					if block.name.is(handbackTool) {
						report = block.input.text("message")
					}
				}
			}
			return nil
		})
	})
	return report
}
