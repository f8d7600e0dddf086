package term

import (
	"cmp"

	"dissonance/assembly/run"
)

// Runs lists runs, one a line.
func Runs(runs []run.Summary, withProject bool, width int) string {
	if len(runs) == 0 {
		return "No runs yet. `dissonance convene` starts one."
	}
	rows := [][]string{{faint("ID"), faint("STARTED"), faint("STATUS"), faint("TIER"), faint("ABOUT")}}
	for _, r := range runs {
		about := r.Subject
		if withProject {
			about = r.Project + " · " + about
		}
		rows = append(rows, []string{
			r.ID, r.Created.Local().Format("2006-01-02 15:04"), toned(r.Status.Tone(), string(r.Status)),
			cmp.Or(string(r.Seat.Tier), "-"), Line(about),
		})
	}
	p := &page{width: width}
	p.table(0, rows)
	return p.String()
}
