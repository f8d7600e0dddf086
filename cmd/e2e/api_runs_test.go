//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"dissonance/assembly/run"
)

// holdAt has the fake model withhold its replies to questions with a field, until release is called.
func (w *world) holdAt(field string, otherwise script) (release func()) {
	released := make(chan struct{})
	w.Ollama.Script(func(c chat) string {
		if c.Asks(field) {
			select {
			case <-released:
			case <-w.t.Context().Done():
			}
		}
		return otherwise(c)
	})
	return func() { close(released) }
}

func plainReply(c chat) string { return c.Reply() }

func TestARunThroughTheAPI(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Settings(fmt.Sprintf("[hooks]\non_ratify = [%q]", w.Write("hook", "#!/bin/sh\ncat > \"$HOME/handed\"\n")))
	release := w.holdAt("objection", plainReply)
	agent, owner := w.serveAPI()
	started := agent.Wants(202, "POST /v1/runs", troubledOrder)
	path := started.Header.Get("Location")
	equal(t, "location", path, "/v1/runs/"+started.Get("id"))

	stream := agent.Open("GET "+path+"/events", "")
	defer stream.Body.Close()
	lines := bufio.NewScanner(stream.Body)
	for lines.Scan() && !strings.Contains(lines.Text(), `"step":"dissent"`) {
		mustLack(t, lines.Text(), "event: end")
	}
	mustContain(t, lines.Text(), `"status":"running"`)
	owner.Wants(409, "POST "+path+"/ratify", "")
	release()
	var rest string
	for lines.Scan() {
		rest += lines.Text() + "\n"
	}
	mustContain(t, rest, `event: end data: {"id":"`+started.Get("id")+`","status":"pending"`)

	r := agent.AwaitRun("latest")
	equal(t, "the hash from the command line", w.Run(0, "show").Hash, r.Hash)
	equal(t, "pending runs", agent.Wants(200, "GET /v1/runs?status=pending&project=shop", "").Get("#.id"), `["`+r.ID+`"]`)
	equal(t, "calls", agent.Wants(200, "GET "+path+"/calls", "").Get("#"), fmt.Sprint(r.Usage.Calls))
	mustContain(t, agent.Wants(200, "GET "+path+"/report", "").Text, "AWAITING YOUR DECISION", "independent")
	mustContain(t, agent.Wants(200, "GET /metrics", "").Text, `dissonance_runs{status="pending"} 1`, fmt.Sprint("dissonance_model_calls_total ", r.Usage.Calls))
	agent.Wants(409, "GET "+path+"/handoff", "")

	agent.Wants(403, "POST "+path+"/ratify", "")
	agent.Wants(403, "POST "+path+"/reject", `{"reason": "no"}`)
	owner.Wants(409, "POST "+path+"/ratify", `{"hash": "0123456789"}`)
	for _, body := range []string{`{"package": [1]}`, `{"packages": []}`, `{"packages": [4]}`, `{"packages": "1"}`, `{} {}`, `[1]`} {
		owner.Wants(400, "POST "+path+"/ratify", body)
	}
	mustContain(t, owner.Wants(400, "POST "+path+"/reject", `{"reason": " "}`).Get("error"), `give it with "reason"`)
	equal(t, "status after the refusals", w.Run(0, "show").Status, run.Pending)

	decided := owner.Wants(200, "POST "+path+"/ratify", fmt.Sprintf(`{"packages": [2], "hash": %q}`, r.Hash))
	equal(t, "the decision", decided.Get("decision.[packages,declined,via]"), `[[2],[1,3],"API"]`)
	equal(t, "what on_ratify got", w.awaitFile(filepath.Join(w.Home, "handed"), "Hand-off", 1), agent.Wants(200, "GET "+path+"/handoff", "").Text)
	owner.Wants(409, "POST "+path+"/reject", `{"reason": "on second thoughts"}`)
}

func TestCancellingThroughTheAPI(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Ollama.Script(func(chat) string { return "HANG" })
	agent, owner := w.serveAPI()
	theirs := owner.Wants(202, "POST /v1/runs", troubledOrder).Get("id")
	<-w.Ollama.Hanging
	own := agent.Wants(202, "POST /v1/runs", troubledOrder).Get("id")
	agent.Wants(403, "POST /v1/runs/"+theirs+"/cancel", "")
	agent.Wants(202, "POST /v1/runs/"+own+"/cancel", "")
	equal(t, "the agent's run", agent.AwaitRun(own).Status, run.Cancelled)
	owner.Wants(409, "POST /v1/runs/"+own+"/cancel", "")
	owner.Wants(409, "POST /v1/runs/"+theirs+"/resume", "")

	for range 15 {
		agent.Wants(202, "POST /v1/runs", troubledOrder)
	}
	mustContain(t, agent.Wants(429, "POST /v1/runs", troubledOrder).Get("error"), "16 runs")
	owner.Wants(202, "POST /v1/runs/"+theirs+"/cancel", "")
	equal(t, "the owner's run", agent.AwaitRun(theirs).Status, run.Cancelled)

	stream := agent.Open("GET /v1/runs/latest/events", "")
	defer stream.Body.Close()
	agent.Stop() // an open stream must not keep it from a clean exit
}

func TestTheAPIIsNeverRulesOnly(t *testing.T) {
	t.Parallel()
	w := troubled(t, "")
	agent, owner := w.serveAPI()
	for _, body := range []string{`{"no_model": true}`, `{"window": "-1d"}`, `{"until": "soon"}`, `{"seed": "one"}`} {
		agent.Wants(400, "POST /v1/runs", body)
	}
	agent.Wants(400, "GET /v1/runs?status=pendng", "")
	equal(t, "runs", agent.Wants(200, "GET /v1/runs", "").Text, "[]\n")

	id := agent.Wants(202, "POST /v1/runs", troubledOrder).Get("id")
	equal(t, "with no model", agent.AwaitRun(id).Status, run.SeatUnfilled)
	w.Ollama.Install(twoModels)
	agent.Wants(202, "POST /v1/runs/"+id+"/resume", "")
	equal(t, "resumed with one", agent.AwaitRun(id).Status, run.Pending)
	equal(t, "rejected", owner.Wants(200, "POST /v1/runs/latest/reject", `{"reason": "not now"}`).Get("decision.reason"), "not now")

	w.Convene(0, "--no-model", "--force")
	mustContain(t, owner.Wants(400, "POST /v1/runs/latest/ratify", `{"packages": [1]}`).Get("error"), "rules-only", `"accept_degraded": true`)
	owner.Wants(200, "POST /v1/runs/latest/ratify", `{"packages": [1], "accept_degraded": true}`)
}

func TestOtherProtocolsThroughTheAPI(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	const question = `"Should the cart be split into two services?"`
	w.Ollama.Script(func(c chat) string {
		return strings.ReplaceAll(c.Reply("quote", question), "scripted", "<script>scripted")
	})
	agent, _ := w.serveAPI()
	for body, says := range map[string]string{
		`{"protocol": "seance", "text": "Anyone there?"}`:    "choose from",
		`{"protocol": "cold"}`:                               "empty",
		`{"protocol": "cold", "text": "x", "force": true}`:   `unknown field "force"`,
		`{"protocol": "assembly", "text": "Split the cart"}`: `unknown field "text"`,
	} {
		mustContain(t, agent.Wants(400, "POST /v1/runs", body).Get("error"), says)
	}
	pages := agent.enter()
	var r run.Run
	for _, protocol := range []run.Protocol{run.Cold, run.Cascade, run.Disagreement, run.Council} {
		body := fmt.Sprintf(`{"protocol": %q, "name": "<b>cart.md", "text": %s, "seed": 1}`, protocol, question)
		r = agent.AwaitRun(agent.Wants(202, "POST /v1/runs", body).Get("id"))
		equal(t, "protocol and status", fmt.Sprint(r.Protocol, " ", r.Status), string(protocol)+map[bool]string{true: " pending", false: " done"}[protocol == run.Council])
		page := pages.Page(200, "GET /runs/"+r.ID, "")
		for _, block := range r.Report() {
			if block.Kind != run.Commands {
				mustContain(t, strings.ReplaceAll(shown(page), "`", ""), strings.Join(strings.Fields(strings.ReplaceAll(block.Text, "`", "")), " "))
			}
		}
		mustContain(t, shown(page), "<script>scripted", string(r.Seat.Tier))
	}
	for _, page := range pages.Crawl() {
		mustLack(t, page, "<script>", "<b>cart")
	}
	mustContain(t, shown(pages.Page(200, "POST /act/runs/"+r.ID+"/ratify", "package=1&accept_degraded=on&hash="+r.Hash)), "The hand-off")
	equal(t, "the council", w.Run(0, "show", r.ID).Status, run.Ratified)
}
