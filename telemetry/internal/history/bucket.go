package history

import (
	"slices"
	"strings"
	"time"

	"dissonance/selector"
)

// A Bucket stands for the events of a window that agree in these fields.
type Bucket struct {
	// Day is the start of their UTC day. It is needed only in the window under review.
	Day                  time.Time
	Kind                 Kind
	Outcome              Outcome
	Source, Agent, Model string
	// Harnessed marks a harness's main agent or subagent, among which work is uneven by design.
	Harnessed bool
}

// A Filter picks buckets.
type Filter func(Bucket) bool

// Commits picks commits and reverts.
func Commits(bucket Bucket) bool { return bucket.Kind == Committed || bucket.Kind == Revert }

// Operations picks tool calls.
func Operations(bucket Bucket) bool { return bucket.Kind == Operation }

// Verdicts picks reviews.
func Verdicts(bucket Bucket) bool { return bucket.Kind == Verdict }

// Steps picks the steps of conversations whose text is kept.
func Steps(bucket Bucket) bool { return bucket.Kind == Step }

// Runs picks the results of runs of CI.
func Runs(bucket Bucket) bool { return bucket.Kind == CIRun }

// Events picks every event of the team's work.
func Events(bucket Bucket) bool { return bucket.Kind != Step && bucket.Kind != CIRun }

// Watched picks the events from sources that could show a deliberation.
func Watched(bucket Bucket) bool {
	return Events(bucket) && !Commits(bucket) && bucket.Source != Git && bucket.Source != GitHub
}

// Count adds n events of the team's work to a window's totals.
func (h *History) Count(w Window, bucket Bucket, n int) { h.totalsOf(w)[bucket] += n }

func (h *History) totalsOf(w Window) map[Bucket]int {
	w = Window{w.Since.UTC(), w.Until.UTC()}
	if h.totals[w] == nil {
		h.totals[w] = map[Bucket]int{}
	}
	return h.totals[w]
}

// From is the history with only the totals of some sources, or with all if none is named.
func (h *History) From(sources []string) *History {
	narrowed := *h
	narrowed.sources = sources
	return &narrowed
}

// Each passes on the buckets of a window that a filter picks, in no order.
func (h *History) Each(w Window, picks Filter, take func(bucket Bucket, n int)) {
	wanted := func(bucket Bucket) bool {
		return picks(bucket) && (len(h.sources) == 0 || slices.Contains(h.sources, bucket.Source))
	}
	for bucket, n := range h.totalsOf(w) {
		if wanted(bucket) {
			take(bucket, n)
		}
	}
	for _, c := range h.Conversations {
		bucket := Bucket{Kind: Step, Source: c.Source}
		if !wanted(bucket) {
			continue
		}
		for _, step := range c.Steps {
			bucket.Day = step.Time.Truncate(Day)
			if w.Contains(step.Time) {
				take(bucket, 1)
			}
		}
	}
}

// Total counts the events of a window that a filter picks.
func (h *History) Total(w Window, picks Filter) (total int) {
	h.Each(w, picks, func(_ Bucket, n int) { total += n })
	return total
}

// By counts the events of a window that a filter picks, under a key of their buckets.
func (h *History) By(w Window, picks Filter, key func(Bucket) string) map[string]int {
	counts := map[string]int{}
	h.Each(w, picks, func(bucket Bucket, n int) { counts[key(bucket)] += n })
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
	named := func(bucket Bucket) bool { return bucket.Model != "" }
	for models, n := range h.By(w, named, func(bucket Bucket) string { return bucket.Model }) {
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
