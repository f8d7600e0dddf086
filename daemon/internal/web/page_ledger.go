package web

import (
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// An outcomeView is a ratified package with its chart.
type outcomeView struct {
	run.Entry
	Columns []column
	// Target is the height of the target's line, in percent.
	Target float64
}

// A column is one spell of a before-and-after chart.
type column struct {
	Phase, Dates, Value string
	Height              float64
}

// outcomesView is a list of outcomes, with the caveat that goes with any that were measured.
type outcomesView struct {
	Outcomes []outcomeView
	Caveat   string
}

func newOutcomesView(entries []run.Entry) (v outcomesView) {
	for _, e := range entries {
		v.Outcomes = append(v.Outcomes, newOutcomeView(e))
	}
	if run.News(entries).Measured() {
		v.Caveat = run.NotProof
	}
	return v
}

func newOutcomeView(e run.Entry) outcomeView {
	v, r := outcomeView{Entry: e}, e.Reading
	if r == nil {
		return v
	}
	top := max(r.Top(), float64(e.Metric.Target))
	add := func(phase string, spells ...telemetry.Spell) {
		for _, s := range spells {
			value := strconv.FormatFloat(math.Round(r.Rate(s)*10)/10, 'f', -1, 64)
			v.Columns = append(v.Columns, column{phase, dates(s.Window), value, 100 * r.Rate(s) / top})
		}
	}
	add("before", r.Series.Before...)
	add("peak", r.Series.Peak)
	if r.Series.Eve != nil {
		add("since", *r.Series.Eve)
	}
	add("after", r.Series.After...)
	v.Target = 100 * float64(e.Metric.Target) / top
	return v
}

// Starts reports whether a column is the first of its phase.
func (v outcomeView) Starts(i int) bool { return i == 0 || v.Columns[i].Phase != v.Columns[i-1].Phase }

type ledgerView struct {
	frame
	picker
	run.Ledger
	Until string
	// Refusal says why Until cannot be read. There is then no ledger.
	Refusal string
	List    outcomesView
}

func (s *Server) ledgerPage(w http.ResponseWriter, r *http.Request) error {
	chosen, err := s.filter(r)
	if err != nil {
		return err
	}
	v := ledgerView{frame: frame{Title: "Ledger", Section: "/ledger", Root: chosen.Project.Root}, picker: chosen, Until: r.URL.Query().Get("until")}
	settings := s.Settings()
	window, err := period{Until: v.Until}.window(settings)
	if err != nil {
		v.Refusal = capital(err.Error()) + "."
		return s.render(w, http.StatusBadRequest, "ledger", v)
	}
	if v.Ledger, err = assembly.ViewLedger(r.Context(), s.Board, settings, window.Until); err != nil {
		return err
	}
	if v.Outcomes, err = s.ofProject(r, v.Outcomes); err != nil {
		return err
	}
	v.List = newOutcomesView(v.Outcomes)
	return s.render(w, http.StatusOK, "ledger", v)
}

// news looks at the projects that have a ratified run among these, and gives the lead of all their news.
func (s *Server) news(r *http.Request, runs []run.Run) (outcomesView, error) {
	projects, err := s.Board.Projects(r.Context())
	if err != nil {
		return outcomesView{}, err
	}
	var all run.News
	for _, project := range projects {
		if slices.ContainsFunc(runs, func(found run.Run) bool { return found.Root == project.Root && found.Status == run.Ratified }) {
			news, err := assembly.ViewNews(r.Context(), s.Board, project, s.Settings(), time.Now().Add(time.Second))
			if err != nil {
				return outcomesView{}, err
			}
			all = append(all, news...)
		}
	}
	slices.SortStableFunc(all, func(a, b run.Entry) int { return b.Settled.Compare(a.Settled) })
	return newOutcomesView(all.Lead()), nil
}

func (s *Server) actApplied(w http.ResponseWriter, r *http.Request) error {
	found, err := s.posted(r)
	if err != nil {
		return err
	}
	number, _ := strconv.Atoi(r.PostFormValue("package")) // 0 is refused as no package's number
	if err := s.apply(r, found, application{Packages: []int{number}}, "inbox"); err != nil {
		return err
	}
	return toRun(w, r, found.ID)
}
