package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"dissonance/assembly/run"
	"dissonance/selector"
)

// recordedReplies holds what the real models said in TestRealAssembly. DISSONANCE_TEST_RECORD=1 writes it anew.
const recordedReplies = "testdata/replies.json"

// oneSignal keeps a real assembly short: only the recurring error is left of the troubled week.
const oneSignal = "[signals]\nmute = [\"stuck\", \"oscillating\", \"overload\", \"single-lineage\", \"no-deliberation\"]\n"

type transcribed struct {
	run.Run
	Transcript []run.Call `json:"transcript"`
}

func (w *world) transcript(id string) transcribed {
	w.t.Helper()
	out, _ := w.Exits(0, "show", id, "--transcript", "--json")
	return decodeJSON[transcribed](w.t, out)
}

// useRealOllama points the world at the real server, with the machine as it is.
func (w *world) useRealOllama(settings string) {
	w.t.Helper()
	address := os.Getenv("DISSONANCE_TEST_OLLAMA")
	if address == "" {
		w.t.Skip("DISSONANCE_TEST_OLLAMA does not name an Ollama with the test models")
	}
	w.Env = append(w.Env, "OLLAMA_HOST="+address)
	w.Write("settings.toml", settings)
}

func checkRealAssembly(w *world, r run.Run) {
	w.t.Helper()
	equal(w.t, "seating", fmt.Sprint(r.Seat.Model, " ", r.Members.Model), "granite3.3:2b smollm2:1.7b")
	equal(w.t, "tier", r.Seat.Tier, selector.Independent)
	equal(w.t, "status", r.Status, run.Pending)
	equal(w.t, "the first objection's source", r.Objections[0].Source, run.FromSeat)
	handoff, _ := w.Exits(0, "ratify", r.ID, "--yes", "--package=1")
	mustContain(w.t, handoff, "command not found")
}

func TestRealAssembly(t *testing.T) {
	w := troubled(t, "")
	w.useRealOllama(oneSignal)
	r := w.Convene(0)
	report, _ := w.Exits(0, "show")
	t.Log(report)
	checkRealAssembly(w, r)
	if os.Getenv("DISSONANCE_TEST_RECORD") == "" {
		return
	}
	var replies []string
	for _, call := range w.transcript(r.ID).Transcript {
		if call.Fault != "" {
			call.Reply = "CUT " + call.Reply
		}
		replies = append(replies, call.Reply)
	}
	text, _ := json.MarshalIndent(replies, "", "  ")
	if err := os.WriteFile(recordedReplies, append(text, '\n'), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestRecordedAssembly(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(recordedReplies)
	if err != nil {
		t.Fatal(err)
	}
	replies, w := decodeJSON[[]string](t, string(text)), troubled(t, twoModels)
	w.Settings(oneSignal)
	w.Ollama.Script(func(c chat) string { return replies[min(c.N, len(replies))-1] })
	checkRealAssembly(w, w.Convene(0))
	equal(t, "calls", len(w.Ollama.Chats()), len(replies))
}

// frugality measures a transcript. The reusable share assumes the least of a server:
// that it remembers only the prompt before, and nothing across a change of model.
func frugality(calls []run.Call) (reusable float64, loads int) {
	var shared, sent int
	var last run.Call
	for _, call := range calls {
		text, before := call.System+call.Prompt, last.System+last.Prompt
		if call.Model != last.Model {
			before, loads = "", loads+1
		}
		for i := 0; i < min(len(text), len(before)) && text[i] == before[i]; i++ {
			shared++
		}
		sent, last = sent+len(text), call
	}
	return float64(shared) / float64(sent), loads
}

func TestPromptsShareTheirPrefix(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Ollama.Script(eventful)
	if reusable, loads := frugality(w.transcript(w.Convene(0).ID).Transcript); reusable < 0.5 || loads != 3 {
		t.Errorf("%.0f%% of what was sent is reusable, with %d model loads", 100*reusable, loads)
	}
}

// BenchmarkEval puts the held-out packages to the real models, each in the seat in turn.
func BenchmarkEval(b *testing.B) {
	w := newWorld(b, "")
	w.useRealOllama("")
	for b.Loop() {
		for _, trial := range w.Run(0, "eval", "--items=72", "--in-full=0", "--swap").Evaluation.Trials {
			self := trial.Contrasts[slices.IndexFunc(trial.Contrasts, func(c run.Contrast) bool { return c.Against == "self-critique" })]
			b.ReportMetric(100*self.Found.Value, "more-found/"+trial.Seat)
			b.ReportMetric(100*self.FalseAlarms.Value, "more-false-alarms/"+trial.Seat)
		}
	}
}

// BenchmarkAssembly holds the Gas Town week's assembly on the real models, with three members.
// DISSONANCE_TEST_SEED gives the seed, and DISSONANCE_TEST_DB a blackboard to keep the run in.
func BenchmarkAssembly(b *testing.B) {
	w := newWorld(b, "")
	w.useRealOllama("[assembly]\nreflectors = 2\n")
	bundle, _ := filepath.Abs("../../../shared/samples/git/gastown.bundle")
	w.Repo, w.DB = filepath.Join(w.Home, "gastown"), cmp.Or(os.Getenv("DISSONANCE_TEST_DB"), w.DB)
	if out, err := exec.Command("git", "clone", "-q", bundle, w.Repo).CombinedOutput(); err != nil {
		b.Skipf("the Gas Town history is not in ../shared: %s", out)
	}
	for b.Loop() {
		r := w.Run(0, "convene", "--until=2026-02-21T00:00:00Z", "--seed="+cmp.Or(os.Getenv("DISSONANCE_TEST_SEED"), "1"))
		calls := w.transcript(r.ID).Transcript
		reusable, loads := frugality(calls)
		if r.Usage.OutputTokens > 2000 || reusable < 0.5 {
			b.Errorf("it wrote %d tokens of the 2,000 allowed, and %.0f%% of what it sent was reusable", r.Usage.OutputTokens, 100*reusable)
		}
		b.ReportMetric(float64(r.Usage.OutputTokens), "tokens-written")
		b.ReportMetric(float64(r.Usage.PromptTokens), "tokens-sent")
		b.ReportMetric(100*reusable, "%reusable")
		b.ReportMetric(float64(loads), "loads")
		b.ReportMetric(100*(r.Usage.WallSeconds/r.Usage.ModelSeconds-1), "%over-model-time")
		b.ReportMetric(float64(len(slices.DeleteFunc(calls, func(c run.Call) bool { return c.Error == "" }))), "invalid-replies")
	}
}
