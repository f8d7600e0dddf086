package history

import (
	"slices"
	"strings"
	"time"

	"dissonance/selector"
)

// A Tally stands for the events of a window that agree in these fields.
type Tally struct {
	// Day is the start of their UTC day. It is needed only in the window under review.
	Day                  time.Time
	Kind                 Kind
	Outcome              Outcome
	Source, Agent, Model string
	// Harnessed marks a harness's main agent or subagent, among which work is uneven by design.
	Harnessed bool
}

// A Filter picks tallies.
type Filter func(Tally) bool

// Commits picks commits and reverts.
func Commits(t Tally) bool { return t.Kind == Committed || t.Kind == Revert }

// Operations picks tool calls.
func Operations(t Tally) bool { return t.Kind == Operation }

// Verdicts picks reviews.
func Verdicts(t Tally) bool { return t.Kind == Verdict }

// Steps picks the steps of conversations whose text is kept.
func Steps(t Tally) bool { return t.Kind == Step }

// Runs picks the results of runs of CI.
func Runs(t Tally) bool { return t.Kind == CIRun }

// Events picks every event of the team's work.
func Events(t Tally) bool { return t.Kind != Step && t.Kind != CIRun }

// Watched picks the events from sources that could show a deliberation.
func Watched(t Tally) bool { return Events(t) && !Commits(t) && t.Source != Git && t.Source != GitHub }

// Count adds n events of the team's work to a window's totals.
func (h *History) Count(w Window, t Tally, n int) { h.totalsOf(w)[t] += n }

func (h *History) totalsOf(w Window) map[Tally]int {
	w = Window{w.Since.UTC(), w.Until.UTC()}
	if h.tallies[w] == nil {
		h.tallies[w] = map[Tally]int{}
	}
	return h.tallies[w]
}

// From is the history with only the totals of some sources, or with all if none is named.
func (h *History) From(sources []string) *History {
	narrowed := *h
	narrowed.sources = sources
	return &narrowed
}

// Each passes on the tallies of a window that a filter picks, in no order.
func (h *History) Each(w Window, picks Filter, take func(t Tally, n int)) {
	wanted := func(t Tally) bool { return picks(t) && (len(h.sources) == 0 || slices.Contains(h.sources, t.Source)) }
	for t, n := range h.totalsOf(w) {
		if wanted(t) {
			take(t, n)
		}
	}
	for _, c := range h.Conversations {
		t := Tally{Kind: Step, Source: c.Source}
		if !wanted(t) {
			continue
		}
		for _, step := range c.Steps {
			if t.Day = step.Time.Truncate(Day); w.Contains(step.Time) {
				take(t, 1)
			}
		}
	}
}

// Total counts the events of a window that a filter picks.
func (h *History) Total(w Window, picks Filter) (total int) {
	h.Each(w, picks, func(_ Tally, n int) { total += n })
	return total
}

// By counts the events of a window that a filter picks, under a key of their tallies.
func (h *History) By(w Window, picks Filter, key func(Tally) string) map[string]int {
	counts := map[string]int{}
	h.Each(w, picks, func(t Tally, n int) { counts[key(t)] += n })
	return counts
}

// ModelSeparator joins the models of a commit that several worked on.
const ModelSeparator = " + "

// LineagesOf gives the known lineages of an event's models, each once.
func (h *History) LineagesOf(models string) map[string]bool {
	found := map[string]bool{}
	for name := range strings.SplitSeq(models, ModelSeparator) {
		for _, lineage := range selector.Resolve(name, h.Lineages).Lineages {
			found[lineage] = true
		}
	}
	return found
}

// ByLineage counts a window's events by lineage, and those whose lineage is known. An event counts in full for each of its lineages.
func (h *History) ByLineage(w Window) (counts map[string]int, known int) {
	counts = map[string]int{}
	named := func(t Tally) bool { return t.Model != "" }
	for models, n := range h.By(w, named, func(t Tally) string { return t.Model }) {
		lineages := h.LineagesOf(models)
		for lineage := range lineages {
			counts[lineage] += n
		}
		if len(lineages) > 0 {
			known += n
		}
	}
	return counts, known
}

// OfLineage matches the events of a lineage, or of any that is known if it is empty.
func (h *History) OfLineage(lineage string) func(Event) bool {
	decided := map[string]bool{}
	return func(e Event) bool {
		if _, known := decided[e.Model]; !known {
			lineages := h.LineagesOf(e.Model)
			decided[e.Model] = lineages[lineage] || lineage == "" && len(lineages) > 0
		}
		return decided[e.Model]
	}
}
