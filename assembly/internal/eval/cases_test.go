package eval

import (
	"math/rand/v2"
	"testing"

	"dissonance/assembly/internal/protocol/weekly"
)

func TestTheAreaIsTheAssemblysSeparation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var outcomes []outcome
	beliefs := map[bool][]float64{}
	for i := range 60 {
		o := outcome{truth: i%3 > 0, belief: float64(random.IntN(4) + i%3)}
		outcomes, beliefs[o.truth] = append(outcomes, o), append(beliefs[o.truth], o.belief)
	}
	got, want := resample(len(outcomes), areaOf(outcomes)), round(weekly.Separation(beliefs[true], beliefs[false]))
	if got.Value != want || got.Low >= want || got.High <= want {
		t.Errorf("got %+v, want an interval around %v", got, want)
	}
}

func TestOnlyASharedBlindSpotIsAnExcessOfMistakes(t *testing.T) {
	var agreeable, some, others []outcome
	for i := range 80 {
		truth := i%2 == 0
		answer := func(wrong bool) outcome {
			return outcome{truth: truth, belief: float64(when(true, truth != wrong).hits)}
		}
		agreeable, some, others = append(agreeable, answer(!truth)), append(some, answer(i < 40)), append(others, answer(i%40 < 20))
	}
	for name, c := range map[string]struct {
		a, b   []outcome
		excess float64
	}{"two that always agree": {agreeable, agreeable, 0}, "independent ones": {some, others, 0}, "copies": {some, some, 0.25}} {
		if got := mistakes(c.a, c.b); got.Excess.Value != c.excess {
			t.Errorf("%s: %+v, with an excess of %v, want %v", name, got, got.Excess.Value, c.excess)
		}
	}
}

func TestMostLabelsAreHeldOut(t *testing.T) {
	tuning, err := ReadLabels("", Tuning)
	heldOut, other := ReadLabels("", HeldOut)
	if err != nil || other != nil || len(tuning)+len(heldOut) < 300 || len(heldOut) <= len(tuning) {
		t.Fatalf("%d for tuning and %d held out: %v, %v", len(tuning), len(heldOut), err, other)
	}
	for _, a := range tuning {
		for _, b := range heldOut {
			if a.Repository == b.Repository {
				t.Fatalf("%s is in both halves", a.Repository)
			}
		}
	}
}
