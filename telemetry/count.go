package telemetry

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// entry returns m[key], adding a zero value first if there is none.
func entry[K comparable, V any](m map[K]*V, key K) *V {
	value := m[key]
	if value == nil {
		value = new(V)
		m[key] = value
	}
	return value
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// commonest returns up to n names, the most counted first. The empty name is never one.
func commonest(counts map[string]int, n int) []string {
	names := slices.DeleteFunc(sortedKeys(counts), func(name string) bool { return name == "" })
	slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	return first(names, n)
}

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }

func last[T any](list []T) T { return list[len(list)-1] }

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// plural writes a count with its noun: "1 file", "1,200 files".
func plural(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

func series(words []string) string { return english.WordSeries(words, "and") }
