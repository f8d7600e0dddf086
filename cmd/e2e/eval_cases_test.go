package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"dissonance/assembly/run"
)

// labelledWeek has four true cases and a false one, as its first run holds them.
func labelledWeek(t *testing.T) (*world, run.Run) {
	w := newWorld(t, twoModels).naggingWeek()
	if out, err := exec.Command("git", "init", w.Repo).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	return w, w.Convene(0, "--no-model")
}

// twoMinds has Granite right throughout, and SmolLM wrong about the false case and one true one.
func twoMinds(c chat) string {
	if c.Model == "granite3.3:2b" {
		return seated("tests")(c)
	}
	return seated("fail")(c)
}

func caseFigures(trial *run.CaseTrial) string {
	lines := []string{fmt.Sprint(trial.True, trial.False, trial.Missing, trial.Mistakes.Members, trial.Mistakes.Seat, trial.Mistakes.Both)}
	for _, a := range trial.Arms {
		lines = append(lines, fmt.Sprint(a.Name, " ", values(a.Struck, a.Kept, a.Area), " ", a.Questions))
	}
	return strings.Join(lines, "; ")
}

const twoMindsArms = " 2 0 0; no seat 0 1 0.5 0; self-check 0 0.75 0.375 9; seat 1 1 1 9; both together 0 1 0.875 18"

func TestLabelledCasesAreReadFromClones(t *testing.T) {
	t.Parallel()
	w, first := labelledWeek(t)
	signal := first.Evidence.Retrospective.Signals[0]
	row := func(half, repository, id string, truth bool) string {
		return fmt.Sprintf("%s\t%s\t2026-03-09\t%s\t%s\t%s\t%t\r\n", half, repository, signal.Kind, signal.Subject, id, truth)
	}
	labels := "\ufeff" + row("held-out", "acme/shop", "gone", true) + row("held-out", "acme/mill", "1", true) + row("tuning", "acme/farm", "2", true)
	for i, c := range first.Packages[0].Cases {
		labels += row("held-out", "acme/shop", c.ID(), i < 4)
	}
	args := []string{"eval", "--clones", w.Home, "--labels", w.Write("labels.tsv", labels), "--teams=held-out"}
	w.Ollama.Script(func(c chat) string {
		if c.N > 11 {
			return "HTTP 500"
		}
		return twoMinds(c)
	})
	stopped := w.Run(1, args...)
	failures := len(w.Ollama.Chats()) - 11
	w.Ollama.Script(twoMinds)
	r := w.Run(0, args...)
	equal(t, "the run and its calls", fmt.Sprint(r.ID, len(w.Ollama.Chats())-failures), fmt.Sprint(stopped.ID, 18))
	equal(t, "the figures", caseFigures(r.Evaluation.Cases), "4 1 2"+twoMindsArms)
	item := r.Evaluation.Cases.Findings[0].Items[4]
	equal(t, "an item", fmt.Sprintf("%s %s %.2f", item.ID, item.Label, item.Beliefs["smollm2:1.7b"]), first.Packages[0].Cases[4].ID()+" false 0.95")
	report, _ := w.Exits(0, "show", r.ID)
	mustContain(t, report, "4 true and 1 false cases", "no clone of acme/mill", "the clone of acme/shop lacks them")
	mustLack(t, report, "acme/farm", "volcano")

	for want, args := range map[string][]string{
		"no labelled case": {"--set=cases"},
		"holds no clone":   {"--clones", w.Home},
		"--teams is":       {"--clones", w.Home, "--teams=mine"},
		"with --clones":    {"--teams=tuning"},
		"line 1":           {"--clones", w.Home, "--labels", w.Write("bad.tsv", "a\tb\n")},
	} {
		_, errs := w.Exits(2, append([]string{"eval"}, args...)...)
		mustContain(t, errs, want)
	}
}

func TestAPersonsMarksAreLabels(t *testing.T) {
	t.Parallel()
	w, first := labelledWeek(t)
	signal, db := first.Evidence.Retrospective.Signals[0], w.SQL()
	for i, c := range first.Packages[0].Cases {
		_, err := db.Exec(`INSERT INTO case_marks (project, kind, subject, id, conversation, happened, called, time, seat, doubted, counted)
			SELECT project_id, ?, ?, ?, ?, 0, ?, 0, '', 0, 0 FROM runs`, signal.Kind, signal.Subject, c.ID(), c.Conversation, map[bool]string{true: "right", false: "wrong"}[i < 4])
		if err != nil {
			t.Fatal(err)
		}
	}
	w.Ollama.Script(twoMinds)
	equal(t, "the figures", caseFigures(w.Run(0, "eval", "--set=cases").Evaluation.Cases), "4 1 0"+twoMindsArms)
}
