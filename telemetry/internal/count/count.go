// Package count adds things up, and puts the sums into words.
package count

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Entry returns m[key], adding a zero value first if there is none.
func Entry[K comparable, V any](m map[K]*V, key K) *V {
	value := m[key]
	if value == nil {
		value = new(V)
		m[key] = value
	}
	return value
}

// Keys are those of m, in order.
func Keys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// Commonest returns up to n names, the most counted first. The empty name is never one.
func Commonest(counts map[string]int, n int) []string {
	names := slices.DeleteFunc(Keys(counts), func(name string) bool { return name == "" })
	slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	return First(names, n)
}

// First returns up to n items from the start of a list.
func First[T any](list []T, n int) []T { return list[:min(n, len(list))] }

// Last returns the last item of a list that has one.
func Last[T any](list []T) T { return list[len(list)-1] }

// Median sorts values and returns their middle, or 0 if there are none.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// Of writes a count with its noun: "1 file", "1,200 files".
func Of(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// Series joins words as "a, b and c".
func Series(words []string) string { return english.WordSeries(words, "and") }

// Percent never rounds a part to none or to all.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.01:
		return "under 1%"
	case share > 0.99 && share < 1:
		return "over 99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// Span writes a length of time in whole minutes, hours or days.
func Span(d time.Duration) string {
	switch {
	case d < 3*time.Hour:
		return Of(max(1, int(d.Minutes())), "minute")
	case d < 72*time.Hour:
		return Of(int(d.Hours()), "hour")
	}
	return Of(int(d.Hours()/24), "day")
}
