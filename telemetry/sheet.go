package telemetry

import (
	"slices"
	"strings"
)

// A Sheet is a retrospective laid out for people: its sections, rows and figures.
// The terminal, Markdown and the pages only render it. Its text is plain and untrusted.
type Sheet struct {
	// Period names the window, and Headline sums it up.
	Period   string
	Headline []string
	// Quiet is said in place of the signals, where there are events and no signal.
	Quiet string
	// Totals leaves out what no source measures, which must not pass for a zero.
	Totals []SheetTotal
	// Days has a row for each day, or for each few days of a long window.
	Days, Agents, Models, Lineages, Sources, NotMeasured SheetTable
}

// A Figure is a number that can be opened, or the words between such numbers.
type Figure struct {
	Text  string
	Value int64
	// Of is the name under which [Census.Explain] selects exactly what the number counts. Words have none.
	Of string
}

// A Phrase is figures and words, in the order in which they are read.
type Phrase []Figure

func (p Phrase) String() string {
	var text strings.Builder
	for _, f := range p {
		text.WriteString(f.Text)
	}
	return text.String()
}

// A SheetTotal is one of the main figures.
type SheetTotal struct {
	Name   string
	Figure Figure
	// Parts breaks it down, and Before is about the window before. Either may be empty.
	Parts, Before Phrase
	// Daily has a number for each row of the sheet's Days, or none.
	Daily []int64
}

// A SheetTable has a row for each thing of one sort.
type SheetTable struct {
	// Head names the sort, and Caption says what the figures are over where that is not plain.
	Head    string
	Caption Phrase
	Columns []SheetColumn
	Rows    []SheetRow
}

// A SheetColumn with Part set counts a part of the last column before it that is not one.
type SheetColumn struct {
	Head string
	Part bool
}

// A SheetRow has a cell for each column. In a column of counts each cell is one figure.
type SheetRow struct {
	Name  string
	Cells []Phrase
}

// Figures lists all that can be opened, in a fixed order.
func (s Sheet) Figures() (figures []Figure) {
	for _, total := range s.Totals {
		figures = append(append(append(figures, total.Figure), total.Parts...), total.Before...)
	}
	for _, table := range []SheetTable{s.Days, s.Agents, s.Models, s.Lineages, s.Sources} {
		figures = append(figures, table.Caption...)
		for _, row := range table.Rows {
			figures = append(figures, slices.Concat(row.Cells...)...)
		}
	}
	return slices.DeleteFunc(figures, func(f Figure) bool { return f.Of == "" })
}

// A Ground is one line of what a signal rests on.
type Ground struct {
	// Label is case, cause, against, quiet or latest.
	Label string
	// Ref names the event, where there is one. Cited is set where a reader needs it beside the text.
	Ref   string
	Cited bool
	Text  string
	// Extra marks a line that a short report leaves out.
	Extra bool
}

// Grounds are a signal's examples, its cause, what speaks against the obvious remedy, and how lately it happened.
func (s Signal) Grounds() (grounds []Ground) {
	add := func(label string, brief int, examples ...Example) {
		for i, e := range examples {
			grounds = append(grounds, Ground{label, e.Ref, !e.Time.IsZero() && !strings.HasPrefix(e.Text, e.Ref), e.Text, i >= brief})
		}
	}
	add("case", 3, s.Examples...)
	if s.Cause != nil {
		add("cause", 1, *s.Cause)
	}
	add("against", 1, s.Against...)
	if s.Resolved != "" {
		return append(grounds, Ground{Label: "quiet", Text: s.Resolved})
	} else if !s.Latest.Time.IsZero() {
		return append(grounds, Ground{Label: "latest", Text: s.Latest.Time.Format(toTheMinute) + ", " + s.Latest.Ref})
	}
	return grounds
}
