package eval

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"dissonance/assembly/internal/protocol/weekly"
)

func TestWhoPassesTheAudition(t *testing.T) {
	excerpts, err := auditionExcerpts()
	if err != nil || len(excerpts) != 40 {
		t.Fatalf("%d excerpts, %v", len(excerpts), err)
	}
	var random *rand.Rand
	rightIn := func(share float64) func(float64) float64 {
		return func(truth float64) float64 { return math.Abs(truth - math.Floor(random.Float64()+1-share)) }
	}
	// Normal beliefs that lie this far apart have an area under the curve of 0.9.
	const apart = 1.812
	for name, c := range map[string]struct {
		believe     func(truth float64) float64
		least, most float64
	}{
		"a coin with probabilities": {func(float64) float64 { return random.Float64() }, 0.002, 0.005}, // 0.003 by the Mann-Whitney distribution
		"a coin with plain answers": {rightIn(0.5), 0.0005, 0.002},                                     // 30 or more of 40: 0.0011
		"one that always agrees":    {func(float64) float64 { return 1 }, 0, 0},
		"an area of 0.9":            {func(truth float64) float64 { return apart*truth + random.NormFloat64() }, 0.98, 1},
		"nine plain answers in ten": {rightIn(0.9), 0.98, 1},
	} {
		const tries = 40000
		passed, right, wrong := 0, make([]float64, len(excerpts)/2), make([]float64, len(excerpts)/2)
		random = rand.New(rand.NewPCG(1, 2))
		for range tries {
			for i := range right {
				right[i], wrong[i] = c.believe(1), c.believe(0)
			}
			if markAudition(right, wrong).Passed {
				passed++
			}
		}
		if share := float64(passed) / tries; share < c.least || share > c.most {
			t.Errorf("%s passes %.4f of the time, want %v to %v", name, share, c.least, c.most)
		}
	}
}

func TestMatchingWordsDoesNotPassTheAudition(t *testing.T) {
	excerpts, err := auditionExcerpts()
	if err != nil {
		t.Fatal(err)
	}
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	}
	var shared [2][]float64
	for i, e := range excerpts {
		common := slices.DeleteFunc(words(e.text), func(word string) bool { return !slices.Contains(words(e.question), word) })
		shared[i%2] = append(shared[i%2], float64(len(common)))
	}
	if area := weekly.Separation(shared[0], shared[1]); math.Abs(area-0.5) > 0.15 {
		t.Errorf("counting the question's words scores %.2f", area)
	}
}
