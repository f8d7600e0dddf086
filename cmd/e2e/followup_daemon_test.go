//go:build unix

package e2e

import (
	"strings"
	"testing"

	"dissonance/assembly/run"
)

func TestTheDaemonFollowsUpUnasked(t *testing.T) {
	t.Parallel()
	w := errorsThen(t, 10)
	w.treat()
	daemon := w.startDaemon("--schedule="+yearly(), "--project="+w.Repo)
	db, finding := w.SQL(), ""
	w.await(func() string { return "a measurement" }, func() bool { return db.QueryRow("SELECT finding FROM measurements").Scan(&finding) == nil })
	mustContain(t, finding, `"result":"win"`)

	due := hoursAgo(1)
	daemon.Slot(due)
	mustContain(t, daemon.AwaitEndings(1)[1].Report().Markdown(), "Earlier decisions", "WIN")
	list, _ := w.Exits(0, "list", "--json")
	equal(t, "when the listed run was due", decodeJSON[[]run.Summary](t, list)[0].Due, due)
}

func TestOutcomesInTheAPIAndThePages(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	w.Settings(oneWeekReview + "[ledger]\nkill_endorsed = 1\nkill_runs = 1\n")
	w.record(new(history).weeks(-3, failures(notFound), 20, 20, 20, 10).ends(1))
	r := w.Run(0, "convene", untilWeek(0))
	agent, _ := w.serveAPI()
	applied := "POST /v1/runs/" + r.ID + "/applied"
	agent.Wants(409, applied, "{}")
	w.Exits(0, "ratify", r.ID, "--package=1", "--yes", "--accept-degraded")
	reader := agent.enter()
	mustContain(t, shown(reader.Page(200, "GET /", "")), "Not applied yet")
	mustContain(t, shown(reader.Page(200, "POST /act/runs/"+r.ID+"/applied", "package=1")), "Its review period ends", "Models weighed", r.Seat.Candidates[0].Reason[1:])

	agent.Wants(400, applied, `{"at": "soon"}`)
	agent.Wants(400, applied, `{"packages": [9]}`)
	equal(t, "when it is due", agent.Wants(200, applied, `{"at": "2026-03-09"}`).Get("0.due"), "2026-03-16T00:00:00Z")
	equal(t, "the result a day early", agent.Wants(200, "GET /v1/ledger?until=2026-03-15", "").Get("outcomes.0.result"), "waiting")
	inbox := reader.Page(200, "GET /", "")
	opening, _, _ := strings.Cut(shown(inbox), "Lately")
	mustContain(t, opening, "What became of earlier decisions", "win", "20 before, 20 at the peak, 10 after", run.NotProof)
	equal(t, "columns in the chart", strings.Count(inbox, "<rect"), 4)
	equal(t, "the ledger", agent.Wants(200, "GET /v1/ledger", "").Get("[outcomes.0.result,seat_record.kill_criterion.status]"), `["win","missed"]`)
	equal(t, "the retrospective's news", agent.Wants(200, "GET /v1/retrospective?until=2026-03-16", "").Get("follow_up.0.result"), "win")
	mustContain(t, shown(reader.Page(200, "GET /ledger?until=2026-03-16", "")), "The kill criterion", "missed", "1 with a control vote", "0.667")
	mustContain(t, shown(reader.Page(200, "GET /retrospective?until=2026-03-16", "")), "What became of earlier decisions")
}
