package eval

import (
	"math"
	"math/rand/v2"
	"slices"

	"dissonance/assembly/run"
)

const resamples = 2000

// A score is so many hits out of so many chances, on one item.
type score struct{ hits, of int }

// when is one chance, if the item gives one.
func when(chance, hit bool) score {
	switch {
	case !chance:
		return score{}
	case hit:
		return score{1, 1}
	}
	return score{0, 1}
}

// A term is a rate, item by item, that a figure adds or subtracts.
type term struct {
	sign   float64
	scores []score
}

func (t term) sums(weights []float64) (hits, of float64) {
	for i, item := range t.scores {
		hits, of = hits+weights[i]*float64(item.hits), of+weights[i]*float64(item.of)
	}
	return hits, of
}

// estimate returns the sum of the terms with its 95% interval, or nil if one of them never had a chance.
//
// It is a paired bootstrap: each draw of items serves all terms. A draw also gives each rate about half
// a hit and half a miss (Jeffreys' prior), or else three hits in three would claim to be certain.
func estimate(terms ...term) *run.Estimate {
	n := len(terms[0].scores)
	figure, weights := run.Estimate{Of: math.MaxInt}, evenly(n)
	for _, t := range terms {
		hits, of := t.sums(weights)
		if of == 0 {
			return nil
		}
		figure.Value, figure.Of = figure.Value+t.sign*hits/of, min(figure.Of, int(of))
	}
	random, draws := rand.New(rand.NewPCG(0, 0)), make([]float64, resamples)
	half := func() float64 { x := random.NormFloat64(); return x * x / 2 }
	for d := range draws {
		redraw(random, weights)
		for _, t := range terms {
			hits, of := t.sums(weights)
			hit, miss := half(), half()
			draws[d] += t.sign * (hits + hit) / (of + hit + miss)
		}
	}
	return bounded(figure, draws)
}

// resample is the plain bootstrap of any figure of n weighted items. It is nil where the figure is not defined.
func resample(n int, figure func(weights []float64) (value float64, defined bool)) *run.Estimate {
	random, weights := rand.New(rand.NewPCG(0, 0)), evenly(n)
	value, defined := figure(weights)
	if !defined {
		return nil
	}
	var draws []float64
	for range resamples {
		redraw(random, weights)
		if draw, defined := figure(weights); defined {
			draws = append(draws, draw)
		}
	}
	return bounded(run.Estimate{Value: value, Of: n}, draws)
}

func evenly(n int) []float64 { return slices.Repeat([]float64{1}, n) }

func redraw(random *rand.Rand, weights []float64) {
	clear(weights)
	for range weights {
		weights[random.IntN(len(weights))]++
	}
}

func bounded(figure run.Estimate, draws []float64) *run.Estimate {
	slices.Sort(draws)
	tail := len(draws) / 40
	figure.Low, figure.High = round(min(figure.Value, draws[tail])), round(max(figure.Value, draws[len(draws)-1-tail]))
	figure.Value = round(figure.Value)
	return &figure
}

func round(x float64) float64 { return math.Round(1000*x) / 1000 }

func rate(scores []score) *run.Estimate { return estimate(term{1, scores}) }
