package term

import (
	"slices"
	"strconv"

	"dissonance/telemetry"
)

// Retro renders a retrospective's sheet: the headline and signals first, then the figures behind them.
func Retro(project string, r telemetry.Retrospective, width int) string {
	p, sheet := &page{width: width}, r.Sheet()
	p.line(bold(Line(project) + " · " + sheet.Period))
	for _, line := range append(sheet.Headline, r.Gaps()...) {
		p.hang(0, "", Line(line))
	}
	if sheet.Quiet != "" {
		p.line("\n" + good(sheet.Quiet))
	}
	for _, s := range r.Signals {
		p.line("")
		p.hang(3, bold(s.ID)+" "+warn(string(s.Kind))+"  ", Line(s.Summary))
		p.table(3, cleanRows(casesOnce(groundRows(s))))
	}
	for _, rows := range sheetTables(sheet) {
		p.figures(0, rows)
	}
	if len(r.Signals) > 0 {
		p.line("\n" + faint("dissonance retro --explain F1 lists the events behind a signal or figure."))
	}
	return p.String()
}

func cleanRows(rows [][]string) [][]string {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = Line(cell)
		}
	}
	return rows
}

// groundRows are a signal's grounds in short, each row a label and its text.
func groundRows(s telemetry.Signal) (rows [][]string) {
	for _, g := range s.Grounds() {
		if g.Label == "cause" {
			g.Text = `"` + g.Text + `"`
		}
		if g.Cited {
			g.Text = g.Ref + " " + g.Text
		}
		if !g.Extra {
			rows = append(rows, []string{g.Label, g.Text})
		}
	}
	return rows
}

// casesOnce gives the cases, which come first, one label for all.
func casesOnce(rows [][]string) [][]string {
	label := "cases"
	for _, row := range rows {
		if row[0] == "case" {
			row[0], label = label, ""
		}
	}
	return rows
}

// longTable is how many agents or models are shown.
const longTable = 8

// sheetTables are the tables below the signals, each with a heading row. Those with nothing to show are left out.
// The days are drawn beside the totals, and the lineages are in the headline.
func sheetTables(s telemetry.Sheet) [][][]string {
	totals := [][]string{{"Figure", "Total", "By day", "Of which"}}
	for _, t := range s.Totals {
		totals = append(totals, []string{t.Name, t.Figure.Text, sparkline(t.Daily), t.Parts.String()})
	}
	tables := [][][]string{
		totals, tableRows(s.Agents, longTable), tableRows(s.Models, longTable),
		tableRows(s.Sources, len(s.Sources.Rows)), tableRows(s.NotMeasured, len(s.NotMeasured.Rows)),
	}
	return slices.DeleteFunc(tables, func(rows [][]string) bool { return len(rows) < 2 })
}

// tableRows gives the first rows of a table, without the columns that hold only zeros.
func tableRows(t telemetry.SheetTable, most int) [][]string {
	rows, shown := [][]string{{t.Head}}, t.Rows[:min(len(t.Rows), most)]
	for _, row := range shown {
		rows = append(rows, []string{row.Name})
	}
	for at, column := range t.Columns {
		if slices.ContainsFunc(shown, func(row telemetry.SheetRow) bool { return row.Cells[at].String() != "0" }) {
			rows[0] = append(rows[0], column.Head)
			for i, row := range shown {
				rows[i+1] = append(rows[i+1], row.Cells[at].String())
			}
		}
	}
	if more := len(t.Rows) - len(shown); more > 0 {
		rows = append(rows, append([]string{"and " + strconv.Itoa(more) + " more"}, make([]string, len(rows[0])-1)...))
	}
	return rows
}

// sparkline draws a bar for each value. A dot is none.
func sparkline(values []int64) string {
	if len(values) == 0 {
		return ""
	}
	bars, top := []rune("·▁▂▃▄▅▆▇█"), max(1, slices.Max(values))
	var line []rune
	for _, value := range values {
		line = append(line, bars[(value*8+top-1)/top])
	}
	return string(line)
}
