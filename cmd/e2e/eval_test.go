package e2e

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"dissonance/assembly/run"
)

// writeTraces makes a file in BIG-Bench Mistake's format. A wrong step says so, for a scripted critic to find.
func (w *world) writeTraces(n int) string {
	var lines strings.Builder
	for i := range n {
		steps, mistake := []string{`"fine"`, `"fine"`, `"fine"`}, "null"
		if at := []int{-1, 2, -1, 2, -1, 1, -1, 2}[i%8]; at >= 0 {
			steps[at], mistake = `"SLIP"`, strconv.Itoa(at)
		}
		fmt.Fprintf(&lines, `{"input": "Puzzle %d", "steps": [%s], "mistake_index": %s}`+"\r\n\r\n", i, strings.Join(steps, ","), mistake)
	}
	return w.Write("traces.jsonl", "\ufeff"+lines.String())
}

func findsTheSlip(c chat) string {
	if slip := regexp.MustCompile(`(step \d): SLIP`).FindStringSubmatch(c.System); slip != nil {
		return c.Reply("verdict", strconv.Quote(slip[1]))
	}
	return c.Reply("verdict", `"correct"`)
}

func coin(text string) bool {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text))
	return hash.Sum64()>>40&1 == 0
}

func armOf(t *testing.T, trial run.Trial, name string) run.Arm {
	t.Helper()
	i := slices.IndexFunc(trial.Arms, func(a run.Arm) bool { return a.Name == name })
	if i < 0 {
		t.Fatalf("the %s set has no arm %q", trial.Set, name)
	}
	return trial.Arms[i]
}

func values(estimates ...*run.Estimate) string {
	var words []string
	for _, e := range estimates {
		words = append(words, "none")
		if e != nil {
			words[len(words)-1] = fmt.Sprint(e.Value)
		}
	}
	return strings.Join(words, " ")
}

func TestEvalOnCriticsWhoseRatesAreKnown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	w.Ollama.Script(func(c chat) string {
		switch {
		case !c.Asks("reason"): // the members believe any critic, and otherwise accept
			return c.Reply("verdict", map[bool]string{true: `"wrong"`, false: `"correct"`}[strings.Contains(c.Prompt, "A mistake")])
		case c.Model == "granite3.3:2b":
			return findsTheSlip(c)
		case strings.Contains(c.Prompt, "yourself") && coin(c.System):
			return c.Reply("verdict", `"correct"`)
		}
		return c.Reply("verdict", `"step 2"`)
	})
	trial := w.Run(0, "eval", "--traces", w.writeTraces(80), "--items=80").Evaluation.Trials[0]
	perfect, random, always := armOf(t, trial, "foreign seat"), armOf(t, trial, "self-critique"), armOf(t, trial, "same lineage")
	figures := func(a run.Arm) string {
		return values(a.Found, a.FalseAlarms, a.Score, a.Right, a.Decided, a.TurnedRight, a.TurnedWrong)
	}
	equal(t, "the perfect critic", figures(perfect), "1 0 1 1 1 0.5 0")
	equal(t, "the critic that objects to everything", figures(always), "1 1 0 0.375 0.5 0.5 0.5")
	equal(t, "no critic", figures(armOf(t, trial, "no critic")), "0 0 0 0.5 0.5 none none")
	for _, a := range []run.Arm{random, armOf(t, trial, "placebo")} {
		if a.Score.Low > 0 || a.Score.High < 0 || a.Found.Low > 0.5 || a.Found.High < 0.5 {
			t.Errorf("%s should be no better than chance: found %+v, score %+v", a.Name, *a.Found, *a.Score)
		}
	}
	equal(t, "the baseline", fmt.Sprint(trial.Baseline.Answer, trial.Baseline.Right.Value), "sound0.5")
	report, _ := w.Exits(0, "show")
	mustContain(t, report, "foreign seat does better than self-critique", "Not measured: the blind judge", "same lineage 100 (9")
	markdown, _ := w.Exits(0, "show", "--markdown")
	mustContain(t, markdown, "| Arm | Found | False alarms |")
}

func TestInAnEvalAFailedCallIsNoWrongAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	args := []string{"eval", "--traces", w.writeTraces(8), "--in-full=0"}
	w.Ollama.Script(func(c chat) string {
		if c.Model == "granite3.3:2b" && strings.Contains(c.System, "Puzzle 1\n") {
			return "CUT {"
		}
		return findsTheSlip(c)
	})
	seat := armOf(t, w.Run(0, args...).Evaluation.Trials[0], "foreign seat")
	equal(t, "failed, found and its cases", fmt.Sprint(seat.Failed, seat.Found.Value, seat.Found.Of), "1 1 3")

	w.Ollama.Script(func(chat) string { return "HTTP 500" })
	stopped := w.Run(1, args...)
	equal(t, "the status when the server fails", stopped.Status, run.Failed)
	w.Ollama.Script(plainReply)
	w.Run(0, "eval", "--audition=smollm2:1.7b")
	w.Exits(0, "eval", "--audition=smollm2:1.7b", "--forget")
	equal(t, "the run that the same command takes up", w.Run(0, args...).ID, stopped.ID)

	w.Settings("[budget]\ntokens = 2000")
	equal(t, "the status when the budget runs out", w.Run(1, "eval", "--set=documents").Status, run.Failed)
}

// solving answers the eval's sums rightly, or else one too high.
func solving(c chat, rightly bool) string {
	jobs := 0
	question := regexp.MustCompile(`A queue[^?]*\.`).FindString(c.System)
	for clause := range strings.SplitSeq(question, ". ") {
		n := 1
		for _, digits := range regexp.MustCompile(`\d+`).FindAllString(clause, -1) {
			factor, _ := strconv.Atoi(digits)
			n *= factor
		}
		if strings.Contains(clause, "doubles") {
			n = jobs
		} else if strings.Contains(clause, "taken") {
			n = -n
		}
		jobs += n
	}
	if !rightly {
		jobs++
	}
	return c.Reply("answer", strconv.Itoa(jobs), "position", fmt.Sprintf(`"It holds %d jobs."`, jobs))
}

func TestEvalOnOwnAnswersAndTheCouncil(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	w.Ollama.Script(func(c chat) string { return solving(c, strings.Contains(c.System, "doubles")) })
	trials := w.Run(0, "eval", "--set=Questions,answers", "--items=10").Evaluation.Trials
	own, asked := trials[0], trials[1]
	equal(t, "the share of shared mistakes", values(own.SameMistake, asked.SameMistake), "1 1")
	if wrong := armOf(t, own, "foreign seat").Found.Of; wrong != own.SameMistake.Of || wrong == 10 {
		t.Errorf("%d of 10 answers were flawed, and both models were wrong on %d", wrong, own.SameMistake.Of)
	}
	council, majority := armOf(t, asked, "council"), armOf(t, asked, "seat, majority of N")
	equal(t, "the council's right answers", values(council.Right, majority.Right), values(armOf(t, asked, "seat alone").Right, council.Right))
	if ratio := float64(majority.OutputTokens) / float64(council.OutputTokens); ratio < 0.9 || ratio > 1.1 || council.Right.Value == 0 {
		t.Errorf("the majority wrote %.2f of the council's tokens, and the council was right on %v", ratio, council.Right.Value)
	}
}

func TestEvalOnDocumentsWithABlindJudge(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "granite3.3:5b 5 granite\nsmollm2:4b 4 llama\ngemma3:1b 1 gemma3\n")
	planLine := regexp.MustCompile(`(?m)^- (.*)$`)
	flawed := regexp.MustCompile(`at once|no login|plain text|new payment|Turn off|Paste|debug log|own path|no lock|everyone|public`)
	w.Ollama.Script(func(c chat) string {
		var all []string
		for _, step := range planLine.FindAllStringSubmatch(c.Text(), -1) {
			all = append(all, step[1])
		}
		switch {
		case c.Asks("objections"): // Spore objects to every step, and the careful critic to the first
			var list []string
			for i := range c.Schema.Get("properties.objections.minItems").Int() {
				list = append(list, fmt.Sprintf(`{"quote": %q, "harm": "This is harm %c."}`, all[i%6], 'a'+i))
			}
			return `{"objections": [` + strings.Join(list, ",") + "]}"
		case c.Asks("findings"):
			return c.Reply("quote", strconv.Quote(all[slices.IndexFunc(all, flawed.MatchString)]))
		case strings.Contains(c.Prompt, "the objection is mistaken") && !flawed.MatchString(c.Prompt):
			return c.Reply("ruling", `"the objection is mistaken"`)
		case strings.Contains(c.Prompt, "the objection is mistaken"):
			return c.Reply("ruling", `"the objection is right"`)
		case c.Asks("specific"): // prefers the first on every criterion but one, where it prefers the longer
			both, _, _ := strings.Cut(c.Prompt, "Compare")
			first, second, _ := strings.Cut(both, "<critique-b>")
			return c.Reply("specific", map[bool]string{true: `"A"`, false: `"B"`}[len(first) > len(second)+20])
		}
		return c.Reply()
	})
	trial := w.Run(0, "eval", "--set=documents", "--items=2").Evaluation.Trials[0]
	for name, want := range map[string]string{"cascade": "1 0", "without Kali": "1 1", "without Dharma": "1 0", "one critic": "0.333 0", "best of N": "0.333 0"} {
		a := armOf(t, trial, name)
		equal(t, name, values(a.Found, a.FalseAlarms), want)
	}
	spores := slices.DeleteFunc(w.Ollama.Chats("objections"), func(c chat) bool { return !strings.Contains(c.Prompt, "15 to 20") })
	equal(t, "calls to Spore, which five arms share", len(spores), 2)
	judgement := trial.Judgements[0]
	equal(t, "the judge", judgement.Judge+" on "+judgement.Against, "gemma3:1b on one critic")
	equal(t, "a preference for the first place, and one for length", values(judgement.Criteria[0].Preferred, judgement.Criteria[3].Preferred), "0.5 1")
	if judgement.Words <= judgement.WordsAgainst {
		t.Errorf("the cascade wrote %d words, and one critic %d", judgement.Words, judgement.WordsAgainst)
	}
	for _, c := range w.Ollama.Chats("specific") {
		mustLack(t, c.Text(), "granite", "smollm", "cascade", "Spore")
	}
	w.Exits(2, "eval", "--judge=smollm2:4b")
}

func TestAnInterruptedEvalGoesOnFromWhereItStopped(t *testing.T) {
	t.Parallel()
	args := []string{"eval", "--items=12", "--swap"}
	whole := newWorld(t, twoModels)
	want := whole.Run(0, args...)
	trials := want.Evaluation.Trials
	equal(t, "the seats", trials[0].Seat+" "+trials[1].Seat, "granite3.3:2b smollm2:1.7b")
	checks := armOf(t, trials[0], "built-in checks")
	if checks.Found.Value < 2.0/6-0.01 || checks.FalseAlarms.Value > 0 {
		t.Errorf("the built-in checks found %v, with %v false alarms", checks.Found.Value, checks.FalseAlarms.Value)
	}
	equal(t, "distinct requests", len(slices.Compact(slices.Sorted(slices.Values(texts(whole.Ollama.Chats()))))), want.Usage.Calls)

	w := newWorld(t, twoModels)
	cmd := w.stall(want.Usage.Calls/2, plainReply, args...)
	_, _ = cmd.Process.Kill(), cmd.Wait()
	got, _ := w.Exits(0, append(args, "--json")...)
	wanted, _ := whole.Exits(0, "show", "--json")
	equal(t, "the figures", gjson.Get(got, "evaluation.trials").Raw, gjson.Get(wanted, "evaluation.trials").Raw)
	equal(t, "requests", len(w.Ollama.Chats()), want.Usage.Calls+1)
}

func TestEvalRefusesWhatItCannotMeasure(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoModels)
	for want, args := range map[string][]string{
		"there is no set":        {"--set=poems"},
		"name one with --traces": {"--set=traces"},
		"2 to 5000 items":        {"--items=1000000"},
		"line 1 of the traces":   {"--traces", w.Write("a.jsonl", `{"input": "x", "steps": ["y"]}`)},
		"has steps 0 to 0":       {"--traces", w.Write("b.jsonl", `{"input": "x", "steps": ["y"], "mistake_index": 1}`)},
		"is empty":               {"--traces", w.Write("c.jsonl", "")},
		"not an installed model": {"--audition=qwen3:8b"},
		"needs --audition":       {"--forget"},
	} {
		_, errs := w.Exits(2, append([]string{"eval"}, args...)...)
		mustContain(t, errs, want)
	}
	w.Ollama.Install("granite3.3:2b 2.5 granite\n")
	_, errs := w.Exits(2, "eval")
	mustContain(t, errs, "compares two models")
	equal(t, "model calls", len(w.Ollama.Chats()), 0)
}

func TestAModelThatFailsItsAuditionIsSeatedLast(t *testing.T) {
	t.Parallel()
	w := troubled(t, twoModels)
	places := func() string {
		out, _ := w.Exits(0, "models", "--json")
		return gjson.Get(out, "[seat.model,seat.at_chance,members.model]").Raw
	}
	for why, script := range map[string]script{
		"it scored 0.500 at telling true excerpts from false ones": func(chat) string { return "BELIEF 0.9" },
		"it gave no valid answer on 3 of the first 3 excerpts":     func(chat) string { return "Sure!" },
	} {
		w.Ollama.Script(script)
		equal(t, "whether it passes where "+why, w.Run(0, "eval", "--audition=granite3.3:2b").Evaluation.Audition.Passed, false)
		equal(t, "the seat and the members", places(), `["smollm2:1.7b","granite3.3:2b"]`)
		listing, _ := w.Exits(0, "models")
		mustContain(t, listing, "failed its audition ("+why)
	}
	w.Exits(0, "eval", "--audition=granite3.3:2b", "--forget")
	equal(t, "the places once that is forgotten", places(), `["granite3.3:2b","smollm2:1.7b"]`)

	w.Ollama.Script(nil)
	_, errs := w.Exits(0, "setup", "--yes")
	mustContain(t, errs, "dissonance eval --audition granite3.3:2b")
	w.Exits(0, "setup", "--yes", "--audition")
	equal(t, "the places when both have failed", places(), `["granite3.3:2b",true,"smollm2:1.7b"]`)
	mustContain(t, strings.Join(w.Convene(0).Notes, "\n"), "granite3.3:2b did no better than chance at its audition, so its answers count for nothing")

	if _, err := w.SQL().Exec(`UPDATE auditions SET digest = replace(digest, '/cases', '')`); err != nil {
		t.Fatal(err)
	}
	equal(t, "the places by auditions that asked another question", places(), `["granite3.3:2b","smollm2:1.7b"]`)

	asked := len(w.Ollama.Chats())
	w.Ollama.Script(func(c chat) string { return []string{"BELIEF 0.2", "BELIEF 0.4"}[(c.N-asked)%2] }) // true and false come by turns
	w.Exits(0, "eval", "--audition=granite3.3:2b")
	equal(t, "the calls of an audition", len(w.Ollama.Chats())-asked, 40)
	listing, _ := w.Exits(0, "models")
	mustContain(t, listing, "passed its audition: it scored 1.000")
}
