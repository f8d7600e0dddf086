package web

import (
	"iter"
	"slices"
	"strings"

	"dissonance/telemetry"
)

// A chart is bars whose figures are also written out. The templates draw them as SVG
// in percentages, which needs no script and no inline style.
type chart struct {
	Title  string
	Legend []key
	Bars   []bar
	// Long is set where a count has too many digits for a narrow column.
	Long bool
}

// A key is an entry of the legend, or with a Count one bar's count of it.
type key struct {
	Class, Name string
	Count       linked
}

type bar struct {
	// Share is set where the bar shows a percentage.
	Label, Share string
	// Flagged is what of the total went wrong.
	Total   linked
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

// A plot is what one chart shows of a table: a column, and those that count its parts.
type plot struct {
	flags []string
	rows  []row
}

// A row's counts are its total, and then each of the flagged parts.
type row struct {
	label  string
	counts []telemetry.Figure
}

func (r row) top() (top int64) {
	for _, count := range r.counts {
		top = max(top, count.Value)
	}
	return top
}

// chartsOf yields a table's plots under the heads of their totals, but none that is all zeros.
func chartsOf(t telemetry.SheetTable) iter.Seq2[string, plot] {
	return func(yield func(string, plot) bool) {
		for i, column := range t.Columns {
			if column.Part {
				continue
			}
			if p := plotOf(t, i); p.top() > 0 && !yield(column.Head, p) {
				return
			}
		}
	}
}

func plotOf(t telemetry.SheetTable, first int) (p plot) {
	end := first + 1
	for ; end < len(t.Columns) && t.Columns[end].Part; end++ {
		p.flags = append(p.flags, strings.ToLower(t.Columns[end].Head))
	}
	for _, r := range t.Rows {
		p.rows = append(p.rows, row{r.Name, slices.Concat(r.Cells[first:end]...)})
	}
	return p
}

func (p plot) top() (top int64) {
	for _, r := range p.rows {
		top = max(top, r.top())
	}
	return top
}

func (p plot) draw(title string, link func(telemetry.Figure) linked) chart {
	top := float64(p.top())
	c := chart{Title: title, Long: top >= 10000}
	for i, flag := range p.flags {
		c.Legend = append(c.Legend, key{Class: []string{"bad", "caution"}[i], Name: flag})
	}
	for _, r := range p.rows {
		var amounts []amount
		b, rest := bar{Label: r.label, Total: link(r.counts[0])}, r.counts[0].Value
		for i, n := range r.counts[1:] {
			if flag := c.Legend[i]; n.Value > 0 {
				amounts, rest = append(amounts, amount{flag.Class, float64(n.Value)}), rest-n.Value
				b.Flagged = append(b.Flagged, key{flag.Class, flag.Name, link(n)})
			}
		}
		b.Parts = stack(top, append(amounts, amount{"base", float64(rest)})...)
		c.Bars = append(c.Bars, b)
	}
	return c
}
