package telemetry

import (
	"cmp"
	"slices"
	"time"

	"dissonance/configs"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/detect"
	"dissonance/telemetry/internal/history"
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
	// Checks are those that the change brought in.
	Checks []Check
	// Line, where set, takes the place of the commits that were imported, which are those of whatever was checked out.
	Line *Line
}

// Span reaches back to the windows before the earliest in which a peer may have fired.
func (p Probe) Span() Window { return Window{p.Peak.Back(2 * EarlierWindows).Since, p.Review.Until} }

// Ending is the second half of the review period and as long again. A source that is silent all through it has stopped.
func (p Probe) Ending() Window {
	half := (p.Review.length() / 2).Truncate(time.Millisecond)
	return Window{p.Review.Until.Add(-half), p.Review.Until.Add(half)}
}

// Reads is the parts of a history that the metric is counted on, and the checks judged on.
func (p Probe) Reads() detect.Reads {
	detector, _ := detect.Named(string(p.Metric.Kind))
	return detector.Reads | readsOf(p.Checks)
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
	// Unseen is set where the gap is text or diffs that are not at hand, rather than anything in the events.
	Unseen bool `json:"-"`
	// Adherence is nil where the probe has no checks, or they had nothing to judge.
	Adherence *Adherence `json:"-"`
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
	intake
	probe    Probe
	detector detect.Detector
	start    time.Time // the first day of the project's history
	counted  map[Window]map[string]*haul
}

// NewTrace starts a trace of a project whose history begins on the day start.
func NewTrace(probe Probe, start time.Time, settings configs.Settings) (*Trace, error) {
	t := &Trace{probe: probe, start: start, counted: map[Window]map[string]*haul{}}
	var known bool
	switch t.detector, known = detect.Named(string(probe.Metric.Kind)); {
	case probe.Metric.Kind == BrokenCheck:
		t.detector = detect.Stops(probe.Metric.Subject, probe.Checks)
	case !known:
		t.detector.Work = history.Events
	}
	var err error
	t.intake, err = newIntake(t.Span(), settings)
	return t, err
}

// Span reaches back to the windows before the earliest in which a peer may have fired.
func (t *Trace) Span() Window { return t.probe.Span() }

// Add takes an event that is more than a count.
func (t *Trace) Add(e Event) { t.add(e) }

// Review takes a verdict of any age. They come task by task, and a task's in order of time.
func (t *Trace) Review(r Review) {
	r.Detail, r.Files = "", nil
	t.review(r)
}

// Read takes the material of the span.
func (t *Trace) Read(material Material) { t.history.Material = material }

// Tally counts events of one of the trace's windows.
func (t *Trace) Tally(w Window, tally Tally) {
	// The cure for one lineage is that another reviews. Work that merely ran on another model is no sign of that.
	if t.probe.Metric.Kind == SingleLineage && tally.Kind != Verdict && tally.Kind != Deliberation {
		tally.Model = ""
	}
	t.tally(w, tally)
}

// Windows are those whose tallies the trace needs.
func (t *Trace) Windows() []Window {
	windows := slices.Concat(t.earlier(), t.later(), []Window{t.probe.Peak, t.probe.Ending(), t.eve()})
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

// Series counts the metric. The trace is spent afterwards.
func (t *Trace) Series() Series {
	t.history.Link()
	s := Series{Before: []Spell{}, Peak: t.spell(t.probe.Peak), Peers: t.peers(), Adherence: t.adherence()}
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
	if blind := t.detector.Blind; blind != nil {
		for _, w := range t.later() {
			s.Gap = cmp.Or(s.Gap, blind(t.history, t.probe.Metric.Subject, history.Window(t.probe.Peak), history.Window(w)))
		}
	}
	if silent := t.silentSources(); len(silent) > 0 {
		s.Gap = "the events from " + count.Series(silent) + " stop before the review period ends"
	}
	if t.detector.Reads.Any(detect.Patches) && t.lacksDiffs() {
		s.After, s.Unseen, s.Gap = nil, true, "the diffs of its review period have not been read"
	}
	return s
}

// lacksDiffs reports whether a commit of the review period is from git and its diff was never asked for. Its cases would then pass for none.
func (t *Trace) lacksDiffs() bool {
	return slices.ContainsFunc(t.history.Log.In(history.Window(t.probe.Review)), func(k *history.Commit) bool {
		return k.Source == history.Git && k.Kind != history.Merge && k.Patch.Commit == ""
	})
}

// sources weighs those that the peak's cases came from. It is empty for a metric that should rise, to which any source may add.
func (t *Trace) sources() map[string]int {
	switch {
	case t.probe.Metric.Rises:
		return nil
	case t.detector.Level != nil || t.detector.Reads.Any(detect.Reviews): // these rest on all the work of their kind
		return t.workBySource(t.probe.Peak)
	}
	return t.own(t.probe.Peak).sources
}

func (t *Trace) workBySource(w Window) map[string]int {
	return t.history.By(history.Window(w), t.detector.Work, func(bucket history.Bucket) string { return bucket.Source })
}

// silentSources are those that gave a fifth or more of the peak's cases, and no event of their kind at the end.
func (t *Trace) silentSources() (silent []string) {
	sources, heard, all := t.sources(), t.workBySource(t.probe.Ending()), 0
	for _, n := range sources {
		all += n
	}
	for _, source := range count.Keys(sources) {
		if heard[source] == 0 && 5*sources[source] >= all {
			silent = append(silent, source)
		}
	}
	return silent
}

func (t *Trace) spell(w Window) Spell {
	h := t.history.From(count.Keys(t.sources()))
	if level := t.detector.Level; level != nil {
		figure, work := level(h, t.probe.Metric.Subject, history.Window(w), history.Window(t.probe.Peak))
		if t.probe.Metric.Kind == SingleLineage {
			work = max(0, h.Total(history.Window(w), t.detector.Work)-figure)
		}
		return Spell{w, figure, work}
	}
	own := t.own(w)
	return Spell{w, own.cases, max(0, h.Total(history.Window(w), t.detector.Work)-own.events)}
}

// A haul is one subject's cases in a window, and the events that they are made of.
type haul struct {
	cases, events int
	sources       map[string]int // cases by source
}

// count gives a window's cases by subject, as they stood at its end.
func (t *Trace) count(w Window) map[string]*haul {
	if found, ok := t.counted[w]; ok {
		return found
	}
	found := map[string]*haul{}
	for subject, cases := range t.detector.File(t.history.AsOf(w.Until), history.Window(w), t.settings.Signals) {
		h := count.Entry(found, t.detector.Key(subject))
		if h.sources == nil {
			h.sources = map[string]int{}
		}
		for _, c := range cases {
			h.cases, h.events = h.cases+1, h.events+max(1, len(c.Events))+c.Companions
			h.sources[c.Source]++
		}
	}
	t.counted[w] = found
	return found
}

func (t *Trace) subject() string { return t.detector.Key(t.probe.Metric.Subject) }

func (t *Trace) own(w Window) haul { return t.haulOf(t.subject(), w) }

func (t *Trace) haulOf(subject string, w Window) haul {
	if found := t.count(w)[subject]; found != nil {
		return *found
	}
	return haul{}
}
