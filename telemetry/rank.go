package telemetry

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
)

const (
	maxExamples = 5
	maxEvents   = 200
	maxPerKind  = 3
)

// A rule is a kind's default minimum number of cases, and the harm that one signal of it stands for.
type rule struct {
	minCases int
	harm     float64
}

func (k SignalKind) rule() rule {
	return map[SignalKind]rule{
		OversizedRevert: {1, 100}, RevertWar: {3, 100}, Stuck: {1, 75}, Oscillating: {1, 70}, Suspect: {1, 70},
		Correction: {2, 62}, RecurringError: {3, 50}, HotSpot: {5, 42}, Topic: {4, 38},
		Overload: {50, 14}, NoDeliberation: {20, 12}, SingleLineage: {20, 10},
	}[k]
}

func (c *Census) minCases(kind SignalKind) int {
	return cmp.Or(c.settings.Signals.MinCases[string(kind)], kind.rule().minCases)
}

// rank orders signals by harm and rise, and numbers them. Each kind's arrive strongest first.
func (c *Census) rank(found []Signal) []Signal {
	type scored struct {
		Signal
		score float64
	}
	var list []scored
	seen := map[SignalKind]int{}
	for _, s := range found {
		if c.settings.Signals.Mutes(string(s.Kind), s.Subject) || seen[s.Kind] == maxPerKind {
			continue
		}
		score := s.Kind.rule().harm * math.Pow(0.6, float64(seen[s.Kind])) // a kind's second adds less than another's first
		if s.Earlier != nil && !s.Kind.Standing() {
			score *= 1 + max(-2, min(2, math.Log2(float64(s.Count+1)/(*s.Earlier+1))))/8
		}
		if s.Resolved != "" {
			score /= 2
		}
		seen[s.Kind]++
		list = append(list, scored{s, score})
	}
	slices.SortStableFunc(list, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	signals := []Signal{}
	for i, s := range list {
		s.ID = "F" + strconv.Itoa(i+1)
		s.Examples = append([]Example{}, first(s.Examples, maxExamples)...)
		s.Against = first(s.Against, 2)
		s.Metric.Kind, s.Metric.Subject, s.Metric.Threshold = s.Kind, s.Subject, s.Threshold
		signals = append(signals, s.Signal)
	}
	return signals
}

// newSignal fills in what follows from a signal's cases, which are in order of time.
func newSignal(kind SignalKind, subject, unit string, cases []Event) Signal {
	s := Signal{Kind: kind, Subject: subject, Count: len(cases), Metric: Metric{Name: unit, Value: len(cases)}}
	agents, files := map[string]int{}, map[string]int{}
	for _, e := range cases {
		agents[e.Agent]++
		for _, file := range e.Files {
			files[file]++
		}
		if len(s.Events) < maxEvents {
			s.Events = append(s.Events, e.ID)
		}
	}
	s.Agents, s.Files = commonest(agents, maxExamples), commonest(files, 3)
	if len(cases) > 0 {
		s.Latest = last(cases).example(last(cases).title())
	}
	return s
}

// covered is the number of earlier windows that the history of some figure reaches into.
func (c *Census) covered(figure func(*period) int) int {
	n := EarlierWindows
	for n > 0 && figure(&c.periods[n]) == 0 {
		n--
	}
	return n
}

func commitsIn(p *period) int    { return p.Commits }
func operationsIn(p *period) int { return p.Operations }

// perWindow spreads a count over the earlier windows that the figure's history covers.
func (c *Census) perWindow(count int, figure func(*period) int) *float64 {
	windows := c.covered(figure)
	if windows == 0 {
		return nil
	}
	return new(math.Round(100*float64(count)/float64(windows)) / 100)
}

// before words an earlier figure, to follow a count in a summary.
func (c *Census) before(earlier *float64) string {
	switch {
	case earlier == nil:
		return ""
	case *earlier == 0:
		return " (0 before)"
	}
	unit := "window"
	if c.window.Until.Sub(c.window.Since) == 7*day {
		unit = "week"
	}
	return fmt.Sprintf(" (%g a %s before)", *earlier, unit)
}

// quietSince says that cases have stopped, if the last is in the window's first half and work went on without more.
func (c *Census) quietSince(latest Example, figure func(*Counts) int, noun string) string {
	after, all := 0, 0
	for date, counts := range c.days {
		all += figure(counts)
		if date > latest.Time.Unix() {
			after += figure(counts)
		}
	}
	if quiet := c.window.Until.Sub(latest.Time); quiet > c.window.Until.Sub(c.window.Since)/2 && after >= 20 && 2*after > all {
		return fmt.Sprintf("None since %s, in the %s that followed.", latest.Time.Format("2006-01-02"), plural(after, noun))
	}
	return ""
}
