package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"dissonance/assembly"
	"dissonance/assembly/ratify"
	"dissonance/assembly/run"
)

// An applyView is what applying or undoing would do, with the form that agrees to it.
type applyView struct {
	frame
	Run     run.Run
	Plan    ratify.Plan
	Problem string
}

type diffLine struct{ Class, Text string }

// Lines leaves out a diff's two lines of names.
func (applyView) Lines(change ratify.FileChange) (lines []diffLine) {
	for _, line := range strings.Split(strings.TrimSuffix(change.Diff, "\n"), "\n")[2:] {
		lines = append(lines, diffLine{map[string]string{"+": "added", "-": "removed", "@": "muted"}[line[:min(1, len(line))]], line})
	}
	return lines
}

// Packages are those of the plan, as they were ratified.
func (v applyView) Packages() (packages []run.Package) {
	for _, p := range v.Run.Ratified() {
		if (decisionForm{Chosen: v.Plan.Packages}).Has(p.Number) {
			packages = append(packages, p)
		}
	}
	return packages
}

func (s *Server) applyView(r *http.Request, found run.Run) (v applyView, err error) {
	order := ratify.Order{Undo: r.FormValue("undo") != "", Watched: true, Via: "inbox"}
	order.Packages = packageNumbers(r.Form["package"])
	v = applyView{frame: frame{Title: "Apply · " + found.Heading(), Section: "/history"}, Run: found}
	v.Plan, err = ratify.Prepare(r.Context(), s.Board, found.ID, order)
	return v, err
}

func (s *Server) applyPage(w http.ResponseWriter, r *http.Request) error {
	found, err := s.run(r, assembly.Find)
	if err != nil {
		return err
	}
	v, err := s.applyView(r, found)
	if err != nil {
		return err
	}
	refused := s.refused.shownBy(r)
	v.Problem = refused.problem
	return s.render(w, refused.status, "apply", v)
}

// actApply writes the diff that the page showed, and no other. A second press finds it written.
func (s *Server) actApply(w http.ResponseWriter, r *http.Request) error {
	found, err := s.posted(r)
	if err != nil {
		return err
	}
	s.pressing.Lock()
	defer s.pressing.Unlock()
	hash := r.PostFormValue("hash")
	v, err := s.applyView(r, found)
	if err == nil {
		err = v.Plan.Require(hash)
	}
	if err != nil && hash != "" && hash == s.carriedOut {
		return toRun(w, r, found.ID)
	} else if err == nil {
		err = v.Plan.CarryOut(r.Context(), s.Board)
	}
	if errors.Is(err, ratify.ErrFilesChanged) {
		return refusal{http.StatusConflict, err}
	} else if err != nil {
		return err
	}
	s.carriedOut = hash
	s.Log.Info("applied", "run", found.ID, "packages", v.Plan.Packages, "undo", v.Plan.Undo)
	return toRun(w, r, found.ID)
}

// An editView is the fields in which a person can change one package before ratifying it.
type editView struct {
	Number             int
	HasText, HasChecks bool
	Text, Checks       string
	Block, Open        bool
}

// Edit gives a package's fields as they were last sent, or else as it was proposed.
func (f decisionForm) Edit(p run.Package) editView {
	v := editView{Number: p.Number, Text: p.Change, Checks: ratify.ChecksText(p.Checks)}
	v.HasText, v.HasChecks = ratify.Editable(p)
	proposed := v
	for _, e := range f.Edits {
		if e.Package != p.Number {
			continue
		}
		v.Block = e.Mode != ""
		if e.Text != nil {
			v.Text = *e.Text
		}
		if e.Checks != nil {
			v.Checks = *e.Checks
		}
	}
	v.Open = v != proposed
	return v
}

// editsIn reads the fields of every package that has any.
func editsIn(fields url.Values, found run.Run) (edits []ratify.Edit) {
	for _, p := range found.Packages {
		field := func(name string) *string {
			name = fmt.Sprint(name, "_", p.Number)
			if fields.Has(name) {
				return new(strings.ReplaceAll(fields.Get(name), "\r\n", "\n"))
			}
			return nil
		}
		e := ratify.Edit{Package: p.Number, Text: field("text"), Checks: field("checks"), Mode: fields.Get(fmt.Sprint("mode_", p.Number))}
		if e != (ratify.Edit{Package: p.Number}) {
			edits = append(edits, e)
		}
	}
	return edits
}
