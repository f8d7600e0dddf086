package web

import (
	"context"
	"net/http"
	"strconv"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

// eventsShown is how many of the events behind a figure are listed, unless a request says otherwise.
const eventsShown = 200

// A review is the project, window and settings that a retrospective follows from.
type review struct {
	project  blackboard.Project
	window   telemetry.Window
	settings configs.Settings
	warnings []string
}

func (s *Server) review(r *http.Request) (review, error) {
	project, err := s.project(r)
	if err != nil {
		return review{}, err
	}
	return s.reviewOf(r.Context(), project, periodOf(r))
}

// reviewOf imports what is new, as the command line does, so that both give the same figures.
func (s *Server) reviewOf(ctx context.Context, project blackboard.Project, p period) (v review, err error) {
	v.project, v.settings = project, s.Settings()
	if v.window, err = p.window(v.settings); err != nil {
		return v, err
	}
	report, err := ingest.SyncWindow(ctx, s.Board, project, v.settings, v.window)
	v.warnings = report.Warnings
	return v, err
}

type hashedRetrospective struct {
	telemetry.Retrospective
	Hash     string   `json:"hash"`
	FollowUp run.News `json:"follow_up,omitempty" jsonschema:"What became of earlier decisions. This lies outside the hash."`
	Warnings []string `json:"warnings,omitempty" jsonschema:"What could not be imported. These lie outside the hash."`
}

func (s *Server) getRetrospective(w http.ResponseWriter, r *http.Request) error {
	v, err := s.review(r)
	if err != nil {
		return err
	}
	retro, err := s.Board.Retrospective(r.Context(), v.project, v.window, v.settings)
	if err != nil {
		return err
	}
	news, err := assembly.FollowUp(r.Context(), s.Board, v.project, v.settings, v.window.Until)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, hashedRetrospective{retro, retro.Hash(), news, v.warnings})
}

func (s *Server) getExplanation(w http.ResponseWriter, r *http.Request) error {
	limit, err := number(r, "limit", eventsShown)
	if err != nil {
		return err
	}
	skip, err := number(r, "skip", 0)
	if err != nil {
		return err
	}
	v, err := s.review(r)
	if err != nil {
		return err
	}
	explanation, err := s.Board.ExplainPage(r.Context(), v.project, v.window, v.settings, r.URL.Query().Get("of"), skip, limit)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, explanation)
}

func number(r *http.Request, name string, otherwise int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, configs.Invalidf("%s: %.40q is not a whole number of 0 or more", name, text)
	}
	return n, nil
}

func (s *Server) getProjects(w http.ResponseWriter, r *http.Request) error {
	projects, err := s.Board.Projects(r.Context())
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, append([]blackboard.Project{}, projects...))
}
