package web

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"dissonance/assembly"
	"dissonance/assembly/ratify"
	"dissonance/assembly/run"
	"dissonance/configs"
)

// A decisionForm is what a person has entered, kept so that a refusal loses none of it.
type decisionForm struct {
	Chosen         []int
	AcceptDegraded bool
	Note, Reason   string
	Edits          []ratify.Edit
	Rejecting      bool
	Problem        string
}

// Has reports whether a package is ticked.
func (f decisionForm) Has(number int) bool { return slices.Contains(f.Chosen, number) }

func (s *Server) actRatify(w http.ResponseWriter, r *http.Request) error {
	found, err := s.posted(r)
	if err != nil {
		return err
	}
	form := decisionForm{AcceptDegraded: r.PostFormValue("accept_degraded") != "", Note: r.PostFormValue("note"), Edits: editsIn(r, found)}
	for _, text := range r.PostForm["package"] {
		number, _ := strconv.Atoi(text) // 0 is refused as no package's number
		form.Chosen = append(form.Chosen, number)
	}
	if len(form.Chosen) == 0 && found.Status == run.Pending { // which must not stand for the adopted ones
		form.Problem = "tick at least one package, or reject the recommendation"
		return s.showRun(w, r, http.StatusBadRequest, found, form)
	}
	edits := slices.DeleteFunc(slices.Clone(form.Edits), func(e ratify.Edit) bool { return !form.Has(e.Package) })
	return s.settle(w, r, found, form, ratify.Choice{Verdict: run.Ratified, Packages: form.Chosen, AcceptDegraded: form.AcceptDegraded, Reason: form.Note, Edits: edits})
}

func (s *Server) actReject(w http.ResponseWriter, r *http.Request) error {
	found, err := s.posted(r)
	if err != nil {
		return err
	}
	form := decisionForm{Chosen: found.Adopted(), Reason: r.PostFormValue("reason"), Rejecting: true}
	return s.settle(w, r, found, form, ratify.Choice{Verdict: run.Rejected, Reason: form.Reason})
}

// posted reads a form, and finds the run that it is about.
func (s *Server) posted(r *http.Request) (run.Run, error) {
	if err := r.ParseForm(); err != nil {
		return run.Run{}, configs.Invalidf("the form could not be read: %w; go back and send it again, with less text if it was long", err)
	}
	return s.run(r, assembly.Find)
}

// settle records a decision on the text that the page showed, or shows the page again with why it could not.
func (s *Server) settle(w http.ResponseWriter, r *http.Request, found run.Run, form decisionForm, choice ratify.Choice) error {
	if choice.Via, choice.Hash = "inbox", r.PostFormValue("hash"); choice.Hash == "" {
		return configs.Invalidf("the form does not name the text that it decides on; reload the recommendation")
	}
	_, err := s.decide(r.Context(), found, choice)
	if err == nil {
		return toRun(w, r, found.ID)
	}
	err = reword(err, "add --accept-degraded", "tick the box that accepts this", "; give it with --reason", "")
	form.Problem = err.Error()
	return s.showRun(w, r, s.report(r, err), found, form)
}

// undelivered says why on_ratify did not take a run's hand-off, if it did not.
func (s *Server) undelivered(ctx context.Context, r run.Run) (string, error) {
	if r.Status != run.Ratified {
		return "", nil
	}
	list, err := ratify.UndeliveredSince(ctx, s.Board, r.Decision.Time)
	if i := slices.IndexFunc(list, func(u ratify.Undelivered) bool { return u.Run == r.ID }); i >= 0 {
		return list[i].String(), nil
	}
	return "", err
}

func (s *Server) actConvene(w http.ResponseWriter, r *http.Request) error {
	id, err := s.convene(r.Context(), owner, order{
		Project: r.PostFormValue("project"), Force: r.PostFormValue("force") != "",
		period: period{Until: r.PostFormValue("until"), Window: r.PostFormValue("window")},
	})
	if err != nil {
		return err
	}
	return toRun(w, r, id)
}

func (s *Server) actCancel(w http.ResponseWriter, r *http.Request) error {
	found, err := s.posted(r)
	if err == nil {
		err = recast(assembly.Cancel(r.Context(), s.Board, found.ID), http.StatusConflict)
	}
	if err != nil {
		return err
	}
	return toRun(w, r, found.ID)
}

func (s *Server) actResume(w http.ResponseWriter, r *http.Request) error {
	found, err := s.posted(r)
	if err == nil {
		err = s.resume(r.Context(), owner, found.ID)
	}
	if err != nil {
		return err
	}
	return toRun(w, r, found.ID)
}

func toRun(w http.ResponseWriter, r *http.Request, id string) error {
	http.Redirect(w, r, "/runs/"+id, http.StatusSeeOther)
	return nil
}
