package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

// mostActiveRuns bounds the queue for the models, which an agent in a loop would fill for days.
const mostActiveRuns = 16

// An order asks for a run.
type order struct {
	Project string `json:"project,omitempty" jsonschema:"As the parameter of the same name."`
	period
	Seed  *int `json:"seed,omitempty" jsonschema:"The number behind sampling and shuffles. The default is random."`
	Force bool `json:"force,omitempty" jsonschema:"Hold an assembly even if the window is quiet."`
}

func (s *Server) postRun(w http.ResponseWriter, r *http.Request) error {
	asked, err := readJSON[order](w, r)
	if err != nil {
		return err
	}
	asked.Project = cmp.Or(asked.Project, projectRef(r))
	id, err := s.start(r.Context(), s.roleOf(r), asked)
	if err != nil {
		return err
	}
	return s.accept(w, r, id)
}

func (s *Server) start(ctx context.Context, by role, asked order) (id string, err error) {
	settings := s.Settings()
	request := assembly.Request{Seed: asked.Seed, Force: asked.Force, Unattended: true}
	if request.Window, err = asked.window(settings); err != nil {
		return "", err
	}
	project, err := s.findProject(ctx, asked.Project)
	if err != nil {
		return "", err
	}
	return s.queue(ctx, by, func(ctx context.Context) (*assembly.Sitting, error) {
		return assembly.Convene(ctx, s.Board, project, settings, request)
	})
}

func (s *Server) resume(ctx context.Context, by role, id string) error {
	_, err := s.queue(ctx, by, func(ctx context.Context) (*assembly.Sitting, error) {
		sitting, err := assembly.Resume(ctx, s.Board, s.Settings(), id)
		return sitting, recast(err, http.StatusConflict)
	})
	return err
}

// queue claims a run, if there is room for one, and hands it to the daemon.
func (s *Server) queue(ctx context.Context, by role, claim func(context.Context) (*assembly.Sitting, error)) (id string, err error) {
	s.queuing.Lock()
	defer s.queuing.Unlock()
	runs, err := assembly.List(ctx, s.Board, blackboard.Project{})
	if err != nil {
		return "", err
	}
	if active := slices.DeleteFunc(slices.Clone(runs), func(r run.Run) bool { return !r.Status.Active() }); len(active) >= mostActiveRuns {
		return "", refuse(http.StatusTooManyRequests, "%d runs are already under way or waiting; let some finish, or cancel them", len(active))
	}
	sitting, err := claim(context.WithoutCancel(ctx)) // a claim that is made must be held
	if err != nil {
		return "", err
	}
	if isNew := !slices.ContainsFunc(runs, func(r run.Run) bool { return r.ID == sitting.ID() }); isNew && by == agent {
		s.agentRuns[sitting.ID()] = true
	}
	s.Start(sitting)
	return sitting.ID(), nil
}

// accept answers with a run that has been set going, or told to stop.
func (s *Server) accept(w http.ResponseWriter, r *http.Request, id string) error {
	found, err := assembly.Find(r.Context(), s.Board, blackboard.Project{}, id)
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/runs/"+id)
	return reply(w, http.StatusAccepted, found)
}

func (s *Server) postResume(w http.ResponseWriter, r *http.Request) error {
	found, err := s.run(r, assembly.Find)
	if err == nil {
		err = s.resume(r.Context(), s.roleOf(r), found.ID)
	}
	if err != nil {
		return err
	}
	return s.accept(w, r, found.ID)
}

func (s *Server) postCancel(w http.ResponseWriter, r *http.Request) error {
	found, err := s.run(r, assembly.Find)
	if err != nil {
		return err
	}
	s.queuing.Lock()
	own := s.agentRuns[found.ID]
	s.queuing.Unlock()
	if !own && s.roleOf(r) < owner { // or an agent could veto its own review
		return refuse(http.StatusForbidden, "the agents' token cancels only the runs that it started; ask a person to run `dissonance cancel %s`", found.ID)
	}
	if err := assembly.Cancel(r.Context(), s.Board, found.ID); err != nil {
		return recast(err, http.StatusConflict)
	}
	return s.accept(w, r, found.ID)
}

func statuses() []run.Status {
	return []run.Status{
		run.Queued, run.Running, run.Pending, run.Ratified, run.Rejected, run.Superseded,
		run.Quiet, run.Cancelled, run.Done, run.Interrupted, run.SeatUnfilled, run.Failed,
	}
}

func (s *Server) getRuns(w http.ResponseWriter, r *http.Request) error {
	status := run.Status(r.URL.Query().Get("status"))
	if status != "" && !slices.Contains(statuses(), status) {
		return configs.Invalidf("status: %.40q is none of %v", status, statuses())
	}
	runs, err := s.runs(r)
	if err != nil {
		return err
	}
	summaries := []run.Summary{}
	for _, found := range runs {
		if status == "" || found.Status == status {
			summaries = append(summaries, found.Summary())
		}
	}
	return reply(w, http.StatusOK, summaries)
}

func (s *Server) getRun(w http.ResponseWriter, r *http.Request) error {
	found, err := s.run(r, assembly.Find)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, found)
}

func (s *Server) getReport(w http.ResponseWriter, r *http.Request) error {
	found, err := s.run(r, assembly.Find)
	if err == nil {
		send(w, http.StatusOK, mediaMarkdown, []byte(found.Report().Markdown()))
	}
	return err
}

func (s *Server) getHandoff(w http.ResponseWriter, r *http.Request) error {
	found, err := s.run(r, assembly.FindRecommendation)
	if err != nil {
		return err
	}
	if found.Status != run.Ratified {
		return refuse(http.StatusConflict, "run %s is %s; only a ratified run has a hand-off", found.ID, found.Status)
	}
	send(w, http.StatusOK, mediaMarkdown, []byte(found.Handoff().Markdown()))
	return nil
}

func (s *Server) getCalls(w http.ResponseWriter, r *http.Request) error {
	found, err := s.run(r, assembly.Find)
	if err != nil {
		return err
	}
	calls, err := assembly.Calls(r.Context(), s.Board, found.ID)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, calls)
}
