// Package eval measures whether a critic helps, on items whose answers are known.
//
// Each arm runs the product's own prompts and protocols through the run's journal.
// So an evaluation resumes like any run, and arms that ask the same thing share the call.
package eval

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
)

// The sets of items.
const (
	Packages  = "packages"
	Traces    = "traces"
	Answers   = "answers"
	Documents = "documents"
	Questions = "questions"
	// Cases are real ones. [CrossExamine] measures them, and not [Measure].
	Cases = "cases"
)

// Sets lists the sets in the order that they are run.
func Sets() []string { return []string{Packages, Traces, Answers, Documents, Questions, Cases} }

// FirstHeldOutSeed and those above it draw on scenarios that no prompt was tuned on.
const FirstHeldOutSeed = 1000

// A Plan says what to measure.
type Plan struct {
	Sets []string `json:"sets"`
	Seed int      `json:"seed"`
	// Items is the size of each set. Zero leaves each at its own default.
	Items int `json:"items,omitempty"`
	// InFull is how many items of a set go all the way, to the members' decision with and without each objection.
	InFull int     `json:"in_full"`
	Traces []Trace `json:"traces,omitempty"`
	// Swap measures everything again with the members and the seat exchanged.
	Swap bool `json:"swap,omitempty"`
}

// Size is the number of items in a set.
func (p Plan) Size(set string) int {
	switch {
	case p.Items > 0:
		return p.Items
	case set == Documents:
		return 4
	case set == Questions:
		return 12
	}
	return 24
}

// A Cast is the models under test. Either all of them are roomy or none is, so that all get the same questions and tokens.
type Cast struct {
	Members, Seat protocol.Player
	// Kin has a critic of the same lineage for either of those, by its model, where there is another one.
	Kin map[string]protocol.Player
	// Judge is of a third lineage. It is nil where there is none.
	Judge *protocol.Player
}

// kin is another model of the members' lineage, or else their own in a fresh context.
func (c Cast) kin() protocol.Player {
	if other, found := c.Kin[c.Members.Model]; found {
		return other
	}
	return c.Members
}

// A bench is one set under test with one cast.
type bench struct {
	*protocol.Clerk
	Cast
	plan Plan
	set  string
}

// random depends on the seed and the set, and not on the cast, so that swapped models meet the same items.
func (b bench) random() *rand.Rand {
	return rand.New(rand.NewPCG(uint64(b.plan.Seed), uint64(slices.Index(Sets(), b.set))))
}

func (b bench) size() int { return b.plan.Size(b.set) }

func (b bench) label(arm string, item int) string {
	return fmt.Sprintf("%s, %s, item %d", b.set, arm, item+1)
}

// Measure measures each set of the plan, and keeps the clerk's result up to date as it goes.
func Measure(ctx context.Context, clerk *protocol.Clerk, plan Plan, cast Cast) error {
	casts := []Cast{cast}
	if plan.Swap {
		casts = append(casts, Cast{Members: cast.Seat, Seat: cast.Members, Kin: cast.Kin, Judge: cast.Judge})
	}
	for _, set := range slices.DeleteFunc(slices.Clone(plan.Sets), func(set string) bool { return set == Cases }) {
		for _, cast := range casts {
			trial, err := bench{clerk, cast, plan, set}.measure(ctx)
			if err != nil {
				return err
			}
			trial.Set, trial.Members, trial.Seat = set, cast.Members.Model, cast.Seat.Model
			clerk.Result.Evaluation.Trials = append(clerk.Result.Evaluation.Trials, trial)
			if err := clerk.Save(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b bench) measure(ctx context.Context) (run.Trial, error) {
	switch b.set {
	case Documents:
		return b.compareReviews(ctx)
	case Questions:
		return b.compareCouncil(ctx)
	case Traces:
		return b.compareCritics(ctx, b.traceItems())
	case Answers:
		return b.criticiseOwnAnswers(ctx)
	}
	items, err := b.packageItems()
	if err != nil {
		return run.Trial{}, err
	}
	return b.compareCritics(ctx, items)
}

func decodeData[T any](data []byte) (value T, err error) {
	err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&value)
	return value, err
}
