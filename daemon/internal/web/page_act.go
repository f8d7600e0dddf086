package web

import (
	"net/http"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/configs"
)

func readForm(r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return configs.Invalidf("the form could not be read: %w; go back and send it again, with less text if it was long", err)
	}
	return nil
}

// posted reads a form, and finds the run that it is about.
func (s *Server) posted(r *http.Request) (run.Run, error) {
	if err := readForm(r); err != nil {
		return run.Run{}, err
	}
	return s.run(r, assembly.Find)
}

// actConvene leads to the assembly that is under way on the same window, if there is one, and otherwise to a new one.
func (s *Server) actConvene(w http.ResponseWriter, r *http.Request) error {
	if err := readForm(r); err != nil {
		return err
	}
	project, request, err := s.request(r.Context(), order{
		Project: r.PostFormValue("project"), Force: r.PostFormValue("force") != "",
		period: period{Until: r.PostFormValue("until"), Window: r.PostFormValue("window")},
	})
	if err != nil {
		return err
	}
	s.pressing.Lock()
	defer s.pressing.Unlock()
	id, err := assembly.UnderWay(r.Context(), s.Board, project, request)
	if err == nil && id == "" {
		id, err = s.convene(r.Context(), owner, project, request)
	}
	if err != nil {
		return err
	}
	return toRun(w, r, id)
}

func (s *Server) actCancel(w http.ResponseWriter, r *http.Request) error {
	found, err := s.posted(r)
	if err != nil {
		return err
	}
	if err := assembly.Cancel(r.Context(), s.Board, found.ID); err != nil && s.afresh(r, found).Status != run.Cancelled {
		return recast(err, http.StatusConflict)
	}
	return toRun(w, r, found.ID)
}

func (s *Server) actResume(w http.ResponseWriter, r *http.Request) error {
	found, err := s.posted(r)
	if err != nil {
		return err
	}
	if err := s.resume(r.Context(), owner, found.ID); err != nil && !s.afresh(r, found).Status.Active() {
		return err
	}
	return toRun(w, r, found.ID)
}

func toRun(w http.ResponseWriter, r *http.Request, id string) error {
	http.Redirect(w, r, "/runs/"+id, http.StatusSeeOther)
	return nil
}
