package assembly

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"dissonance/assembly/internal/casting"
	"dissonance/assembly/internal/eval"
	"dissonance/assembly/internal/labelled"
	"dissonance/assembly/internal/seating"
	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/selector"
	"dissonance/selector/hardware"
	"dissonance/telemetry/blackboard"
)

// mostItems keeps a slip of the finger from queueing weeks of work.
const mostItems = 5000

// An Experiment asks for an evaluation. Its zero value measures the packages set on the usual seating.
type Experiment struct {
	// Sets are any of packages, traces, answers, documents, questions and cases, or all.
	Sets []string
	// Traces is the text of a BIG-Bench Mistake file.
	Traces string
	// Clones is a folder of clones for the cases set, which otherwise takes the project's own marks.
	// Labels is the text of a file that replaces the built-in labels, and Teams picks tuning, held-out or all.
	Clones, Labels, Teams string
	// Items is the size of each set. InFull, if set, limits the items that go all the way to the members' decision.
	Items  int
	InFull *int
	// Seed picks the items. Nil is the first held-out one.
	Seed *int
	// Members and Seat replace the selector's choices, and Judge its model of a third lineage.
	Members, Seat, Judge string
	Swap                 bool
	// Audition names a local model to try in the seat, in place of all the above.
	Audition string
}

// evaluation is what a run's row keeps of an experiment.
type evaluation struct {
	eval.Plan
	Members  string          `json:"members,omitempty"`
	Seat     string          `json:"seat,omitempty"`
	Judge    string          `json:"judge,omitempty"`
	Audition bool            `json:"audition,omitempty"`
	Cases    labelled.Source `json:"cases,omitzero"`
}

// named returns the models that were asked for by name.
func (e *evaluation) named() []string {
	if e == nil {
		return nil
	}
	return []string{e.Members, e.Seat, e.Judge}
}

// Evaluate queues an evaluation, or takes up the same one if it last stopped short. [Sitting.Hold] carries it out.
func Evaluate(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, experiment Experiment) (*Sitting, error) {
	asked, err := experiment.plan()
	if err != nil {
		return nil, err
	}
	id, err := store.Unfinished(ctx, board, project.ID, run.Eval, func(kept []byte) bool {
		var earlier spec
		err := json.Unmarshal(kept, &earlier)
		return err == nil && reflect.DeepEqual(earlier.Evaluation, asked)
	})
	if err != nil {
		return nil, err
	} else if id != "" {
		return Resume(ctx, board, settings, id)
	}
	return begin(ctx, board, project, settings, run.Eval, spec{Request: Request{Window: latestWindow(settings), Seed: &asked.Seed}, Evaluation: asked})
}

func (x Experiment) plan() (e *evaluation, err error) {
	e = &evaluation{Members: x.Members, Seat: x.Seat, Judge: x.Judge, Plan: eval.Plan{
		Seed: *cmp.Or(x.Seed, new(eval.FirstHeldOutSeed)), Items: x.Items, InFull: *cmp.Or(x.InFull, new(mostItems)), Swap: x.Swap,
	}}
	if e.Items < 0 || e.Items == 1 || e.Items > mostItems || e.InFull < 0 || e.Seed < 0 {
		return nil, configs.Invalidf("a set takes 2 to %d items, and neither the seed nor the number in full can be negative", mostItems)
	}
	if x.Audition != "" {
		return &evaluation{Audition: true, Seat: x.Audition, Plan: eval.Plan{Seed: e.Seed}}, nil
	}
	source := labelled.Source{Clones: x.Clones, Labels: x.Labels, Teams: x.Teams}
	if e.Cases, err = source.Checked(); err != nil {
		return nil, err
	}
	if e.Sets, err = x.sets(); err == nil && slices.Contains(e.Sets, eval.Traces) {
		e.Traces, err = eval.SampleTraces(x.Traces, e.Size(eval.Traces), e.Seed)
	}
	return e, err
}

// sets returns those asked for in their usual order. Giving traces or clones asks for that set.
func (x Experiment) sets() ([]string, error) {
	var asked []string
	for _, name := range x.Sets {
		name = strings.ToLower(strings.TrimSpace(name))
		if name != "all" && !slices.Contains(eval.Sets(), name) {
			return nil, configs.Invalidf("there is no set %q; choose from %s, or all", name, strings.Join(eval.Sets(), ", "))
		}
		asked = append(asked, name)
	}
	if slices.Contains(asked, eval.Traces) && x.Traces == "" {
		return nil, configs.Invalidf("the traces set needs a file of BIG-Bench Mistake; name one with --traces")
	}
	return slices.DeleteFunc(eval.Sets(), func(set string) bool {
		switch set {
		case eval.Traces:
			return x.Traces == ""
		case eval.Cases:
			return x.Clones == "" && !slices.Contains(asked, set)
		}
		return !slices.Contains(asked, set) && !slices.Contains(asked, "all") && (set != eval.Packages || len(asked) > 0 || x.Traces != "" || x.Clones != "")
	}), nil
}

func (s *Sitting) evaluate(ctx context.Context) (ending, error) {
	asked := s.spec.Evaluation
	s.clerk.Result.Evaluation = s.earlier.Evaluation // what was measured stays on show until there are models to go on with
	week, err := s.retrospective(ctx)
	if err != nil {
		return ending{}, err
	}
	var cases eval.Evidence
	if slices.Contains(asked.Sets, eval.Cases) {
		reader := labelled.Reader{Board: s.board, Project: s.project, Settings: s.settings, Tell: s.clerk.Tell}
		if cases, err = reader.Read(ctx, asked.Cases); err != nil {
			return ending{}, err
		}
	}
	if err := s.takePool(ctx, week, []selector.Insider{casting.Insider(s.settings, asked.Members)}); err != nil {
		return ending{}, err
	}
	fresh := &run.Evaluation{HeldOut: asked.Seed >= eval.FirstHeldOutSeed, Machine: describeMachine(hardware.Probe(ctx)), Trials: []run.Trial{}}
	if asked.Audition {
		s.clerk.Result.Evaluation = fresh
		return ending{status: run.Done}, s.audition(ctx, asked.Seat)
	}
	cast, err := s.castEvaluation(ctx, *asked)
	if err != nil {
		return ending{}, err
	}
	s.clerk.Result.Evaluation = fresh
	if len(cases.Findings) > 0 {
		if fresh.Cases, err = eval.CrossExamine(ctx, s.clerk, cases, cast); err != nil {
			return ending{}, err
		}
	}
	return ending{status: run.Done}, eval.Measure(ctx, s.clerk, asked.Plan, cast)
}

func (s *Sitting) audition(ctx context.Context, name string) error {
	player, err := s.pool.Auditionee(name)
	if err != nil {
		return err
	}
	audition, err := eval.Audition(ctx, s.clerk, player)
	if err != nil {
		return err
	}
	s.clerk.Result.Evaluation.Audition = &audition
	return seating.RecordAudition(ctx, s.board, player.Digest, &audition)
}

// ForgetAudition removes an installed model's audition, so that it is weighed as before.
func (m *Models) ForgetAudition(ctx context.Context, name string) error {
	if m.absent != nil {
		return m.absent
	}
	installed, err := seating.Inventory(ctx, m.board, m.server.URL)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(installed, func(model selector.Model) bool { return selector.SameName(model.Name, name) })
	if i < 0 {
		return configs.Invalidf("%s is not installed; `dissonance models` lists those that are", name)
	}
	return seating.RecordAudition(ctx, m.board, installed[i].Digest, nil)
}

func describeMachine(reading hardware.Reading) string {
	parts := []string{english.Plural(reading.Cores, "core", ""), selector.Bytes(reading.RAMTotal) + " of RAM"}
	for _, gpu := range reading.GPUs {
		parts = append(parts, gpu.Name)
	}
	if len(reading.GPUs) == 0 {
		parts = append(parts, "no GPU")
	}
	return strings.Join(parts, ", ")
}
