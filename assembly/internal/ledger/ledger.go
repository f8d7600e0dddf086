// Package ledger follows ratified packages up, and derives from their outcomes each member's believability and the seat's record.
//
// What people say (applied, settled) is appended. What is measured follows from the events, and is kept only
// to save counting again. So the ledger at a time is the same in whatever order history was replayed.
package ledger

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

const (
	halfLife = 45 * 24 * time.Hour
	// lately is how long an outcome stays in the news.
	lately = 28 * 24 * time.Hour
)

// Read returns a project's outcomes and believability as they stood at now. Project 0 stands for all. It measures nothing.
func Read(ctx context.Context, board *blackboard.Board, project int64, now time.Time) (run.Ledger, error) {
	b, err := open(ctx, board, project)
	return b.at(now), err
}

func (b book) at(now time.Time) run.Ledger {
	ledger := run.Ledger{Outcomes: []run.Entry{}, Standings: []run.Standing{}}
	for _, c := range b.changes() {
		e := b.entry(c, now)
		ledger.Outcomes = append(ledger.Outcomes, e)
		if e.Result != run.Waiting && c.Vote != nil {
			ledger.Standings = credit(ledger.Standings, c.Package, e.Result, math.Exp2(-float64(max(0, now.Sub(e.Settled)))/float64(halfLife)))
		}
	}
	slices.SortFunc(ledger.Standings, func(a, b run.Standing) int {
		return cmp.Or(cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Member, b.Member))
	})
	return ledger
}

func (b book) entry(c change, now time.Time) run.Entry {
	applied := b.applied[c.id()]
	e := run.Entry{
		Run: c.from.ID, Package: c.Number, Project: c.from.Project, Title: run.Mark(c.Title, c.Unsupported), Change: c.Change, Domain: c.Domain,
		Metric: c.Metric, Proposed: dated(*c.from), Applied: applied.time, AppliedBy: applied.by, Result: run.Waiting,
	}
	if c.measurable() && !e.Applied.IsZero() {
		e.Due = c.review(e.Applied).Until
	}
	if work := c.Work(); !work.Empty() {
		e.Work = &work
	}
	withdrawn, early := b.withdrawn[c.id()]
	e.Undone = cmp.Or(applied.undone, withdrawn.undone)
	switch m, measured := b.measured[c.id()]; {
	case early:
		e.Why = fmt.Sprintf("Undone on %s, so it is not measured.", e.Undone.Format(time.DateOnly))
	case e.Applied.IsZero() && e.Work != nil:
		e.Why = fmt.Sprintf("Not applied yet; `dissonance apply %s --package %d` does that.", e.Run, e.Package)
	case !c.measurable():
		e.Why = fmt.Sprintf("It has no metric; `dissonance settle %s` says how it went.", e.Run)
	case e.Applied.IsZero():
		e.Why = fmt.Sprintf("Not applied yet; once it is, run `dissonance applied %s --package %d`.", e.Run, e.Package)
	case e.Due.After(now):
		e.Why = "Its review period ends on " + e.Due.Format(time.DateOnly) + "."
	case !measured || !m.due.Equal(e.Due):
		e.Why = "Its review period is over, and `dissonance ledger` will measure it."
	default:
		e.Result, e.Why, e.Reading, e.Adherence = m.Result, m.Why, m.Reading, m.Adherence
		if e.Result != run.Waiting {
			e.Settled = e.Due
		}
	}
	// A person's word holds from the time of the run on, so that it overrides in a replay too.
	if s, ok := b.settled[c.id()]; ok && (!s.time.After(now) || !e.Proposed.After(now)) {
		why := "Settled by " + s.by + "."
		if e.Result != run.Waiting && e.Result != s.result {
			why += fmt.Sprintf(" The measurement had said %s.", e.Result)
		}
		e.Result, e.Why, e.Settled, e.By = s.result, why, s.time, s.by
	}
	return e
}

// News picks from a project's entries those with something to tell at now: what has happened
// in the last four weeks or since the last ratified run, and what is still under review.
func News(entries []run.Entry, now time.Time) run.News {
	news := slices.DeleteFunc(slices.Clone(entries), func(e run.Entry) bool {
		return e.Proposed.After(now) || e.Metric.Kind == "" && e.Result == run.Waiting
	})
	if len(news) == 0 {
		return nil
	}
	newest := slices.MaxFunc(news, func(a, b run.Entry) int { return a.Proposed.Compare(b.Proposed) })
	since := slices.MinFunc([]time.Time{newest.Proposed, now.Add(-lately)}, time.Time.Compare)
	when := func(e run.Entry) time.Time { return cmp.Or(e.Settled, e.Due, e.Proposed) }
	news = slices.DeleteFunc(news, func(e run.Entry) bool { return when(e).Before(since) })
	order := map[run.Outcome]int{run.Loss: 0, run.Win: 1, run.Mixed: 2, run.Waiting: 3}
	slices.SortStableFunc(news, func(a, b run.Entry) int {
		if a.Result == run.Waiting || b.Result == run.Waiting {
			return order[a.Result] - order[b.Result]
		}
		return cmp.Or(b.Settled.Compare(a.Settled), order[a.Result]-order[b.Result])
	})
	return news
}

// credit gives those who backed a package its outcome, and those who opposed it the reverse.
// A member who was absent gets nothing.
func credit(standings []run.Standing, p run.Package, result run.Outcome, weight float64) []run.Standing {
	for _, vote := range p.Vote.Votes {
		won := map[run.Outcome]float64{run.Win: 1, run.Mixed: 0.5}[result]
		if vote.Choice != run.Adopt {
			won = 1 - won
		}
		i := slices.IndexFunc(standings, func(s run.Standing) bool { return s.Member == vote.Member && s.Domain == p.Domain })
		if i < 0 {
			i, standings = len(standings), append(standings, run.Standing{Member: vote.Member, Domain: p.Domain})
		}
		s := &standings[i]
		s.Wins, s.Outcomes = s.Wins+won*weight, s.Outcomes+weight
		s.Believability = math.Round(1000*(s.Wins+1)/(s.Outcomes+2)) / 1000
	}
	return standings
}
