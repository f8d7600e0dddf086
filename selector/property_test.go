package selector

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests. -rapid.seed still replaces it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func drawSituation(t *rapid.T, families ...string) Situation {
	s := situation()
	for i := range rapid.IntRange(1, 6).Draw(t, "models") {
		name := fmt.Sprintf("%s:v%d", rapid.SampledFrom(families).Draw(t, "family"), i)
		model := installed(name, float64(rapid.IntRange(1, 80).Draw(t, "billions")))
		model.Size *= rapid.Int64Range(1, 3).Draw(t, "precision")
		model.Shape.KVHeads = []int{rapid.IntRange(1, 32).Draw(t, "heads")}
		model.Shape.ActiveExperts = rapid.SampledFrom([]float64{0, 0.1}).Draw(t, "experts")
		model.Measured = rapid.SampledFrom([]Speed{{}, {}, {1, 0.1}, {50, 10}}).Draw(t, "speed")
		model.Loaded = rapid.SampledFrom([]Residence{{}, {}, {5e9, 2e9, 4096}}).Draw(t, "loaded")
		s.Installed = append(s.Installed, model)
	}
	s.Machine = Machine{
		RAM:     Memory{Free: rapid.Int64Range(0, 640).Draw(t, "ram") * gib / 10, Total: 256 * gib},
		VRAM:    Memory{Free: rapid.Int64Range(0, 240).Draw(t, "vram") * gib / 10, Total: 256 * gib},
		Unified: rapid.Bool().Draw(t, "unified"), Cores: rapid.IntRange(1, 128).Draw(t, "cores"),
	}
	return s
}

func TestMoreMemoryNeverSeatsASmallerModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSituation(t, "qwen3", "gemma3", "llama3", "mistral")
		grown := []*Memory{&s.Machine.RAM, &s.Machine.VRAM}[rapid.IntRange(0, 1).Draw(t, "which")]
		var seated int64
		for grown.Free = 0; grown.Free < 200*gib; grown.Free += 200*mib + grown.Free/10 {
			var now int64
			if seats := Choose(s).Seats; len(seats) > 0 {
				now = seats[0].Parameters
			}
			if now < seated {
				t.Fatalf("with %s the seat fell from %d to %d parameters", Bytes(grown.Free), seated, now)
			}
			seated = now
		}
	})
}

func TestIndependentMeansKnownAndDisjoint(t *testing.T) {
	families := []string{"qwen3", "deepseek-r1", "phi4", "gpt-oss", "qwopus", "llama3", "mystery", "hermes"}
	rapid.Check(t, func(t *rapid.T) {
		s := drawSituation(t, families...)
		agent := rapid.SampledFrom(append(families, "claude")).Draw(t, "agent")
		s.Team = []Use{{Model: agent, Events: 10}}
		choice, team := Choose(s), Resolve(agent, nil).Lineages
		for _, seat := range choice.Seats {
			others := team
			if choice.Members != nil {
				others = union(others, choice.Members.Lineages)
			}
			if seat.Tier == Independent && (len(team) == 0 || len(seat.Lineages) == 0 || len(common(seat.Lineages, others)) > 0) {
				t.Fatalf("%s %v is called independent of %v", seat.Model, seat.Lineages, others)
			}
		}
		slices.Reverse(s.Installed)
		if got, want := seating(Choose(s)), seating(choice); got != want {
			t.Fatalf("the order of the inventory changed %q to %q", want, got)
		}
	})
}
