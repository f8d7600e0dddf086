package term

import (
	"fmt"

	"dissonance/assembly/run"
)

// Ledger lists the ratified packages with their outcomes, then the members' standings.
func Ledger(ledger run.Ledger, width int) string {
	if len(ledger.Outcomes) == 0 {
		return "Nothing has been ratified yet, so every member's believability is 0.500."
	}
	p := &page{width: width}
	rows := [][]string{{faint("RUN"), faint("PACKAGE"), faint("RESULT"), faint("PROJECT"), faint("TITLE")}}
	for _, e := range ledger.Outcomes {
		tone := map[run.Outcome]run.Tone{run.Win: run.Good, run.Mixed: run.Caution, run.Loss: run.Bad}[e.Result]
		rows = append(rows, []string{e.Run, fmt.Sprint(e.Package), toned(tone, string(e.Result)), Line(e.Project), Line(e.Title)})
	}
	p.table(0, rows)
	p.line("")
	if len(ledger.Standings) == 0 {
		p.line("No vote has an outcome yet, so every member's believability is 0.500. `dissonance settle` records one.")
		return p.String()
	}
	rows = [][]string{{faint("DOMAIN"), faint("MEMBER"), faint("WINS"), faint("OUTCOMES"), faint("BELIEVABILITY")}}
	for _, s := range ledger.Standings {
		rows = append(rows, []string{Line(s.Domain), Line(s.Member), fmt.Sprintf("%.2f", s.Wins), fmt.Sprintf("%.2f", s.Outcomes), fmt.Sprintf("%.3f", s.Believability)})
	}
	p.table(0, rows)
	return p.String()
}
