package telemetry

import (
	"slices"
	"time"
)

// An occurrence is one case of a signal. Those that share a batch are one.
type occurrence struct {
	subject, source string
	time            time.Time
	batch           string
	// companions are the further events that it is made of.
	companions int
}

// A haul is one subject's cases in a window, and the events that they are made of.
type haul struct {
	cases, events int
	sources       map[string]int // cases by source
}

func (h *haul) add(source string, cases, events int) {
	if h.sources == nil {
		h.sources = map[string]int{}
	}
	h.cases, h.events = h.cases+cases, h.events+events
	h.sources[source] += cases
}

// subject is what the probed cases are filed under. A rule against revert wars is about any change, not the one that set it off.
func (t *Trace) subject() string {
	if t.probe.Metric.Kind == RevertWar {
		return ""
	}
	return t.probe.Metric.Subject
}

func (t *Trace) own(w Window) haul {
	if found := t.count(w)[t.subject()]; found != nil {
		return *found
	}
	return haul{}
}

func (t *Trace) casesOf(subject string, w Window) int {
	if found := t.count(w)[subject]; found != nil {
		return found.cases
	}
	return 0
}

// gather finds the cases among the commits, by the rules that find signals.
func (t *Trace) gather() {
	t.log = newCommitLog(t.census.commits)
	add := func(subject string, commits ...*commit) {
		for _, k := range commits {
			t.cases = append(t.cases, occurrence{subject: subject, source: k.Source, time: k.Time})
		}
	}
	switch t.probe.Metric.Kind {
	case HotSpot:
		for place, found := range t.census.fixesByPlace(t.log) {
			add(place, found.now...)
		}
	case Topic:
		for term, found := range t.census.commitsByTerm(t.log) {
			if codeName.MatchString(term) {
				add(term, found.now...)
			}
		}
	case OversizedRevert:
		for _, found := range t.log.oversized() {
			companions := 1 // the commit that was reverted, and perhaps its second landing
			if found.again != nil {
				companions++
			}
			t.cases = append(t.cases, occurrence{source: found.revert.Source, time: found.revert.Time, companions: companions})
		}
	}
}

// count gives a window's cases by subject, as they stood at its end.
func (t *Trace) count(w Window) map[string]*haul {
	if found, ok := t.counted[w]; ok {
		return found
	}
	found, batches := map[string]*haul{}, map[string]bool{}
	for _, c := range t.cases {
		if !w.Contains(c.time) {
			continue
		}
		if batches[c.batch] {
			entry(found, c.subject).add(c.source, 0, 1)
			continue
		}
		entry(found, c.subject).add(c.source, 1, 1+c.companions)
		batches[c.batch] = c.batch != ""
	}
	switch t.probe.Metric.Kind {
	case RevertWar:
		t.countWars(entry(found, ""), w)
	case Stuck, Suspect, Oscillating:
		t.countTasks(entry(found, ""), w)
	}
	t.counted[w] = found
	return found
}

// logUntil is the commit log without the reverts that were still to come.
func (t *Trace) logUntil(until time.Time) *commitLog {
	log := *t.log
	log.reverts = slices.DeleteFunc(slices.Clone(log.reverts), func(k *commit) bool { return !k.Time.Before(until) })
	return &log
}

func (t *Trace) countWars(found *haul, w Window) {
	for _, chain := range t.logUntil(w.Until).chains() {
		if len(chain) >= t.census.minCases(RevertWar) && w.Contains(last(chain).Time) {
			found.add(last(chain).Source, len(chain), len(chain)+1)
		}
	}
}

func (t *Trace) countTasks(found *haul, w Window) {
	log := t.logUntil(w.Until)
	for _, task := range t.tasks {
		if future := slices.IndexFunc(task.rounds, func(r round) bool { return !r[0].Time.Before(w.Until) }); future >= 0 {
			task.rounds = task.rounds[:future]
		}
		if len(task.rounds) < 2 || !slices.ContainsFunc(task.rounds, round.blocks) || task.latest().Time.Before(w.Since) {
			continue
		}
		task.settleClass()
		if task.suspectIfReverted(log); task.class == t.probe.Metric.Kind {
			found.add("", 1, len(slices.Concat(task.rounds...)))
		}
	}
}
