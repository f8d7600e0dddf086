package telemetry

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"dissonance/configs"
)

// mostSpells is how many parts a review period is counted in, however short the window.
const mostSpells = 8

// A Probe asks for a metric to be counted again after a change.
type Probe struct {
	Metric Metric
	// Peak is the window in which the signal fired, and Review the period after the change.
	Peak, Review Window
	// Treated gives, by subject, when a change was first applied to a signal of the metric's kind.
	Treated map[string]time.Time
}

// A Series is a metric before, at and after its peak.
type Series struct {
	// Before are the earlier windows in which there was work, oldest first.
	Before []Spell `json:"before"`
	Peak   Spell   `json:"peak"`
	// Eve is the window before the change, where that came a window or more after the peak.
	Eve   *Spell  `json:"eve,omitempty"`
	After []Spell `json:"after"`
	Peers Peers   `json:"untreated"`
	// Gap says why the review period was not measured. It is empty if it was.
	Gap string `json:"-"`
}

// A Spell is a metric's count over some time.
type Spell struct {
	Window
	Cases int `json:"cases"`
	// Work counts the other events of the kind and sources that the peak's cases came from.
	Work int `json:"work"`
}

// Peers adds up the untreated signals of a kind: their cases in the window in
// which each fired, and in a period as long and as much later as the review period.
type Peers struct {
	Signals int `json:"signals"`
	Peak    int `json:"peak"`
	After   int `json:"after"`
}

// A Trace answers a probe. It is given the events and reviews of its span as a [Census] is, then the tallies of each of its windows.
type Trace struct {
	probe   Probe
	census  *Census
	start   time.Time // the first day of the project's history
	cases   []occurrence
	tallies map[Window][]Tally
	log     *commitLog
	tasks   []repeatedTask
	counted map[Window]map[string]*haul
}

// NewTrace starts a trace of a project whose history begins on the day start.
func NewTrace(probe Probe, start time.Time, settings configs.Settings) (*Trace, error) {
	t := &Trace{probe: probe, start: start, tallies: map[Window][]Tally{}, counted: map[Window]map[string]*haul{}}
	var err error
	t.census, err = NewCensus(t.Span(), settings)
	return t, err
}

// Span reaches back to the windows before the earliest in which a peer may have fired.
func (t *Trace) Span() Window {
	return Window{t.probe.Peak.Back(2 * EarlierWindows).Since, t.probe.Review.Until}
}

// Add takes an event that is more than a count.
func (t *Trace) Add(e Event) {
	switch kind := t.probe.Metric.Kind; {
	case e.Kind == Commit || e.Kind == Revert || e.Kind == Merge:
		t.census.commits = append(t.census.commits, newCommit(e))
	case kind == RecurringError && e.Kind == Operation && e.Outcome == Failed:
		if class := classOf(e); class != "" && class != echoClass {
			t.cases = append(t.cases, occurrence{subject: class, source: e.Source, time: e.Time})
		}
	case kind == Correction && e.Kind == Operation && e.Outcome == Rejected:
		t.cases = append(t.cases, occurrence{source: e.Source, time: e.Time, batch: e.Batch})
	case kind == NoDeliberation && (e.Kind == Deliberation || t.census.callsForDeliberation(e)):
		t.cases = append(t.cases, occurrence{source: e.Source, time: e.Time})
	}
}

// Review takes a verdict of any age. They come task by task, and a task's in order of time.
func (t *Trace) Review(r Review) {
	if r.Outcome != Block && r.Outcome != Pass {
		return
	}
	if len(t.tasks) == 0 || last(t.tasks).name != r.Task {
		t.tasks = append(t.tasks, repeatedTask{name: r.Task})
	}
	r.Agent, r.Detail, r.Files = t.census.agentName(r.Agent, r.Author), "", nil
	t.tasks[len(t.tasks)-1].add(r)
}

// Tally counts events of one of the trace's windows.
func (t *Trace) Tally(w Window, tally Tally) { t.tallies[w] = append(t.tallies[w], tally) }

// Windows are those whose tallies the trace needs.
func (t *Trace) Windows() []Window {
	windows := slices.Concat(t.earlier(), t.later(), []Window{t.probe.Peak, t.ending(), t.eve()})
	slices.SortFunc(windows, func(a, b Window) int { return cmp.Or(a.Since.Compare(b.Since), a.Until.Compare(b.Until)) })
	return slices.Compact(windows)
}

func (w Window) length() time.Duration { return w.Until.Sub(w.Since) }

// earlier cuts the windows before the peak to the project's history, so that a first part week does not pass for a calm one.
func (t *Trace) earlier() (windows []Window) {
	for back := EarlierWindows; back > 0; back-- {
		if w := t.probe.Peak.Back(back); w.Until.After(t.start) {
			if w.Since.Before(t.start) {
				w.Since = t.start
			}
			windows = append(windows, w)
		}
	}
	return windows
}

// later divides the review period into equal parts of about a window each.
func (t *Trace) later() []Window {
	review := t.probe.Review
	windows := make([]Window, max(1, min(mostSpells, review.length()/t.probe.Peak.length())))
	step := (review.length() / time.Duration(len(windows))).Truncate(time.Millisecond)
	for i := range windows {
		since := review.Since.Add(time.Duration(i) * step)
		windows[i] = Window{since, since.Add(step)}
	}
	windows[len(windows)-1].Until = review.Until
	return windows
}

func (t *Trace) eve() Window {
	return Window{t.probe.Review.Since.Add(-t.probe.Peak.length()), t.probe.Review.Since}
}

// ending is the second half of the review period and as long again. A source that is silent all through it has stopped.
func (t *Trace) ending() Window {
	review := t.probe.Review
	half := (review.length() / 2).Truncate(time.Millisecond)
	return Window{review.Until.Add(-half), review.Until.Add(half)}
}

// Series counts the metric. The trace is spent afterwards.
func (t *Trace) Series() Series {
	t.gather()
	s := Series{Before: []Spell{}, Peak: t.spell(t.probe.Peak), Peers: t.peers()}
	for _, w := range t.earlier() {
		if spell := t.spell(w); spell.Cases+spell.Work > 0 {
			s.Before = append(s.Before, spell)
		}
	}
	if eve := t.eve(); !eve.Since.Before(t.probe.Peak.Until) {
		s.Eve = new(t.spell(eve))
	}
	for _, w := range t.later() {
		s.After = append(s.After, t.spell(w))
	}
	if silent := t.silentSources(); len(silent) > 0 {
		s.Gap = "the events from " + series(silent) + " stop before the review period ends"
	}
	return s
}

// sources weighs those that the peak's cases came from. It is empty for a metric that should rise, to which any source may add.
func (t *Trace) sources() map[string]int {
	sources := map[string]int{}
	switch metric := t.probe.Metric; {
	case metric.Rises:
	case metric.Kind == Overload || metric.Kind == Stuck || metric.Kind == Suspect || metric.Kind == Oscillating:
		for _, tally := range t.tallies[t.probe.Peak] {
			if t.isWork(tally) {
				sources[tally.Source] += tally.Count
			}
		}
	default:
		return t.own(t.probe.Peak).sources
	}
	return sources
}

// silentSources are those that gave a fifth or more of the peak's cases, and no event of their kind at the end.
func (t *Trace) silentSources() (silent []string) {
	sources, all := t.sources(), 0
	for _, n := range sources {
		all += n
	}
	for _, source := range sortedKeys(sources) {
		heard := slices.ContainsFunc(t.tallies[t.ending()], func(tally Tally) bool { return tally.Source == source && t.isWork(tally) })
		if !heard && 5*sources[source] >= all {
			silent = append(silent, source)
		}
	}
	return silent
}

func (t *Trace) spell(w Window) Spell {
	sources, own := t.sources(), t.own(w)
	p := period{models: map[string]*ModelUse{}}
	work, busiest := 0, 0
	for _, tally := range t.tallies[w] {
		if !t.isWork(tally) || len(sources) > 0 && sources[tally.Source] == 0 {
			continue
		}
		work += tally.Count
		entry(p.models, tally.Model).Events += tally.Count
		if t.census.agentName(tally.Agent, "") == t.probe.Metric.Subject {
			busiest += tally.Count
		}
	}
	switch t.probe.Metric.Kind {
	case Overload: // a percentage, weighted by length so that spells add up as counts do
		weight := float64(w.length()) / float64(t.probe.Peak.length())
		return Spell{w, int(math.Round(weight * 100 * float64(busiest) / float64(max(work, 1)))), work}
	case SingleLineage:
		inside, outside := p.within(t.probe.Metric.Subject, t.census.settings.Lineages)
		return Spell{w, outside, inside}
	}
	return Spell{w, own.cases, max(0, work-own.events)}
}

// isWork reports whether the events are of the kind in which the metric's cases could show.
func (t *Trace) isWork(tally Tally) bool {
	switch t.probe.Metric.Kind {
	case OversizedRevert, RevertWar, HotSpot, Topic:
		return tally.Kind == Commit || tally.Kind == Revert
	case RecurringError, Correction, Overload:
		return tally.Kind == Operation
	case Stuck, Suspect, Oscillating:
		return tally.Kind == Verdict
	case NoDeliberation:
		return tally.watched()
	}
	return tally.Kind.Counts()
}

// peers finds the untreated signals of the peak's window, which also show what befell the whole project
// afterwards. While their cases are few, it adds those of the windows before. Only one that had
// risen about as steeply as the probed signal counts, since a spike falls further than a plateau.
func (t *Trace) peers() (peers Peers) {
	const timesSteeper, enoughCases = 1.75, 10
	own := t.flatness(t.subject(), t.probe.Peak)
	for back := 0; back <= EarlierWindows && peers.Peak < enoughCases; back++ {
		fired := t.probe.Peak.Back(back)
		shift := fired.Until.Sub(t.probe.Peak.Until)
		later := Window{t.probe.Review.Since.Add(shift), t.probe.Review.Until.Add(shift)}
		for subject, found := range t.count(fired) {
			flatness := t.flatness(subject, fired)
			if found.cases < t.census.minCases(t.probe.Metric.Kind) || max(flatness/own, own/flatness) > timesSteeper || !t.untreated(subject, later) {
				continue
			}
			peers.Signals, peers.Peak = peers.Signals+1, peers.Peak+found.cases
			peers.After += t.casesOf(subject, later)
		}
	}
	return peers
}

// flatness is a subject's earlier level as a share of its count in w, plus a quarter so that shares near zero compare as alike.
func (t *Trace) flatness(subject string, w Window) float64 {
	earlier, windows := 0, 0
	for back := 1; back <= EarlierWindows && w.Back(back).Until.After(t.start); back++ {
		earlier, windows = earlier+t.casesOf(subject, w.Back(back)), windows+1
	}
	if windows == 0 {
		return 1.25
	}
	return float64(earlier)/float64(windows*max(1, t.casesOf(subject, w))) + 0.25
}

// untreated reports whether no change bore on a subject up to the end of a period. A folder shares
// its files' changes. The probed signal is its own peer only in periods that end before its peak.
func (t *Trace) untreated(subject string, period Window) bool {
	related := func(other string) bool {
		folder := func(a, b string) bool { return strings.HasSuffix(a, "/") && strings.HasPrefix(b, a) }
		return t.subject() == "" || other == subject || folder(other, subject) || folder(subject, other)
	}
	for other, applied := range t.probe.Treated {
		if related(other) && applied.Before(period.Until) {
			return false
		}
	}
	return !related(t.subject()) || !period.Until.After(t.probe.Peak.Since)
}
