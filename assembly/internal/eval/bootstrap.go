package eval

import (
	"math"
	"math/rand/v2"
	"slices"

	"dissonance/assembly/run"
)

const resamples = 2000

// A tally is so many hits out of so many chances, on one item.
type tally struct{ hits, of int }

// when is one chance, if the item gives one.
func when(chance, hit bool) tally {
	switch {
	case !chance:
		return tally{}
	case hit:
		return tally{1, 1}
	}
	return tally{0, 1}
}

// A term is a rate, item by item, that a figure adds or subtracts.
type term struct {
	sign    float64
	tallies []tally
}

func (t term) sums(weights []float64) (hits, of float64) {
	for i, item := range t.tallies {
		hits, of = hits+weights[i]*float64(item.hits), of+weights[i]*float64(item.of)
	}
	return hits, of
}

// estimate returns the sum of the terms with its 95% interval, or nil if one of them never had a chance.
//
// It is a paired bootstrap: each draw of items serves all terms. A draw also gives each rate about half
// a hit and half a miss (Jeffreys' prior), or else three hits in three would claim to be certain.
func estimate(terms ...term) *run.Estimate {
	n := len(terms[0].tallies)
	figure, weights := run.Estimate{Of: math.MaxInt}, slices.Repeat([]float64{1}, n)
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
		clear(weights)
		for range n {
			weights[random.IntN(n)]++
		}
		for _, t := range terms {
			hits, of := t.sums(weights)
			hit, miss := half(), half()
			draws[d] += t.sign * (hits + hit) / (of + hit + miss)
		}
	}
	slices.Sort(draws)
	round := func(x float64) float64 { return math.Round(1000*x) / 1000 }
	figure.Low, figure.High = round(min(figure.Value, draws[resamples/40])), round(max(figure.Value, draws[resamples-1-resamples/40]))
	figure.Value = round(figure.Value)
	return &figure
}

func rate(tallies []tally) *run.Estimate { return estimate(term{1, tallies}) }
