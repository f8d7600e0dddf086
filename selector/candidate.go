package selector

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// leastContext is the shortest context that holds the evidence for one package and a reply.
const leastContext = 4096

// Candidate is a model weighed for one run on one machine.
type Candidate struct {
	Model      string   `json:"model"`
	Digest     string   `json:"digest,omitempty"`
	Lineages   []string `json:"lineages"`
	Parameters int64    `json:"parameters"`
	Size       int64    `json:"size_bytes"`
	Need       int64    `json:"need_bytes"`
	// Context is the run's, or the model's own limit where that is less.
	Context int `json:"context"`
	// Placement is where it would run: cpu, gpu, split, cloud, or unknown on a machine that cannot be seen.
	Placement string    `json:"placement"`
	Speed     Speed     `json:"tokens_per_second"`
	Measured  bool      `json:"speed_measured"`
	Audition  *Audition `json:"audition,omitempty"`
	Thinking  Thinking  `json:"thinking,omitzero"`
	// Roomy marks a large, fast model, which sees more evidence and may write more.
	Roomy bool `json:"roomy,omitempty"`
	// Retime is set where only its measured speed keeps it from the seat or the members.
	Retime bool `json:"retime,omitempty"`
	// Viable means that it is a local chat model that fits in memory and in the time budget.
	Viable bool `json:"viable"`
	// Tier is the one that it has or would have in the seat. Only a viable model has one.
	Tier Tier `json:"tier,omitempty"`
	// Reason says why it was or was not seated.
	Reason string `json:"reason"`

	source  Model
	footing footing
	// tooSlow is set where time is what keeps it from being viable.
	tooSlow bool
}

// Based reports whether it is known whose weights it has.
func (c Candidate) Based() bool { return c.footing > tuned }

// AtChance reports whether it failed its audition. It then takes the seat only where no other model can.
func (c Candidate) AtChance() bool { return c.Audition != nil && !c.Audition.Passed }

// weigh sizes up each model, and returns them with the most parameters first.
func (s Situation) weigh(models []Model) []Candidate {
	machine, pool := s.Machine.crediting(s.Installed, s.Load), newPool(s.Installed, s.Named)
	candidates := make([]Candidate, len(models))
	for i, model := range models {
		candidates[i] = s.candidate(model, pool.ancestry(model.Name, model), machine)
	}
	slices.SortFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(b.Parameters, a.Parameters), cmp.Compare(b.Size, a.Size), cmp.Compare(a.Model, b.Model))
	})
	return candidates
}

func (s Situation) candidate(model Model, ancestry Ancestry, machine Machine) Candidate {
	c := Candidate{
		Model: model.Name, Digest: model.Digest, Lineages: ancestry.Lineages, Parameters: model.Parameters,
		Size: model.Size, Context: model.context(s.Load), Audition: model.Audition, Thinking: model.Thinking, source: model, footing: ancestry.footing,
	}
	switch {
	case model.Cloud:
		c.Placement, c.Reason, c.Speed = "cloud", "runs in the cloud, not on this machine", machine.speed(model, 1)
		return c
	case model.Unreadable != "":
		c.Reason = "cannot be described by Ollama: " + model.Unreadable
		return c
	case !model.Chat:
		c.Reason = "is not a chat model"
		return c
	}
	need, onGPU, fits := machine.place(model, s.Load)
	c.Need, c.Placement = need, machine.placement(onGPU)
	c.Speed, c.Measured = machine.speed(model, onGPU), model.Measured.Write > 0
	c.Roomy = c.Parameters >= roomyFrom && c.Speed.Write >= roomySpeed && 2*c.seatTime() <= s.TimeBudget
	specialty := model.specialty()
	running := model.Loaded.Context >= c.Context && !machine.RAM.Stated && !machine.VRAM.Stated
	switch {
	case specialty != "":
		c.Reason = "is " + specialty + ", not a general chat model"
	case !fits && !running:
		c.Reason = fmt.Sprintf("needs %s of memory, and %s is free", Bytes(need), Bytes(machine.capacity()))
	case c.Context < min(s.Load.Context, leastContext):
		c.Reason = fmt.Sprintf("has a context of only %d tokens", c.Context)
	case c.seatTime() > s.TimeBudget:
		c.tooSlow, c.Reason = true, fmt.Sprintf("would take %s, and the time budget is %s", roughly(c.seatTime()), roughly(s.TimeBudget))
		if c.Thinking.Must {
			c.Reason = "always thinks first, so it " + c.Reason
		}
	default:
		c.Viable = true
	}
	return c
}

func (m Machine) placement(onGPU float64) string {
	switch {
	case m.Unknown:
		return "unknown"
	case onGPU == 0:
		return "cpu"
	case onGPU == 1:
		return "gpu"
	default:
		return "split"
	}
}

// kin reports whether two models are known to share a lineage or their weights.
func (c Candidate) kin(other Candidate) bool {
	return len(common(c.Lineages, other.Lineages)) > 0 || c.source.sameWeights(other.source)
}

func common(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(lineage string) bool { return !slices.Contains(b, lineage) })
}

// Bytes writes an amount of memory or disk as the selector's reasons do.
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Titles writes lineages as people do: "Anthropic, OpenAI", or "unknown" for none.
func Titles(lineages []string) string {
	titles := make([]string, len(lineages))
	for i, lineage := range lineages {
		titles[i] = Title(lineage)
	}
	return cmp.Or(strings.Join(titles, ", "), "unknown")
}

func roughly(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	default:
		return fmt.Sprintf("%.1f h", d.Hours())
	}
}
