package web

import (
	"net/http"
	"slices"

	"dissonance/assembly"
)

type seatingView struct {
	reviewView
	Roster assembly.Roster
}

// Notes leaves out what is said in the seat's place.
func (v seatingView) Notes() []string {
	return slices.DeleteFunc(slices.Clone(v.Roster.Notes), func(note string) bool { return note == v.Roster.Obstacle })
}

// seatingPage weighs the installed models for a project's team, as a run that began now would.
func (s *Server) seatingPage(w http.ResponseWriter, r *http.Request, v reviewView) error {
	retro, err := s.Board.Retrospective(r.Context(), v.Project, v.review.window, v.review.settings)
	if err != nil {
		return err
	}
	models, err := assembly.OpenModels(r.Context(), s.Board, v.review.settings)
	if err != nil {
		return err
	}
	defer models.Close()
	roster, err := models.Roster(r.Context(), retro.Team())
	if err != nil {
		return err
	}
	return s.render(w, http.StatusOK, "seating", seatingView{v, roster})
}
