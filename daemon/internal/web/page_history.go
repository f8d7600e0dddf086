package web

import (
	"net/http"
	"slices"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

const runsPerPage = 50

// A listedRun is a run in a list, with the ledger's entries where the page has looked them up.
type listedRun struct {
	run.Run
	entries []run.Entry
}

func listed(runs []run.Run, entries ...run.Entry) (list []listedRun) {
	for _, r := range runs {
		list = append(list, listedRun{r, entries})
	}
	return list
}

// Outcome is what became of a package. It is nil unless that was ratified.
func (l listedRun) Outcome(number int) *run.Entry {
	if i := slices.IndexFunc(l.entries, func(e run.Entry) bool { return e.Run == l.ID && e.Package == number }); i >= 0 {
		return &l.entries[i]
	}
	return nil
}

type historyView struct {
	frame
	picker
	Runs []listedRun
	// Older is how many runs the next page skips, or 0 if this is the last.
	Older int
}

// filter is a picker for a page that shows all projects unless the request names one.
func (s *Server) filter(r *http.Request) (picker, error) {
	p, err := s.pick(r)
	if projectRef(r) == "" {
		p.Project = blackboard.Project{}
	}
	return p, err
}

func (s *Server) historyPage(w http.ResponseWriter, r *http.Request) error {
	skip, err := number(r, "skip", 0)
	if err != nil {
		return err
	}
	chosen, err := s.filter(r)
	if err != nil {
		return err
	}
	runs, err := s.runs(r)
	if err != nil {
		return err
	}
	v := historyView{frame: frame{Title: "History", Section: "/history", Root: chosen.Project.Root}, picker: chosen}
	runs = runs[min(skip, len(runs)):]
	if len(runs) > runsPerPage {
		runs, v.Older = runs[:runsPerPage], skip+runsPerPage
	}
	ledger, err := assembly.ViewLedger(r.Context(), s.Board, s.Settings(), time.Now().Add(time.Second))
	if err != nil {
		return err
	}
	v.Runs = listed(runs, ledger.Outcomes...)
	return s.render(w, http.StatusOK, "history", v)
}
