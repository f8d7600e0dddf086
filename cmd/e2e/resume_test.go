package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dissonance/assembly/run"
)

// eventful makes an assembly take every path: a retry, an amendment and a split vote.
func eventful(c chat) string {
	switch {
	case c.Asks("lesson") && strings.Contains(c.Prompt, "checker;") && !strings.Contains(c.Prompt, "did not count"):
		return "not JSON"
	case c.Asks("vote") && strings.Contains(c.Prompt, "<objection>") && strings.Contains(c.Prompt, "builder;"):
		return c.Reply("vote", `"defer"`)
	case strings.Contains(c.Prompt, "Package 2"):
		return c.Reply("response", `"drop"`)
	}
	return c.Reply("response", `"rebut"`)
}

// stall starts the command, and returns once it waits for the reply to call n.
func (w *world) stall(n int, otherwise script, args ...string) *exec.Cmd {
	w.t.Helper()
	w.Ollama.Script(func(c chat) string {
		if c.N == n {
			return "HANG"
		}
		return otherwise(c)
	})
	cmd := w.Command(args...)
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { _ = cmd.Process.Kill() })
	<-w.Ollama.Hanging
	return cmd
}

func texts(chats []chat) (all []string) {
	for _, c := range chats {
		all = append(all, c.Model+c.Text())
	}
	return all
}

func TestNothingIsLost(t *testing.T) {
	t.Parallel()
	whole := troubled(t, twoModels)
	whole.Ollama.Script(eventful)
	want, calls := whole.Convene(0), texts(whole.Ollama.Chats())
	if p := want.Packages[1]; p.Answer == nil || p.Answer.Response != run.Withdraw {
		t.Fatalf("package 2 was not answered: %+v", p)
	}

	for n := 1; n <= len(calls); n += 2 {
		t.Run(fmt.Sprint("stopped in call ", n), func(t *testing.T) {
			t.Parallel()
			w := troubled(t, twoModels)
			cmd := w.stall(n, eventful, "convene", troubledUntil, "--seed=1")
			if n%4 == 1 || cmd.Process.Signal(os.Interrupt) != nil {
				_ = cmd.Process.Kill()
			}
			_ = cmd.Wait() // it was stopped
			equal(t, "status", w.Run(0, "show").Status, run.Interrupted)

			got := w.Run(0, "resume", "latest")
			if diff := cmp.Diff(want.Result, got.Result); diff != "" {
				t.Error(diff)
			}
			if diff := cmp.Diff(slices.Insert(slices.Clone(calls), n, calls[n-1]), texts(w.Ollama.Chats())); diff != "" {
				t.Errorf("only the unfinished call may be repeated:\n%s", diff)
			}
			equal(t, "calls on record", got.Usage.Calls, len(calls))
		})
	}
}

func TestAFailingSeatGivesWay(t *testing.T) {
	t.Parallel()
	w := troubled(t, "gemma3:4b 4 gemma3\n"+twoModels)
	w.Settings("[members]\nmodel = \"smollm2:1.7b\"")
	failing := []string{"gemma3:4b"}
	w.Ollama.Script(func(c chat) string {
		if slices.Contains(failing, c.Model) && c.Asks("objection") && strings.Contains(c.Prompt, "F2:") {
			return "HTTP 500"
		}
		return c.Reply()
	})
	r := w.Convene(0)
	equal(t, "the seat", r.Seat.String(), "granite3.3:2b (IBM), independent")
	equal(t, "objections asked for: the successor makes all three", len(w.Ollama.Chats("objection")), 2+3)
	report, _ := w.Exits(0, "show")
	mustContain(t, report, "Gave up the seat: gemma3:4b", "HTTP 500")
	equal(t, "the models weighed", fmt.Sprint(r.Seat.Candidates[:2]),
		"[{gemma3:4b failed in the seat, and gave it up} {granite3.3:2b is seated in place of gemma3:4b, which failed}]")

	failing = append(failing, "granite3.3:2b")
	equal(t, "the last resort", w.Convene(0).Seat.String(), "smollm2:1.7b (Hugging Face), in-lineage")
	w.Settings("[members]\nmodel = \"smollm2:1.7b\"\n[seat]\nminimum_tier = \"independent\"")
	w.Convene(3)
	w.Convene(3, "--no-model")
}

func TestRulesOnlyIsNoFallback(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	w.Convene(0)
	w.Ollama.Install("")
	r := w.Convene(3)
	equal(t, "status", r.Status, run.SeatUnfilled)
	w.Ollama.Install(twoModels)
	equal(t, "status once resumed", w.Run(0, "resume", r.ID).Status, run.Pending)
	w.Exits(2, "resume", r.ID)
}

func TestResumingKeepsTheSeatApartFromTheMembers(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	cmd := w.stall(8, func(c chat) string { return c.Reply() }, "convene", troubledUntil)
	_, _ = cmd.Process.Kill(), cmd.Wait()
	w.Ollama.Install("smollm3:3b 3 llama\nsmollm2:1.7b 1.7 llama\ngemma3:1b 1 gemma3\n")
	r := w.Run(0, "resume")
	equal(t, "seating", r.Seat.Model+" "+r.Members.Model, "gemma3:1b smollm2:1.7b")
}

func TestOneRunAtATimeHasTheModels(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	first := w.stall(1, func(c chat) string { return c.Reply() }, "convene", troubledUntil)
	id := w.Run(0, "show").ID
	w.Exits(2, "resume", id)

	second := w.Command("convene", troubledUntil)
	progress, err := second.StderrPipe()
	if err != nil || second.Start() != nil {
		t.Fatal(err)
	}
	for seen, buffer := "", make([]byte, 4096); !strings.Contains(seen, "waiting for run "+id); {
		n, err := progress.Read(buffer)
		seen += string(buffer[:n])
		if err != nil {
			t.Fatalf("it did not wait:\n%s", seen)
		}
	}
	equal(t, "calls while the first run holds the models", len(w.Ollama.Chats()), 1)

	w.Exits(0, "cancel", id)
	_ = first.Wait() // it was cancelled
	equal(t, "the second run's error", second.Wait(), nil)
	equal(t, "the first run's status", w.Run(0, "show", id).Status, run.Cancelled)
	w.Exits(2, "resume", id)
}

func TestResumingDoesNotRaiseTheTier(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels).troubledWeek("house-model")
	w.Ollama.Script(func(chat) string { return "HTTP 500" })
	w.Convene(1)
	w.Ollama.Script(nil)
	equal(t, "the seat", w.Run(0, "resume").Seat.String(), "granite3.3:2b (IBM), unverified")
}

func TestEveryModelThatPlayedTheMembersStaysOutOfTheSeat(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	valid := func(c chat) string { return c.Reply() }
	cmd := w.stall(8, valid, "convene", troubledUntil)
	_, _ = cmd.Process.Kill(), cmd.Wait()
	w.Ollama.Install("granite3.3:2b 2.5 granite\ngemma3:1b 1 gemma3\n")
	cmd = w.stall(10, valid, "resume")
	_, _ = cmd.Process.Kill(), cmd.Wait()
	w.Ollama.Install("smollm2:1.7b 1.7 llama\ngemma3:1b 1 gemma3\nqwen3:0.6b 0.6 qwen3\n")
	equal(t, "the seat", w.Run(0, "resume").Seat.Model, "qwen3:0.6b")
	w.Exits(0, "check")
}

func TestARunResumesWhenItsSeatHasLostItsRoom(t *testing.T) {
	t.Parallel()
	w := troubled(t, "gemma3:12b 12 gemma3\n")
	cmd := w.stall(2, func(c chat) string { return c.Reply() }, "convene", troubledUntil)
	_, _ = cmd.Process.Kill(), cmd.Wait()
	w.Write("settings.toml", "[assembly]\ntime_budget = \"9h\"\n[machine]\nram = \"64GiB\"\nvram = \"0\"\n")
	equal(t, "status", w.Run(0, "resume").Status, run.Pending)
	equal(t, "first looks with room to think", len(w.Ollama.Chats("thoughts")), 1)
}

func TestALastMomentCancellationHolds(t *testing.T) {
	t.Parallel()
	w := troubled(t, "granite3.3:2b 2.5 granite\n")
	w.Ollama.Script(func(c chat) string {
		if c.N == 6 { // the last call
			_ = w.Command("cancel", "latest").Run() // its effect is what is tested
		}
		return c.Reply()
	})
	equal(t, "status", w.Convene(1).Status, run.Cancelled)

	cmd := w.stall(7, func(c chat) string { return c.Reply() }, "convene", troubledUntil)
	_, _ = cmd.Process.Kill(), cmd.Wait()
	if _, err := w.SQL().Exec("UPDATE runs SET cancel = 1 WHERE status = 'running'"); err != nil {
		t.Fatal(err)
	}
	equal(t, "status if it was killed before it noticed", w.Run(0, "show").Status, run.Cancelled)
	w.Exits(2, "resume")
	w.Exits(0, "check")
}

func TestAFinishedSeatGetsNoMembersOfUnknownBase(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels+"nous-capybara:1b 1 llama\n")
	w.Ollama.Script(func(c chat) string {
		if c.Asks("response") {
			return "HTTP 500"
		}
		return c.Reply()
	})
	w.Convene(1)
	w.Ollama.Script(nil)
	w.Settings("[members]\nmodel = \"nous-capybara:1b\"")
	_, errs := w.Exits(1, "resume")
	mustContain(t, errs, "no other model can stand in")
}
