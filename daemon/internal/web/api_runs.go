package web

import (
	"net/http"
	"slices"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry/blackboard"
)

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
	if err == nil && found.Status == run.Pending {
		found.Warnings, err = assembly.Overtaken(r.Context(), s.Board, found)
	}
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
