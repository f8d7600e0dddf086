package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"dissonance/assembly"
	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

// mostActiveRuns bounds the queue for the models, which an agent in a loop would fill for days.
const mostActiveRuns = 16

// An order asks for an assembly.
type order struct {
	Project  string       `json:"project,omitempty" jsonschema:"As the parameter of the same name."`
	Protocol run.Protocol `json:"protocol,omitempty" jsonschema:"Either assembly, or left out."`
	period
	Seed  *int `json:"seed,omitempty" jsonschema:"The number behind sampling and shuffles. The default is random."`
	Force bool `json:"force,omitempty" jsonschema:"Hold an assembly even if the window is quiet."`
}

// A motion asks for any other protocol.
type motion struct {
	Project string `json:"project,omitempty" jsonschema:"As the parameter of the same name."`
	assembly.Motion
}

func (s *Server) postRun(w http.ResponseWriter, r *http.Request) error {
	text, err := readBody(w, r, maxBatch) // a motion may hold a whole document
	if err != nil {
		return err
	}
	start := s.startMotion
	if protocol := run.Protocol(gjson.GetBytes(text, "protocol").String()); protocol == "" || protocol == run.Assembly {
		start = s.startAssembly
	}
	id, err := start(r, text)
	if err != nil {
		return err
	}
	return s.accept(w, r, id)
}

func (s *Server) startAssembly(r *http.Request, text []byte) (id string, err error) {
	asked, err := decode[order](text)
	if err != nil {
		return "", err
	}
	asked.Project = cmp.Or(asked.Project, projectRef(r))
	project, request, err := s.request(r.Context(), asked)
	if err != nil {
		return "", err
	}
	return s.convene(r.Context(), s.roleOf(r), project, request)
}

func (s *Server) startMotion(r *http.Request, text []byte) (id string, err error) {
	asked, err := decode[motion](text)
	if err != nil {
		return "", err
	}
	project, err := s.findProject(r.Context(), cmp.Or(asked.Project, projectRef(r)))
	if err != nil {
		return "", err
	}
	return s.queue(r.Context(), s.roleOf(r), func(ctx context.Context) (*assembly.Sitting, error) {
		return assembly.Deliberate(ctx, s.Board, project, s.Settings(), asked.Motion)
	})
}

// request reads an order.
func (s *Server) request(ctx context.Context, asked order) (project blackboard.Project, request assembly.Request, err error) {
	request = assembly.Request{Seed: asked.Seed, Force: asked.Force, Unattended: true}
	if request.Window, err = asked.window(s.Settings()); err == nil {
		project, err = s.findProject(ctx, asked.Project)
	}
	return project, request, err
}

func (s *Server) convene(ctx context.Context, by role, project blackboard.Project, request assembly.Request) (id string, err error) {
	return s.queue(ctx, by, func(ctx context.Context) (*assembly.Sitting, error) {
		return assembly.Convene(ctx, s.Board, project, s.Settings(), request)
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
