package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"dissonance/assembly"
	"dissonance/assembly/run"
)

const (
	// mostUnderWay bounds the queue for the models, which an agent in a loop would fill for days.
	mostUnderWay = 8
	// usualWait is under the minute that many clients give a call.
	usualWait = 45
	// A run is looked at every glance. Its progress is sent when it changes, and after a lull regardless.
	glance = 250 * time.Millisecond
	lull   = 5 * time.Second
)

type briefing struct {
	Focus   string `json:"focus,omitempty" jsonschema:"What a critique should look at above all."`
	Context string `json:"context,omitempty" jsonschema:"Background. A council reads it; for cold, a second role uses it to mark false positives."`
	Prior   string `json:"prior,omitempty" jsonschema:"For cold: your own findings. If one is serious, no model is called."`
}

type plan struct {
	Text string `json:"text" jsonschema:"The plan alone, with no author and none of the reasoning behind it."`
	briefing
}

type order struct {
	Protocol run.Protocol `json:"protocol" jsonschema:"One of assembly, cold, cascade, disagreement and council."`
	Seed     *int         `json:"seed,omitempty" jsonschema:"The number behind sampling and shuffles. The default is random."`
	assemblyOrder
	motionOrder
}

type assemblyOrder struct {
	period
	Force   bool `json:"force,omitempty" jsonschema:"Hold an assembly even if the window is quiet."`
	NoModel bool `json:"no_model,omitempty" jsonschema:"Hold it with the playbook and the built-in checks alone."`
}

type motionOrder struct {
	Text string `json:"text,omitempty" jsonschema:"The document, or the council's question. An assembly takes none."`
	briefing
	Evidence []string `json:"evidence,omitempty" jsonschema:"For cascade: texts to check claims against."`
	Seats    int      `json:"seats,omitempty" jsonschema:"For council: 3 or 5."`
	Domain   string   `json:"domain,omitempty" jsonschema:"For council: the subject that its seats' believability is kept under."`
}

type runID struct {
	ID string `json:"id" jsonschema:"A run's id, any unique prefix of it, or latest."`
}

type following struct {
	runID
	Seconds int `json:"wait_seconds,omitempty" jsonschema:"The longest to wait. The default is 45."`
}

// A report is a run as an agent reads it.
type report struct {
	ID       string     `json:"id"`
	Status   run.Status `json:"status"`
	Tier     string     `json:"tier,omitempty" jsonschema:"How independent the critic was."`
	Progress string     `json:"progress,omitempty"`
	Report   string     `json:"report,omitempty" jsonschema:"Markdown, once the run has ended."`
}

// reportOf fails for a run that stopped short, so that it never looks like one that found nothing.
func reportOf(r run.Run) (report, error) {
	out := report{ID: r.ID, Status: r.Status, Tier: string(r.Seat.Tier)}
	switch {
	case r.Status.Resumable():
		return out, fmt.Errorf("run %s has no result (%s): %s. `dissonance resume %[1]s` goes on from its last finished step", r.ID, r.Status, r.Reason)
	case r.Status == run.Cancelled:
		return out, fmt.Errorf("run %s was cancelled, and has no result", r.ID)
	case r.Status.Active():
		out.Progress = cmp.Or(strings.Trim(r.Progress.Step+": "+r.Progress.Detail, ": "), "starting")
	default:
		out.Report = r.Report().Markdown()
	}
	return out, nil
}

func (s *server) startRun(ctx context.Context, v visit, in order) (report, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.underWay >= mostUnderWay {
		return report{}, fmt.Errorf("%d of your runs are under way already; follow or cancel them first", s.underWay)
	}
	sitting, err := s.queue(context.WithoutCancel(ctx), v, in) // a claim that is made must be held
	if err != nil {
		return report{}, err
	}
	s.started[sitting.ID()] = true
	s.underWay++
	s.holding.Go(func() {
		_, _ = sitting.Hold(s.life, nil) // how it ended is on the run's record
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.underWay--
	})
	return report{ID: sitting.ID(), Status: run.Queued}, nil
}

func (s *server) queue(ctx context.Context, v visit, in order) (*assembly.Sitting, error) {
	if in.Protocol != run.Assembly {
		if in.assemblyOrder != (assemblyOrder{}) {
			return nil, errors.New("until, window, force and no_model are for an assembly; leave them out")
		}
		return assembly.Deliberate(ctx, s.board, v.project, v.settings, assembly.Motion{
			Protocol: in.Protocol, Seed: in.Seed, Text: in.Text, Focus: in.Focus, Context: in.Context, Prior: in.Prior,
			Evidence: in.Evidence, Seats: in.Seats, Domain: in.Domain,
		})
	}
	if !reflect.ValueOf(in.motionOrder).IsZero() {
		return nil, errors.New("an assembly reads the project's record, and takes only until, window, force, no_model and seed")
	}
	window, err := in.window(v)
	if err != nil {
		return nil, err
	}
	return assembly.Convene(ctx, s.board, v.project, v.settings, assembly.Request{Window: window, Seed: in.Seed, Force: in.Force, NoModel: in.NoModel})
}

// coldCritique ends its run if the call is cancelled, since nobody else knows the id.
func (s *server) coldCritique(ctx context.Context, v visit, in plan) (report, error) {
	started, err := s.startRun(ctx, v, order{Protocol: run.Cold, motionOrder: motionOrder{Text: in.Text, briefing: in.briefing}})
	if err != nil {
		return started, err
	}
	out, err := s.follow(ctx, v, started.ID, nil)
	if ctx.Err() != nil {
		err = errors.Join(err, assembly.Cancel(context.WithoutCancel(ctx), s.board, started.ID))
	}
	return out, err
}

func (s *server) followRun(ctx context.Context, v visit, in following) (report, error) {
	const day = 24 * 60 * 60
	return s.follow(ctx, v, in.ID, time.After(time.Duration(min(cmp.Or(in.Seconds, usualWait), day))*time.Second))
}

// follow reads a run from the blackboard, whichever process holds it, until it ends or the time is up.
func (s *server) follow(ctx context.Context, v visit, id string, timeUp <-chan time.Time) (report, error) {
	began, told, toldAt := time.Now(), "", time.Now()
	for {
		r, err := assembly.Find(ctx, s.board, v.project, id)
		if err != nil {
			return report{}, err
		}
		out, err := reportOf(r)
		id = r.ID
		if !r.Status.Active() {
			return out, err
		}
		if out.Progress != told || time.Since(toldAt) > lull {
			told, toldAt = out.Progress, time.Now()
			v.tell(ctx, time.Since(began).Seconds(), "run "+id+", "+told)
		}
		select {
		case <-timeUp:
			return out, nil
		case <-ctx.Done():
			return out, ctx.Err()
		case <-s.life.Done():
			return out, s.life.Err()
		case <-time.After(glance):
		}
	}
}

// tell sends progress, in seconds since the call began, to a client that asked for it.
func (v visit) tell(ctx context.Context, seconds float64, message string) {
	if token := v.Params.GetProgressToken(); token != nil {
		// A client that has gone also cancels the call.
		_ = v.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: seconds, Message: message})
	}
}

func (s *server) cancelRun(ctx context.Context, v visit, in runID) (runID, error) {
	r, err := assembly.Find(ctx, s.board, v.project, in.ID)
	if err != nil {
		return in, err
	}
	s.mutex.Lock()
	own := s.started[r.ID]
	s.mutex.Unlock()
	if !own {
		return in, fmt.Errorf("run %s was started elsewhere, so it is the user's to cancel", r.ID)
	}
	return runID{r.ID}, assembly.Cancel(ctx, s.board, r.ID)
}
