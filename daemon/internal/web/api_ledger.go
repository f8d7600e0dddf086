package web

import (
	"net/http"
	"slices"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
)

type application struct {
	Packages []int  `json:"packages,omitempty" jsonschema:"Those that are in place. The default is all that were ratified."`
	At       string `json:"at,omitempty" jsonschema:"When they went in, which replaces a time on record. The default is now, which does not."`
}

func (s *Server) getLedger(w http.ResponseWriter, r *http.Request) error {
	settings := s.Settings()
	window, err := period{Until: r.URL.Query().Get("until")}.window(settings)
	if err != nil {
		return err
	}
	ledger, err := assembly.Ledger(r.Context(), s.Board, settings, window.Until)
	if err != nil {
		return err
	}
	if ledger.Outcomes, err = s.ofProject(r, ledger.Outcomes); err != nil {
		return err
	}
	return reply(w, http.StatusOK, ledger)
}

// ofProject keeps the entries of the project that the query names, if it names one. It goes by their runs, since projects may share a name.
func (s *Server) ofProject(r *http.Request, entries []run.Entry) ([]run.Entry, error) {
	if r.URL.Query().Get("project") == "" {
		return entries, nil
	}
	runs, err := s.runs(r)
	return slices.DeleteFunc(entries, func(e run.Entry) bool {
		return !slices.ContainsFunc(runs, func(found run.Run) bool { return found.ID == e.Run })
	}), err
}

func (s *Server) postApplied(w http.ResponseWriter, r *http.Request) error {
	asked, err := readJSON[application](w, r)
	if err != nil {
		return err
	}
	found, err := s.run(r, assembly.FindRecommendation)
	if err != nil {
		return err
	}
	if err := s.apply(r, found, asked, "API"); err != nil {
		return err
	}
	entries, err := s.entriesOf(r, found)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, entries)
}

func (s *Server) apply(r *http.Request, found run.Run, asked application, via string) (err error) {
	var at time.Time
	if asked.At != "" {
		if at, err = telemetry.ParseMoment(asked.At, time.Now()); err != nil {
			return configs.Invalidf("at: %w", err)
		}
	}
	if asked.Packages != nil && len(asked.Packages) == 0 {
		return configs.Invalidf("packages is empty; name some, or leave it out for all that were ratified")
	}
	err = assembly.Apply(r.Context(), s.Board, found.ID, asked.Packages, at, via)
	if found.Status != run.Ratified {
		return recast(err, http.StatusConflict)
	}
	return err
}

// entriesOf returns a run's part of the ledger, as it is on record.
func (s *Server) entriesOf(r *http.Request, found run.Run) ([]run.Entry, error) {
	project, err := s.Board.Project(r.Context(), found.Root)
	if err != nil {
		return nil, err
	}
	entries, err := assembly.Ratified(r.Context(), s.Board, project)
	return slices.DeleteFunc(entries, func(e run.Entry) bool { return e.Run != found.ID }), err
}
