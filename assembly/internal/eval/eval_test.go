package eval

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"dissonance/assembly/run"
)

// criticWith is an arm that objects to flawed and to sound items with the given chances.
func criticWith(random *rand.Rand, items int, finds, alarms float64) arm {
	var a arm
	for i := range items {
		flawed := i%2 == 0
		a.marks = append(a.marks, mark{found: when(flawed, random.Float64() < finds), alarms: when(!flawed, random.Float64() < alarms)})
	}
	return a
}

func TestIntervalsHoldTheTrueRateNineteenTimesInTwenty(t *testing.T) {
	const experiments = 150
	random := rand.New(rand.NewPCG(1, 2))
	rateHeld, contrastHeld, width := 0, 0, 0.0
	for range experiments {
		a, b := criticWith(random, 48, 0.8, 0.1), criticWith(random, 48, 0.5, 0.3)
		x, y := a.columns(), b.columns()
		if found := rate(x.found); found.Low <= 0.8 && 0.8 <= found.High {
			rateHeld++
		}
		score := estimate(term{1, x.found}, term{-1, x.alarms}, term{-1, y.found}, term{1, y.alarms})
		width += score.High - score.Low
		if score.Low <= 0.5 && 0.5 <= score.High {
			contrastHeld++
		}
	}
	// The normal interval of that contrast is 2 × 1.96 × √(0.71/24) = 0.67 wide.
	width /= experiments
	if rateHeld < 135 || contrastHeld < 135 || width < 0.6 || width > 0.74 {
		t.Errorf("of %d intervals, %d held the rate and %d the contrast, which was %.2f wide", experiments, rateHeld, contrastHeld, width)
	}
}

func TestAContrastIsPaired(t *testing.T) {
	a := criticWith(rand.New(rand.NewPCG(3, 4)), 100, 0.5, 0.5)
	alone, paired := a.figures().Found, contrast(a, a).Found
	if paired.Value != 0 || paired.High-paired.Low > (alone.High-alone.Low)/3 {
		t.Errorf("an arm less itself is %+v, and alone %+v", *paired, *alone)
	}
}

func TestAFewCasesAreNeverCertain(t *testing.T) {
	if three := rate([]score{{1, 1}, {1, 1}, {1, 1}}); three.Value != 1 || three.High != 1 || three.Low > 0.6 {
		t.Errorf("three hits in three give %+v", *three)
	}
	if none := rate([]score{{}, {}}); none != nil {
		t.Errorf("no chances give %+v", *none)
	}
}

func TestAFailedItemCountsForNeitherArm(t *testing.T) {
	hit, miss := mark{found: score{1, 1}}, mark{found: score{0, 1}}
	a, b := arm{marks: []mark{hit, {failed: true}}}, arm{marks: []mark{hit, miss}}
	if figures, less := a.figures(), contrast(a, b).Found; figures.Failed != 1 || figures.Found.Value != 1 || less.Value != 0 || less.Of != 1 {
		t.Errorf("found %+v with %d failed, and %+v more than the other", *figures.Found, figures.Failed, *less)
	}
}

func TestHeldOutSeedsShareNoScenarioWithTheOthers(t *testing.T) {
	causes := func(seed int) map[string]bool {
		items, err := bench{plan: Plan{Seed: seed, Items: 120}, set: Packages}.packageItems()
		if err != nil {
			t.Fatal(err)
		}
		seen, keys := map[string]bool{}, map[string]int{}
		for _, it := range items {
			seen[regexp.MustCompile(`The team wrote: .*`).FindString(it.shown)], keys[it.key] = true, keys[it.key]+1
		}
		if len(keys) != 7 || keys[sound] != 60 || keys["side effect"] != 10 {
			t.Errorf("seed %d has the keys %v", seed, keys)
		}
		return seen
	}
	tuned := causes(FirstHeldOutSeed - 1)
	for cause := range causes(FirstHeldOutSeed) {
		if tuned[cause] {
			t.Errorf("both have %q", cause)
		}
	}
}

func TestNoPromptRepeatsTheGeneratorsWords(t *testing.T) {
	phrases := func(text string) (all []string) {
		words := regexp.MustCompile(`[a-z]+`).FindAllString(strings.ToLower(text), -1)
		for i := 4; i <= len(words); i++ {
			all = append(all, strings.Join(words[i-4:i], " "))
		}
		return all
	}
	generated := map[string]bool{}
	for _, text := range regexp.MustCompile(`(?m)^[^#].*`).FindAllString(string(scenariosFile)+string(stepsFile), -1) {
		for _, phrase := range phrases(text) {
			generated[phrase] = true
		}
	}
	prompts, _ := filepath.Glob("../protocol/*/prompts/*.tmpl")
	if len(prompts) == 0 {
		t.Fatal("no prompts were found")
	}
	for _, path := range append(prompts, "../protocol/weekly/objection_worded.go") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, phrase := range phrases(string(text)) {
			if generated[phrase] {
				t.Errorf("%s holds %q", path, phrase)
			}
		}
	}
}

func TestASumsKeyFollowsFromItsWords(t *testing.T) {
	for _, q := range (bench{plan: Plan{Seed: 5, Items: 300}, set: Answers}).sums() {
		jobs := 0
		for _, clause := range strings.Split(q.question, ". ") {
			n := 1
			for _, digits := range regexp.MustCompile(`\d+`).FindAllString(clause, -1) {
				factor, _ := strconv.Atoi(digits)
				n *= factor
			}
			switch {
			case strings.Contains(clause, "doubles"):
				jobs *= 2
			case strings.Contains(clause, "taken off"):
				jobs -= n
			case !strings.HasPrefix(clause, "How"):
				jobs += n
			}
		}
		if strconv.Itoa(jobs) != q.key || jobs < 0 {
			t.Errorf("%s The key is %s, and the words give %d", q.question, q.key, jobs)
		}
	}
}

func TestEachStepIsNamedOnlyByItsOwnMarks(t *testing.T) {
	file, err := decodeData[struct{ Step []step }](stepsFile)
	if err != nil {
		t.Fatal(err)
	}
	for i, s := range file.Step {
		for j, other := range file.Step {
			for _, text := range []string{other.Sound, other.Flawed} {
				if strings.Contains(strings.ToLower(text), s.Marks[0]) != (i == j) {
					t.Errorf("the mark %q and the step %q", s.Marks[0], text)
				}
			}
		}
	}
}

func TestTheBestConstantOnTraces(t *testing.T) {
	var text string
	for _, mistake := range []string{"1", "null", "1", "0", "1"} {
		text += `{"input":"Who has the ball?","steps":["Ann has it.","She swaps with Bo."],"mistake_index":` + mistake + "}\r\n"
	}
	if best := bestConstantOn(t, text); best.Answer != "step 1" || best.Right.Value != 0.6 || best.Right.Of != 5 {
		t.Errorf("the best constant is %+v", *best)
	}
}

func TestTheBestConstantOnShuffledObjects(t *testing.T) {
	text, err := os.ReadFile("../../../../shared/eval/big-bench-mistake/tracking_shuffled_objects.jsonl")
	if err != nil {
		t.Skip("the shared samples are absent")
	}
	if best := bestConstantOn(t, string(text)); best.Answer != "step 3" || best.Right.Value != 0.463 || best.Right.Of != 300 {
		t.Errorf("the best constant is %+v", *best)
	}
}

func bestConstantOn(t *testing.T, text string) *run.Baseline {
	t.Helper()
	traces, err := SampleTraces(text, 1000, 1)
	if err != nil {
		t.Fatal(err)
	}
	var keys []string
	for _, it := range (bench{plan: Plan{Traces: traces}}).traceItems() {
		keys = append(keys, it.key)
	}
	return bestConstant(keys)
}

func TestACouncilsNumberIsReadOnlyWhereItIsPlain(t *testing.T) {
	for text, want := range map[string]string{
		"It holds 42[?] jobs.": "42", "42 jobs, after 3 are taken off.": "42", "1,042.0 jobs.": "1042", "It holds 45.": "45", "41 or 42.": "", "Many jobs.": "",
	} {
		if got, plain := numberIn(text, "A queue holds 45 jobs. Then 3 are taken off it."); plain != (want != "") || plain && got != want {
			t.Errorf("%q is read as %q, %v", text, got, plain)
		}
	}
}
