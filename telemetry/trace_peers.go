package telemetry

import "strings"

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
			if found.cases < t.detector.Min(t.settings.Signals) || max(flatness/own, own/flatness) > timesSteeper || !t.untreated(subject, later) {
				continue
			}
			peers.Signals, peers.Peak = peers.Signals+1, peers.Peak+found.cases
			peers.After += t.haulOf(subject, later).cases
		}
	}
	return peers
}

// flatness is a subject's earlier level as a share of its count in w, plus a quarter so that shares near zero compare as alike.
func (t *Trace) flatness(subject string, w Window) float64 {
	earlier, windows := 0, 0
	for back := 1; back <= EarlierWindows && w.Back(back).Until.After(t.start); back++ {
		earlier, windows = earlier+t.haulOf(subject, w.Back(back)).cases, windows+1
	}
	if windows == 0 {
		return 1.25
	}
	return float64(earlier)/float64(windows*max(1, t.haulOf(subject, w).cases)) + 0.25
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
