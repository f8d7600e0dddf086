package web

import (
	"cmp"
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

// projectHeader names the project where a query cannot, as in an OpenTelemetry exporter's settings.
const projectHeader = "Dissonance-Project"

func projectRef(r *http.Request) string {
	return cmp.Or(r.URL.Query().Get("project"), r.Header.Get(projectHeader))
}

func (s *Server) project(r *http.Request) (blackboard.Project, error) {
	return s.findProject(r.Context(), projectRef(r))
}

// findProject takes a project's name, or the absolute path of any folder in it.
// With neither it gives the daemon's own, or else the only one.
func (s *Server) findProject(ctx context.Context, ref string) (blackboard.Project, error) {
	if ref == "" && s.Project.ID != 0 {
		return s.Project, nil
	}
	known, err := s.Board.Projects(ctx)
	if err != nil {
		return blackboard.Project{}, err
	}
	known = slices.DeleteFunc(known, func(p blackboard.Project) bool { return ref != "" && ref != p.Root && ref != p.Name })
	const advice = "give project as the absolute path of its folder"
	switch {
	case len(known) == 1:
		return known[0], nil
	case ref == "":
		return blackboard.Project{}, configs.Invalidf("there are %d projects, and none was named; %s", len(known), advice)
	case len(known) > 1:
		return blackboard.Project{}, configs.Invalidf("%s could be %s or %s; %s", ref, known[0].Root, known[1].Root, advice)
	case filepath.IsAbs(ref):
		if project, err := ingest.Locate(ctx, s.Board, ref); err == nil || statusOf(err) != http.StatusBadRequest {
			return project, err
		}
	}
	return blackboard.Project{}, refuse(http.StatusNotFound, "%.200q is neither a known project nor a folder; %s", ref, advice)
}

// A period is a window as a request spells it.
type period struct {
	Until  string `json:"until,omitempty" jsonschema:"When the window ends. The default is now."`
	Window string `json:"window,omitempty" jsonschema:"The window's length, such as 7d or 4w. The default is in the settings."`
}

func periodOf(r *http.Request) period {
	query := r.URL.Query()
	return period{Until: query.Get("until"), Window: query.Get("window")}
}

func (p period) window(settings configs.Settings) (telemetry.Window, error) {
	return telemetry.ParseWindow(p.Until, p.Window, time.Now(), settings.Retrospective.Window)
}

// A finder is [assembly.Find] or [assembly.FindRecommendation].
type finder func(context.Context, *blackboard.Board, blackboard.Project, string) (run.Run, error)

// run returns the run that the path names, by a unique prefix of its id or as the project's latest.
func (s *Server) run(r *http.Request, find finder) (found run.Run, err error) {
	var project blackboard.Project
	ref := r.PathValue("id")
	if ref == assembly.Latest {
		if project, err = s.project(r); err != nil {
			return found, err
		}
	}
	found, err = find(r.Context(), s.Board, project, ref)
	return found, recast(err, http.StatusNotFound)
}

// runs returns those of the project that the request names, or of all, newest first.
func (s *Server) runs(r *http.Request) (runs []run.Run, err error) {
	var project blackboard.Project
	if projectRef(r) != "" {
		if project, err = s.project(r); err != nil {
			return nil, err
		}
	}
	return assembly.List(r.Context(), s.Board, project)
}
