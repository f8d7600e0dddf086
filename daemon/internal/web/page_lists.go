package web

import (
	"cmp"
	"net/http"
	"slices"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

const recentRuns = 5

// A picker is the projects to choose from, and the chosen one.
type picker struct {
	Projects []blackboard.Project
	Project  blackboard.Project
}

// Label is a project's name, or its root where two share the name.
func (p picker) Label(project blackboard.Project) string {
	if slices.ContainsFunc(p.Projects, func(o blackboard.Project) bool { return o.Name == project.Name && o.ID != project.ID }) {
		return project.Root
	}
	return project.Name
}

// pick chooses the project that the request names. A page can show which it chose, so unlike
// the API it may guess: the daemon's own, or that of the newest run, or the first.
func (s *Server) pick(r *http.Request) (p picker, err error) {
	ref := cmp.Or(projectRef(r), s.Project.Root)
	if ref == "" {
		newest, err := assembly.Find(r.Context(), s.Board, blackboard.Project{}, assembly.Latest)
		if err != nil && statusOf(err) != http.StatusBadRequest { // having no run yet is no failure
			return p, err
		}
		ref = newest.Root
	}
	if ref != "" {
		if p.Project, err = s.findProject(r.Context(), ref); err != nil {
			return p, err
		}
	}
	if p.Projects, err = s.Board.Projects(r.Context()); ref == "" && len(p.Projects) > 0 {
		p.Project = p.Projects[0]
	}
	return p, err
}

type inboxView struct {
	frame
	picker
	Pending, Active, Stopped, Recent []run.Run
	News                             outcomesView
	// Problem says why an assembly could not be convened.
	Problem string
}

// inboxPage lists the runs of all projects, so that none waits unseen. The one that the request names is the one to convene.
func (s *Server) inboxPage(w http.ResponseWriter, r *http.Request) error {
	runs, err := assembly.List(r.Context(), s.Board, blackboard.Project{})
	if err != nil {
		return err
	}
	v := inboxView{frame: frame{Title: "Inbox", Section: "/", Root: projectRef(r)}}
	if v.picker, err = s.pick(r); err != nil {
		return err
	}
	if v.News, err = s.news(r, runs); err != nil {
		return err
	}
	for i, found := range runs {
		switch {
		case found.Status == run.Pending:
			v.Pending = append(v.Pending, found)
		case found.Status.Active():
			v.Active, v.Follow = append(v.Active, found), found.ID
		case found.Status.Resumable() && !slices.ContainsFunc(runs[:i], func(later run.Run) bool { return replaces(later, found) }):
			v.Stopped = append(v.Stopped, found)
		case len(v.Recent) < recentRuns:
			v.Recent = append(v.Recent, found)
		}
	}
	refused := s.refused.shownBy(r)
	v.Problem = refused.problem
	return s.render(w, refused.status, "inbox", v)
}

// replaces reports whether a later run makes history of one that stopped short: it
// must be on the same question or document, or on a window that ends no earlier.
func replaces(later, stopped run.Run) bool {
	switch {
	case later.Root != stopped.Root || later.Protocol != stopped.Protocol || later.Status == run.Cancelled:
		return false
	case later.Review != nil && stopped.Review != nil:
		return later.Review.Subject == stopped.Review.Subject
	case later.Evidence != nil && stopped.Evidence != nil:
		return !later.Evidence.Retrospective.Window.Until.Before(stopped.Evidence.Retrospective.Window.Until)
	}
	return stopped.Protocol == run.Assembly || stopped.Protocol == run.Eval
}
