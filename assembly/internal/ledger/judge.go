package ledger

import (
	"math"
	"slices"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// The bounds of a verdict. Those named z are in standard deviations of a count.
const (
	// A clear difference is a quarter or more, and passes a test. The test for a win is mild because
	// one week of 20 cases against one of 10 must pass it four times in five; the size does the rest.
	clearShare = 0.75
	zWin       = 0.85
	zLoss      = 1.65
	zApart     = 2.0 // two rates are not the same level
	zTarget    = 2.3 // a count is not the target's by chance

	fewestCases  = 3  // to say anything
	fewestSpared = 5  // to expect in a period, for their absence to be a win
	fewestAlone  = 10 // in a peak with no weeks before it
	fewestWork   = 10 // other events in a window, for them to show how busy the team was
	idleShare    = 0.2
)

// A finding is what measuring a package again came to.
type finding struct {
	Result  run.Outcome  `json:"result"`
	Why     string       `json:"why"`
	Reading *run.Reading `json:"reading,omitempty"`
	// Adherence stands apart from the reading, since checks can be judged where their trouble cannot be counted.
	Adherence *telemetry.Adherence `json:"adherence,omitempty"`
}

func unmeasured(why string) finding {
	return finding{Result: run.Waiting, Why: "Not measured: " + why + "."}
}

// A sample is cases and other work over a number of windows.
type sample struct{ cases, work, windows float64 }

func (s sample) rate() float64 { return s.cases / s.windows }
func (s sample) pace() float64 { return s.work / s.windows }

func (s sample) plus(o sample) sample {
	return sample{s.cases + o.cases, s.work + o.work, s.windows + o.windows}
}

// at is a sample as long as s, at another rate.
func (s sample) at(rate float64) sample { return sample{rate * s.windows, s.work, s.windows} }

// surprise is how far a count lies above what was expected: the signed root of its Poisson deviance.
func surprise(count, expected float64) float64 {
	deviance := expected - count
	if count > 0 {
		deviance += count * math.Log(count/expected)
	}
	return math.Copysign(math.Sqrt(2*max(0, deviance)), count-expected)
}

// excess is how far a's rate lies above b's, in standard deviations.
func excess(a, b sample) float64 {
	common := a.plus(b).rate()
	return math.Copysign(math.Hypot(surprise(a.cases, common*a.windows), surprise(b.cases, common*b.windows)), a.rate()-b.rate())
}

// A comparison is a series reduced to what a verdict needs.
type comparison struct {
	metric              run.Metric
	before, peak, after sample
	// level is the rate that the metric had without the change, its peak aside.
	level sample
	// usual is the rate of the weeks before alone. A peak was picked for being high, so it cannot show that a trouble is common.
	usual float64
	// spread is how much more than chance the weeks before varied, and at least 1.
	spread float64
	// kept is the share of their peak rate that the untreated signals kept, and fell says that they clearly did fall.
	kept        float64
	peers, fell bool
}

func compare(metric run.Metric, series telemetry.Series) comparison {
	total := func(spells ...telemetry.Spell) (sum sample) {
		for _, s := range spells {
			sum = sum.plus(sample{float64(s.Cases), float64(s.Work), float64(s.Until.Sub(s.Since)) / float64(series.Peak.Until.Sub(series.Peak.Since))})
		}
		return sum
	}
	c := comparison{metric: metric, before: total(series.Before...), peak: total(series.Peak), after: total(series.After...), spread: 1}
	weeks := series.Before
	// A problem that set in weeks ago and has held steady since is no peak: the weeks without it are not its level.
	if onset := slices.IndexFunc(weeks, func(s telemetry.Spell) bool { return s.Cases > 0 }); onset > 0 && len(weeks)-onset >= 2 &&
		excess(c.peak, total(weeks[onset:]...)) < zApart {
		weeks = weeks[onset:]
	}
	c.level, c.usual = total(weeks...), c.peak.rate()
	if len(weeks) > 0 {
		c.usual = c.level.rate()
	}
	if len(weeks) > 2 {
		scatter := 0.0
		for _, week := range weeks {
			scatter += math.Pow(surprise(float64(week.Cases), c.level.rate()*total(week).windows), 2)
		}
		c.spread = math.Sqrt(max(1, scatter/float64(len(weeks)-1)))
	}
	c.level = c.join(c.level, c.peak)
	if series.Eve != nil && series.Eve.Cases+series.Eve.Work > 0 {
		c.level = c.join(c.level, total(*series.Eve))
	}
	if peers := series.Peers; peers.Signals > 0 {
		then, since := sample{cases: float64(peers.Peak), windows: 1}, sample{cases: float64(peers.After), windows: c.after.windows}
		c.peers, c.kept, c.fell = true, since.rate()/then.rate(), excess(then, since) >= zApart
	}
	return c
}

// join pools two samples of one level. Of two levels it keeps the better, which is the harder to beat.
func (c comparison) join(level, later sample) sample {
	switch {
	case level.windows == 0:
		return later
	case math.Abs(excess(level, later)) < zApart:
		return level.plus(later)
	case level.rate() > later.rate() != c.metric.Rises:
		return later
	}
	return level
}

// below reports whether a is clearly lower than b.
func (c comparison) below(a, b sample, z float64) bool {
	return a.rate() <= clearShare*b.rate() && excess(b, a) >= z*c.spread
}

// busier is the team's pace after the change over its pace at the level, or 1 where the two are not clearly apart.
func (c comparison) busier() float64 {
	then, now := sample{cases: c.level.work, windows: c.level.windows}, sample{cases: c.after.work, windows: c.after.windows}
	if ratio := now.rate() / then.rate(); then.rate() >= fewestWork && math.Abs(excess(then, now)) >= zApart && min(ratio, 1/ratio) <= clearShare {
		return ratio
	}
	return 1
}

func (c comparison) idle() bool {
	return c.after.cases+c.after.work == 0 || c.peak.work >= fewestWork && c.after.pace()+c.after.rate() < idleShare*c.peak.work
}

func (c comparison) tooFew() bool {
	cases := c.before.cases + c.peak.cases + c.after.cases
	if c.metric.Rises { // none is an answer too, given work enough in which there could have been some
		return c.after.cases+c.after.work < fewestWork
	}
	return cases < fewestCases || c.before.windows == 0 && c.peak.cases < fewestAlone
}

// untreated is where the rate would have gone by itself, to judge by the untreated signals.
func (c comparison) untreated() float64 { return c.kept * c.peak.rate() }

// missesTarget allows for chance, and for a baseline that chance had put below the level.
func (c comparison) missesTarget() bool {
	goal := float64(c.metric.Target)
	if c.metric.Rises {
		return c.after.rate() < goal
	}
	goal *= max(1, c.level.rate()/float64(max(1, c.metric.Baseline)))
	return surprise(c.after.cases, goal*c.after.windows) > zTarget
}

// judge rules on the trouble. A rule that has checks wins only if it was also kept better than before.
func judge(metric run.Metric, series telemetry.Series) finding {
	f := judgeTrouble(metric, series)
	f.Adherence = series.Adherence
	if f.Result == run.Win && f.Adherence != nil && ignored(*f.Adherence) {
		f.Result, f.Why = run.Mixed, "The trouble fell, but the rule was not kept clearly better than before, so something else did that."
	}
	return f
}

// ignored reports whether a rule that was often broken went on being so.
func ignored(a telemetry.Adherence) bool {
	before := sample{cases: float64(a.Before.Broken), windows: float64(a.Before.Occasions)}
	after := sample{cases: float64(a.After.Broken), windows: float64(a.After.Occasions)}
	return a.After.Broken > 0 && a.Before.Occasions > 0 && (after.rate() > clearShare*before.rate() || excess(before, after) < zWin)
}

// judgeTrouble compares the review period with the weeks before the peak, with the untreated signals and with the target.
func judgeTrouble(metric run.Metric, series telemetry.Series) finding {
	if series.Gap != "" {
		return unmeasured(series.Gap)
	}
	if series.Peak.Cases == 0 && metric.Baseline > 0 && !metric.Rises {
		return unmeasured("the cases that it was proposed for are not in the project's main line or its conversations")
	}
	c := compare(metric, series)
	if c.idle() {
		return unmeasured("the team did too little work in the review period")
	}
	f := finding{Reading: &run.Reading{Peak: c.peak.rate(), After: c.after.rate(), Series: series}}
	if c.before.windows > 0 {
		f.Reading.Before = new(c.before.rate())
	}
	if c.peers {
		f.Reading.Untreated = new(c.untreated())
	}
	switch {
	case c.tooFew():
		f.Result, f.Why = run.Waiting, "There are too few cases to tell."
	case metric.Rises:
		f.Result, f.Why = c.rise()
	default:
		f.Result, f.Why = c.fall()
	}
	return f
}

// fall rules on a metric that should go down. A win must hold both by the week and for the work done, and so must a loss.
func (c comparison) fall() (run.Outcome, string) {
	toWin := c.level.at(c.level.rate() * min(1, c.busier()))
	alone, yardstick := c.peak.rate()*max(1, c.busier()), "than at its peak"
	if c.peers {
		alone, yardstick = c.untreated(), "did worse than untreated signals of its kind"
	}
	worst := max(alone, c.level.rate()*max(1, c.busier()))
	switch {
	case c.below(c.level.at(worst), c.after, zLoss) && c.missesTarget():
		return run.Loss, "It was clearly worse than before, and " + yardstick + "."
	case !c.below(c.after, c.level, zWin) && max(c.after.rate(), c.level.rate()) <= clearShare*c.peak.rate():
		return run.Mixed, "It came down from its peak, as peaks do, but not clearly below where it was before."
	case !c.below(c.after, c.level, zWin):
		return run.Mixed, "There was no clear difference."
	case min(c.level.rate(), c.usual)*c.after.windows < fewestSpared:
		return run.Mixed, "It fell, but it was so rare before that this may be chance."
	case !c.below(c.after, toWin, zWin):
		return run.Mixed, "It fell, but so did the amount of work."
	case c.fell && c.after.rate() > clearShare*c.kept*max(c.peak.rate(), c.level.rate()), c.fell && c.kept == 0:
		return run.Mixed, "It fell, but untreated signals of its kind fell about as far."
	case c.missesTarget():
		return run.Mixed, "It fell, but not to its target."
	case c.before.windows == 0:
		return run.Win, "It fell clearly, and " + c.reach() + ". The history has no weeks before the peak to compare with."
	}
	return run.Win, "It fell clearly below where it was before the peak, and " + c.reach() + "."
}

func (c comparison) reach() string {
	if c.after.rate() > float64(c.metric.Target) {
		return "came within chance of its target"
	}
	return "met its target"
}

// rise rules on a metric that should go up. Such a signal is a standing condition, which has no peak to fall from.
func (c comparison) rise() (run.Outcome, string) {
	switch {
	case c.below(c.after, c.level.at(c.level.rate()*min(1, c.busier())), zLoss):
		return run.Loss, "It was clearly lower than before."
	case !c.below(c.level.at(c.level.rate()*max(1, c.busier())), c.after, zLoss):
		return run.Mixed, "There was no clear difference."
	case c.missesTarget():
		return run.Mixed, "It rose, but not to its target."
	}
	return run.Win, "It rose clearly, and met its target."
}
