package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"dissonance/assembly"
	"dissonance/assembly/run"
)

// storied is a world with a run of each ending. In order: ratified, applied and settled; rejected; superseded;
// pending with no model; quiet; a critique; a ratified council; and one whose seat could not be filled.
func storied(t *testing.T) *world {
	t.Helper()
	w := troubled(t, twoModels)
	w.Ollama.Script(eventful)
	first := w.Convene(0).ID
	w.Exits(0, "ratify", first, "--yes", "--package=1", "--package=2")
	w.Exits(0, "applied", first, "--package=1")
	w.Exits(0, "settle", first, "--package=1", "win")
	w.Exits(0, "reject", w.Convene(0, "--force").ID, "--yes", "--reason=we tried that in spring")
	w.Convene(0, "--force", "--no-model")
	w.Convene(0, "--force", "--no-model", "--until=2026-03-09T01:00:00Z")
	w.Convene(0, "--until=2020-01-01")
	w.Ollama.Script(quoting)
	w.Pipe(signedPlan, 0, "critique", "-")
	w.Exits(0, "ratify", w.Run(0, "council", "Should the old table go?").ID, "--yes", "--accept-degraded")
	w.Ollama.Script(func(c chat) string {
		if c.Asks("objection") {
			return "HTTP 402"
		}
		return c.Reply()
	})
	w.Convene(3, "--force")
	w.Ollama.Script(nil)
	return w
}

// tamper runs SQL past the triggers that guard finished runs and decisions, and puts them back.
func (w *world) tamper(statements string) {
	w.t.Helper()
	var drop, restore string
	const triggers = "SELECT group_concat('DROP TRIGGER ' || name, ';'), group_concat(sql, ';') FROM sqlite_schema WHERE type = 'trigger'"
	db := w.SQL()
	defer db.Close()
	err := db.QueryRow(triggers).Scan(&drop, &restore)
	if err == nil {
		_, err = db.Exec("BEGIN;" + drop + ";" + statements + ";" + restore + "; COMMIT")
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

// withCopy is the same world, with a copy of its blackboard at rest.
func (w *world) withCopy(t *testing.T) *world {
	other := *w
	other.t, other.DB = t, t.TempDir()+"/board.db"
	writeFile(t, other.DB, contents(t, w.DB))
	return &other
}

func contents(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeFile(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestCheckFindsEachKindOfDamage(t *testing.T) {
	t.Parallel()
	w := storied(t)
	var statuses []run.Status
	for _, r := range w.allRuns() {
		statuses = append(statuses, r.Status)
	}
	equal(t, "the runs", fmt.Sprint(statuses), "[ratified rejected superseded pending quiet done ratified seat-unfilled]")
	out, _ := w.Exits(0, "check")
	mustContain(t, out, "is sound · 8 runs checked")

	const ofFirst = " run_id = (SELECT id FROM runs WHERE seq = 1)"
	set := func(seq int, path, value string) string {
		return fmt.Sprintf("UPDATE runs SET result = json_set(result, '$.%s', %s) WHERE seq = %d", path, value, seq)
	}
	for i, c := range []struct{ check, says, damage string }{
		{"file", "index calls_by_run is missing", "DROP INDEX calls_by_run"},
		{"file", "rows of calls that name one missing from runs", "UPDATE calls SET run_id = 'gone' WHERE seq = 1"},
		{"file", "wrong day or heading: 1", "UPDATE events SET outcome = 'error' WHERE seq = (SELECT min(seq) FROM events WHERE outcome = 'ok')"},
		{"text", "not the", set(4, "packages[0].change", "'Delete the tests.'")},
		{"text", "cannot be decoded", "UPDATE runs SET result = '{' WHERE seq = 2"},
		{"text", "cannot be decoded", "UPDATE calls SET call = '{' WHERE seq = 1"},
		{"evidence", "does not begin with", "UPDATE steps SET rowid = 1000 WHERE name = 'evidence' AND" + ofFirst},
		{"evidence", "does not begin with", "DELETE FROM steps WHERE name = 'evidence' AND run_id = (SELECT id FROM runs WHERE seq = 6)"},
		{"evidence", "does not have the hash", "UPDATE steps SET value = json_set(value, '$.evidence.retrospective.events', 1) WHERE name = 'evidence'"},
		{"evidence", "no evidence on record", set(8, "evidence", "NULL")},
		{"evidence", "not the evidence that was frozen", set(1, "evidence.retrospective.verdicts.block", "0")},
		{"tier", "shows no tier", set(1, "seat.tier", "''")},
		{"tier", `tier independent with the model ""`, set(4, "seat.tier", "'independent'")},
		{"tier", "apart from the members'", set(1, "seat.lineages", "result -> '$.members.lineages'")},
		{"objection", "voted before", "DELETE FROM steps WHERE name = 'dissent' AND" + ofFirst},
		{"objection", "voted before", "UPDATE calls SET seq = seq + 1000 WHERE call ->> 'step' = 'dissent'"},
		{"objection", "has no objection", set(4, "objections", "json('[]')")},
		{"objection", "word for word", set(1, "objections[0].text", "'It is fine.'")},
		{"seat", "spoke in the triad step", "UPDATE calls SET call = json_set(call, '$.model', 'granite3.3:2b') WHERE call ->> 'step' = 'triad'"},
		{"seat", "spoke in the vote step", "UPDATE calls SET call = json_set(call, '$.model', 'granite3.3:2b') WHERE call ->> 'step' = 'vote'"},
		{"tally", "do not add up", set(1, "packages[0].vote.votes[0].confidence", "1")},
		{"tally", "do not add up", set(7, "packages[0].vote.adopt", "9")},
		{"tally", "do not come to drop", set(1, "packages[0].control_vote.outcome", "'drop'")},
		{"tally", "not the one in the journal", set(1, "packages[0].vote.votes[0].member", "'checker'")},
		{"tally", "which no vote came to", set(1, "packages[0].disposition", "'drop'")},
		{"failure", "yet shows packages", "UPDATE runs SET status = 'failed' WHERE seq = 4"},
		{"failure", "behind the objection", "UPDATE calls SET call = json_set(call, '$.error', 'cut off') WHERE call ->> 'step' = 'dissent'"},
		{"failure", "behind what builder", "DELETE FROM calls WHERE call ->> 'key' = 'vote/1/builder'"},
		{"decision", "no decision is on record", "UPDATE runs SET status = 'ratified' WHERE seq = 4"},
		{"decision", "its decision says rejected", "UPDATE runs SET status = 'ratified' WHERE seq = 2"},
		{"decision", "another text", "UPDATE decisions SET hash = 'ab' WHERE" + ofFirst},
		{"decision", "another text", "UPDATE decisions SET decision = json_set(decision, '$.hash', 'ab') WHERE" + ofFirst},
		{"decision", "each package once", "UPDATE decisions SET decision = json_set(decision, '$.packages[#]', 3) WHERE" + ofFirst},
		{"decision", "without accepting", set(1, "seat.tier", "'unverified'")},
		{"decision", "applied or settled", "UPDATE settlements SET package = 3"},
	} {
		t.Run(fmt.Sprint(i, " ", c.check), func(t *testing.T) {
			t.Parallel()
			damaged := w.withCopy(t)
			damaged.tamper(c.damage)
			out, errs := damaged.Exits(1, "check", "--json")
			mustContain(t, errs, "restore a backup")
			if !slices.ContainsFunc(decodeJSON[assembly.Audit](t, out).Breaches, func(b assembly.Breach) bool {
				return b.Check == c.check && strings.Contains(b.Detail, c.says)
			}) {
				t.Errorf("it found only %s", out)
			}
		})
	}
}
