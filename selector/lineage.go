// Package selector decides which model takes the seat. It is pure: the
// inventory, the hardware and the measured speeds come in as values.
//
// A model has a set of lineages: its maker, its base and any disclosed teacher.
// Evidence only ever adds to that set. Independent means known and disjoint, so
// an unknown lineage is never independent.
package selector

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// Ancestry is what is known of where a model comes from.
type Ancestry struct {
	// Lineages are sorted lower-case ids. There are none when the model is unknown.
	Lineages []string `json:"lineages"`
	Evidence []Clue   `json:"evidence"`
	// footing is that of the firmest clue.
	footing footing
}

// A footing says how far a clue goes towards whose weights these are.
type footing int

const (
	tuned  footing = iota // only who tuned or taught them
	hosted                // a provider's own, if the provider serves them
	based                 // whose they are, wherever they run
)

// Based reports whether it is known whose weights the model has, and not only who tuned them.
func (a Ancestry) Based() bool { return a.footing > tuned }

// Clue is one reason to give a model some lineages.
type Clue struct {
	Source   string   `json:"source"` // where it was found, such as "name" or "architecture"
	Text     string   `json:"text"`   // what was found there
	Lineages []string `json:"lineages"`
}

// Resolve places a model by its name, as an API, a gateway, a hub or a commit
// trailer writes it. Named holds the lineages that settings give to model names.
func Resolve(name string, named map[string][]string) Ancestry {
	ancestry := Ancestry{Lineages: []string{}, Evidence: []Clue{}}
	for _, key := range slices.Sorted(maps.Keys(named)) {
		if untagged, _, _ := strings.Cut(name, ":"); SameName(key, name) || strings.EqualFold(key, untagged) {
			ancestry.add(Clue{"settings", key, Lineages(named[key]...)}, footingOf(named[key]))
		}
	}
	ancestry.read("name", name)
	return ancestry
}

// read adds the clues in a name. What comes before its last slash is a host or an account,
// and counts only where it is a maker's own.
func (a *Ancestry) read(source, name string) {
	path := strings.Split(strings.ToLower(strings.TrimRight(name, "/ ")), "/")
	ownAccount := false
	for _, account := range path[:len(path)-1] {
		if lineage, ok := makers().accounts[account]; ok {
			a.add(Clue{source, account + "/", []string{lineage}}, tuned)
			ownAccount = true
		}
	}
	text := words(path[len(path)-1])
	for _, family := range families() {
		if found := family.find(text); found != "" && (!family.ollamaTag || !ownAccount) {
			a.add(Clue{source, found, family.lineages}, family.footing)
		}
	}
}

// add records a clue, unless it tells nothing new.
func (a *Ancestry) add(clue Clue, f footing) {
	lineages := union(a.Lineages, clue.Lineages)
	if len(clue.Lineages) == 0 || len(lineages) == len(a.Lineages) && f <= a.footing {
		return
	}
	clue.Lineages = union(clue.Lineages, nil)
	a.Lineages, a.Evidence, a.footing = lineages, append(slices.Clip(a.Evidence), clue), max(a.footing, f)
}

// SameName reports whether Ollama takes two names for the same model.
func SameName(a, b string) bool { return shortName(a) == shortName(b) }

func shortName(name string) string {
	name = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "registry.ollama.ai/")
	return strings.TrimSuffix(strings.TrimPrefix(name, "library/"), ":latest")
}

// Title is a lineage as people write it: "OpenAI" for "openai".
func Title(lineage string) string {
	if title, ok := makers().titles[lineage]; ok {
		return title
	}
	return lineage
}

// Lineages are the ids of the lineages that a person wrote as ids, as titles or as the names of
// models: "anthropic", "Anthropic" or "claude-opus-4". Any other text is an id of the user's own.
func Lineages(texts ...string) (ids []string) {
	for _, text := range texts {
		ids = union(ids, meantBy(text).Lineages)
	}
	return ids
}

// footingOf takes a person's word for a model's base, unless all that they named is tunes.
func footingOf(texts []string) footing {
	if slices.ContainsFunc(texts, func(text string) bool { return meantBy(text).Based() }) {
		return based
	}
	return tuned
}

func meantBy(text string) Ancestry {
	text = strings.ToLower(strings.TrimSpace(text))
	for id, title := range makers().titles {
		if text == id || strings.EqualFold(text, title) {
			return Ancestry{Lineages: []string{id}, footing: based}
		}
	}
	if ancestry := Resolve(text, nil); len(ancestry.Lineages) > 0 {
		return ancestry
	}
	return Ancestry{Lineages: []string{text}, footing: based}
}

// KnownLineages lists the ids in the built-in table.
func KnownLineages() []string { return slices.Sorted(maps.Keys(makers().titles)) }

type makerTable struct{ titles, accounts map[string]string }

var makers = sync.OnceValue(func() makerTable {
	t := makerTable{map[string]string{}, map[string]string{}}
	for _, row := range table("lineages") {
		t.titles[row[0]] = row[1]
		for account := range strings.FieldsFuncSeq(row[2], func(r rune) bool { return r == ',' }) {
			t.accounts[account] = row[0]
		}
	}
	return t
})

// union returns a new sorted set, which is empty and not nil when both are.
func union(a, b []string) []string {
	all := append(append([]string{}, a...), b...)
	slices.Sort(all)
	return slices.Compact(all)
}
