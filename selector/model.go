package selector

import (
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Model is an installed model, or one that could be.
type Model struct {
	Name   string
	Digest string
	Size   int64 // bytes on disk
	Facts
	// Cloud is set for a stub that sends prompts to another machine, and Remote is its name there.
	Cloud  bool
	Remote string
	// Unreadable is why the server could not describe the model.
	Unreadable string
	// Loaded is what the server says that the model holds now.
	Loaded Residence
	// Measured is its speed in earlier runs. A zero is not measured.
	Measured Speed
	// Audition is nil if it has had none.
	Audition *Audition
}

// An Audition is how a model did in the seat, on excerpts whose answers are known.
type Audition struct {
	Passed bool `json:"passed"`
	// Summary is a clause with the figures.
	Summary string `json:"summary"`
}

// Facts are what a model's files say of it. They never change for a digest.
type Facts struct {
	Chat         bool   `json:"chat"`
	Parameters   int64  `json:"parameters"`
	Architecture string `json:"architecture"`
	Tokenizer    string `json:"tokenizer"`
	// Weights identifies the weights file, which copies and derived models share.
	Weights string `json:"weights"`
	// Origins are the names of other models in its metadata.
	Origins  []Origin `json:"origins"`
	Shape    Shape    `json:"shape"`
	Thinking Thinking `json:"thinking,omitzero"`
}

// Thinking is whether a model thinks before it answers.
type Thinking struct {
	// Can is set for any model that may, and Must where that cannot be turned off.
	Can  bool `json:"can,omitempty"`
	Must bool `json:"must,omitempty"`
	// Level is the lowest, where it has named levels.
	Level string `json:"level,omitempty"`
}

// Origin is a metadata field that names a model's base, parent or teacher.
type Origin struct {
	Field string `json:"field"`
	Name  string `json:"name"`
}

// Residence is the memory that a loaded model holds, and the context that it was loaded with.
type Residence struct {
	Bytes, OnGPU int64
	Context      int
}

// sameWeights reports whether one model is the other, a copy of it or derived from it.
func (m Model) sameWeights(other Model) bool {
	return m.Name == other.Name || m.Digest != "" && m.Digest == other.Digest ||
		m.Weights != "" && m.Weights == other.Weights
}

// Trace is [Resolve] with the evidence of the installed models. If the name is one of them, even
// behind a gateway's prefix, it gets the lineages of every model that shares its weights.
func Trace(name string, installed []Model, named map[string][]string) Ancestry {
	if model, ok := find(name, installed); ok {
		return newPool(installed, named).ancestry(name, model)
	}
	return Resolve(name, named)
}

// find looks for name, and then for what follows each prefix of it, as in "ollama/qwen3:8b".
func find(name string, installed []Model) (Model, bool) {
	if i := slices.IndexFunc(installed, func(m Model) bool { return SameName(m.Name, name) }); i >= 0 {
		return installed[i], true
	}
	if cut := strings.IndexAny(name, "/:"); cut >= 0 {
		return find(name[cut+1:], installed)
	}
	return Model{}, false
}

// A pool shares evidence among the installed models. It reads each name once, however many twins ask.
type pool struct {
	installed []Model
	named     map[string][]string
	resolved  map[string]Ancestry
}

func newPool(installed []Model, named map[string][]string) pool {
	return pool{installed, named, map[string]Ancestry{}}
}

func (p pool) resolve(name string) Ancestry {
	if _, ok := p.resolved[name]; !ok {
		p.resolved[name] = Resolve(name, p.named)
	}
	return p.resolved[name]
}

// ancestry gathers the evidence on a model that is called name.
func (p pool) ancestry(name string, m Model) Ancestry {
	ancestry := p.resolve(name)
	if trait, ok := traitOf("architecture", m.Architecture); ok {
		ancestry.add(Clue{"architecture", m.Architecture, trait.lineages}, based)
	}
	for _, origin := range m.Origins {
		ancestry.read(origin.Field, origin.Name)
	}
	ancestry.read("remote model", m.Remote)
	if trait, ok := traitOf("tokenizer", m.Tokenizer); ok {
		ancestry.add(Clue{"tokenizer", m.Tokenizer, trait.lineages}, tuned)
	}
	for _, twin := range p.installed {
		if twin.Name != name && m.sameWeights(twin) {
			other := p.resolve(twin.Name)
			ancestry.add(Clue{"same weights as", twin.Name, other.Lineages}, other.footing)
		}
	}
	if ancestry.footing == hosted && !m.Cloud { // local weights under such a name are a copy or a pupil
		ancestry.footing = tuned
	}
	return ancestry
}

// A trait is a row of data/architectures.tsv.
type trait struct {
	field, start string
	lineages     []string
	period       int
}

var traits = sync.OnceValue(func() []trait {
	var all []trait
	for _, row := range table("architectures") {
		all = append(all, trait{row[0], row[1], strings.Split(row[2], ","), int(number(row[3]))})
	}
	return all
})

func traitOf(field, value string) (trait, bool) {
	for _, t := range traits() {
		if t.field == field && strings.HasPrefix(strings.ToLower(value), t.start) {
			return t, true
		}
	}
	return trait{}, false
}

// number reads a cell of an embedded table. An empty one is zero.
func number(cell string) float64 {
	n, _ := strconv.ParseFloat(cell, 64)
	return n
}
