package eval

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestWhoPassesTheAudition(t *testing.T) {
	excerpts, err := auditionExcerpts()
	if err != nil || len(excerpts) != 32 {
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
		"a coin with probabilities": {func(float64) float64 { return random.Float64() }, 0.004, 0.01}, // 0.007 by the exact Mann-Whitney distribution
		"a coin with plain answers": {rightIn(0.5), 0.002, 0.005},                                     // 24 or more of 32: 0.0035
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
