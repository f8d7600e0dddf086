package detect

import (
	"fmt"
	"math"

	"dissonance/configs"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

// EarlierWindows is the number of windows that the one under review is compared with.
const EarlierWindows = 4

// A Survey is one detector's cases in the window under review, and how many it had before.
type Survey struct {
	*history.History
	Window history.Window
	// Now has the window's cases by subject.
	Now map[string][]Case
	// Min is the number of cases that a finding needs, and Tuned says that settings gave it.
	Min   int
	Tuned bool

	detector Detector
	settings configs.Signals
	earlier  map[string][]Case
}

func newSurvey(d Detector, h *history.History, w history.Window, settings configs.Signals) *Survey {
	return &Survey{History: h, Window: w, Now: d.File(h, w, settings), Min: d.Min(settings), Tuned: settings.MinCases[d.Kind] > 0, detector: d, settings: settings}
}

// Earlier counts a subject's cases in all of the earlier windows, or every subject's if the kind is pooled.
func (s *Survey) Earlier(subject string) int { return len(s.casesBefore(subject)) }

func (s *Survey) casesBefore(subject string) []Case {
	if s.earlier == nil {
		s.earlier = map[string][]Case{}
		for back := EarlierWindows; back > 0; back-- {
			for subject, cases := range s.detector.File(s.History, s.Window.Back(back), s.settings) {
				key := s.detector.Key(subject)
				s.earlier[key] = append(s.earlier[key], cases...)
			}
		}
	}
	return s.earlier[s.detector.Key(subject)]
}

// finding starts one on all of a subject's cases.
func (s *Survey) finding(subject, unit string) Finding {
	f := newFinding(subject, unit, s.Now[subject])
	f.Earlier = s.perWindow(s.Earlier(subject), s.detector.Work)
	return f
}

// totalBefore counts the events of the earlier windows that a filter picks.
func (s *Survey) totalBefore(picks history.Filter) (total int) {
	for back := 1; back <= EarlierWindows; back++ {
		total += s.Total(s.Window.Back(back), picks)
	}
	return total
}

// covered is the number of earlier windows that the history of some events reaches into.
func (s *Survey) covered(picks history.Filter) int {
	n := EarlierWindows
	for n > 0 && s.Total(s.Window.Back(n), picks) == 0 {
		n--
	}
	return n
}

// perWindow spreads a count over the earlier windows that are covered. It is nil where none is.
func (s *Survey) perWindow(n int, picks history.Filter) *float64 {
	windows := s.covered(picks)
	if windows == 0 {
		return nil
	}
	return new(math.Round(100*float64(n)/float64(windows)) / 100)
}

// before words an earlier figure, to follow a count in a summary.
func (s *Survey) before(earlier *float64) string {
	switch {
	case earlier == nil:
		return ""
	case *earlier == 0:
		return " (0 before)"
	}
	unit := "window"
	if s.Window.Length() == 7*history.Day {
		unit = "week"
	}
	return fmt.Sprintf(" (%g a %s before)", *earlier, unit)
}

// quietSince says that cases have stopped, if the last is in the window's first half and work went on without more.
func (s *Survey) quietSince(latest Example, noun string) string {
	after, all := 0, 0
	s.Each(s.Window, s.detector.Work, func(bucket history.Bucket, n int) {
		all += n
		if bucket.Day.After(latest.Time) {
			after += n
		}
	})
	if quiet := s.Window.Until.Sub(latest.Time); quiet > s.Window.Length()/2 && after >= 20 && 2*after > all {
		return fmt.Sprintf("None since %s, in the %s that followed.", latest.Time.Format("2006-01-02"), count.Of(after, noun))
	}
	return ""
}

func (s *Survey) verdicts(outcome history.Outcome) int {
	return s.Total(s.Window, func(bucket history.Bucket) bool { return history.Verdicts(bucket) && bucket.Outcome == outcome })
}

// blockedOften reports whether reviews tie a standing condition to harm. Without that it is only a line in the headline.
func (s *Survey) blockedOften() bool {
	const fewestBlocks = 10
	return s.verdicts(history.Block) >= max(fewestBlocks, s.verdicts(history.Pass)+1)
}
