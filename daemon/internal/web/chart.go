package web

import "slices"

// A chart is bars whose figures are also written out. The templates draw them as SVG
// in percentages, which needs no script and no inline style.
type chart struct {
	Title  string
	Legend []key
	Bars   []bar
	// Top is where the scale ends.
	Top int
}

// A key is an entry of the legend, or with a Value one bar's count of it.
type key struct{ Class, Name, Value string }

type bar struct {
	Label, Link string
	// Value is the total, and Flagged what of it went wrong.
	Value   string
	Flagged []key
	Parts   []part
}

// A part is a stretch of a bar, in percent of the longest.
type part struct {
	Class       string
	Start, Size float64
}

type amount struct {
	class string
	value float64
}

// stack lays amounts end to end, on a scale that ends at top.
func stack(top float64, amounts ...amount) (parts []part) {
	start := 0.0
	for _, a := range amounts {
		if a.value > 0 {
			size := 100 * a.value / top
			parts, start = append(parts, part{a.class, start, size}), start+size
		}
	}
	return parts
}

// A row's counts are its total, and then each of the chart's flagged parts.
type row struct {
	label, link string
	counts      []int
}

// appendChart adds a chart of rows, unless they are all zero.
func appendChart(charts []chart, title string, flags []string, rows []row) []chart {
	c := chart{Title: title}
	for i, flag := range flags {
		c.Legend = append(c.Legend, key{Class: []string{"bad", "caution"}[i], Name: flag})
	}
	for _, r := range rows {
		c.Top = max(c.Top, slices.Max(r.counts))
	}
	if c.Top == 0 {
		return charts
	}
	for _, r := range rows {
		var amounts []amount
		var flagged []key
		rest := r.counts[0]
		for i, n := range r.counts[1:] {
			if n > 0 {
				amounts, rest = append(amounts, amount{c.Legend[i].Class, float64(n)}), rest-n
				flagged = append(flagged, key{c.Legend[i].Class, flags[i], grouped(n)})
			}
		}
		parts := stack(float64(c.Top), append(amounts, amount{"base", float64(rest)})...)
		c.Bars = append(c.Bars, bar{r.label, r.link, grouped(r.counts[0]), flagged, parts})
	}
	return append(charts, c)
}
