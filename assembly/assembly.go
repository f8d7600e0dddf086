// Package assembly is the front door to runs and models: it starts, resumes and reads runs.
//
// It recommends and never decides. Decisions are made through package ratify,
// which nothing here imports.
package assembly

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"time"

	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/telemetry"
	"dissonance/telemetry/blackboard"
)

// Request asks for a run.
type Request struct {
	// Window is the period under review.
	Window telemetry.Window `json:"window"`
	// Seed makes a run repeatable. Nil picks one.
	Seed *int `json:"-"`
	// Force holds an assembly even in a quiet week.
	Force bool `json:"force,omitempty"`
	// NoModel asks for the rules-only tier.
	NoModel bool `json:"no_model,omitempty"`
	// Unattended is for runs that nobody is watching. They are never rules-only.
	Unattended bool `json:"unattended,omitempty"`
}

// spec is what a run's row keeps of how it was asked for.
type spec struct {
	Request
	Settings frozenSettings `json:"settings"`
	// Motion is set for a protocol on demand.
	Motion *Motion `json:"motion,omitempty"`
	// Withheld says where secrets were taken out of the motion.
	Withheld string `json:"withheld,omitempty"`
	// Evaluation is set for an evaluation.
	Evaluation *evaluation `json:"evaluation,omitempty"`
	// Slot is set for a scheduled run.
	Slot Slot `json:"slot,omitzero"`
}

// frozenSettings are those that shape a recommendation. Addresses, which may hold secrets, are not kept.
type frozenSettings struct {
	Retrospective configs.Retrospective `json:"retrospective"`
	Signals       configs.Signals       `json:"signals"`
	Assembly      configs.Assembly      `json:"assembly"`
	Seat          configs.Seat          `json:"seat"`
	Members       configs.Members       `json:"members"`
	Lineages      map[string][]string   `json:"lineages,omitempty"`
}

// Convene queues an assembly. [Sitting.Hold] carries it out.
func Convene(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, request Request) (*Sitting, error) {
	return begin(ctx, board, project, settings, run.Assembly, spec{Request: request})
}

func begin(ctx context.Context, board *blackboard.Board, project blackboard.Project, settings configs.Settings, protocol run.Protocol, asked spec) (*Sitting, error) {
	asked.Settings = frozenSettings{settings.Retrospective, settings.Signals, settings.Assembly, settings.Seat, settings.Members, settings.Lineages}
	if asked.Seed == nil {
		asked.Seed = new(rand.IntN(1_000_000))
	}
	text, err := json.Marshal(asked)
	if err != nil {
		return nil, err
	}
	claim, err := store.Create(ctx, board, store.Order{
		Project: project.ID, Protocol: protocol, Until: asked.Window.Until, Seed: *asked.Seed, Spec: text,
		Due: asked.Slot.Due, Next: asked.Slot.Next,
	})
	if err != nil {
		return nil, err
	}
	return &Sitting{board: board, project: project, settings: settings, claim: claim, spec: asked}, nil
}

// Resume takes over a run that stopped short. Finished steps stand as they are. The rest
// go by today's settings, since changing one is often what lets the run go on.
func Resume(ctx context.Context, board *blackboard.Board, settings configs.Settings, id string) (*Sitting, error) {
	r, err := store.Get(ctx, board, id)
	if err != nil {
		return nil, err
	}
	s := &Sitting{board: board, settings: settings, earlier: r.Result}
	if s.project, err = board.Project(ctx, r.Root); err != nil {
		return nil, err
	}
	if s.claim, err = store.Reclaim(ctx, board, r.ID); err != nil {
		return nil, err
	}
	err = json.Unmarshal(s.claim.Spec, &s.spec)
	return s, err
}

// heartbeat is how often a run renews its claim, publishes its progress and looks for a cancellation.
const heartbeat = time.Second
