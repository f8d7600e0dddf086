// Package ledger reads how ratified packages turned out, and derives believability from that.
package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"
	"time"

	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/telemetry/blackboard"
)

const halfLife = 45 * 24 * time.Hour

type packageID struct {
	run    string
	number int
}

type settlement struct {
	result run.Outcome
	time   time.Time
	by     string
}

// Read returns a project's ledger as it stood at now. Project 0 stands for all.
func Read(ctx context.Context, board *blackboard.Board, project int64, now time.Time) (run.Ledger, error) {
	decided, err := store.List(ctx, board, store.Filter{Project: project, Decided: true})
	if err != nil {
		return run.Ledger{}, err
	}
	var settled map[packageID]settlement
	var applied map[packageID]application
	err = board.Read(ctx, func(tx *sql.Tx) (err error) {
		if settled, err = settlements(ctx, tx, now); err == nil {
			applied, err = applications(ctx, tx)
		}
		return err
	})
	ledger := compute(decided, settled, now)
	for i := range ledger.Outcomes {
		e := &ledger.Outcomes[i]
		a := applied[packageID{e.Run, e.Package}]
		e.Applied, e.AppliedBy = a.time, a.by
	}
	return ledger, err
}

func settlements(ctx context.Context, tx *sql.Tx, now time.Time) (map[packageID]settlement, error) {
	const query = "SELECT run_id, package, result, time, settler FROM settlements WHERE time <= ? ORDER BY seq"
	latest := map[packageID]settlement{}
	return latest, blackboard.Each(ctx, tx, query, []any{now.UnixMilli()}, func(rows *sql.Rows) error {
		var id packageID
		var s settlement
		var at int64
		err := rows.Scan(&id.run, &id.number, &s.result, &at, &s.by)
		s.time = time.UnixMilli(at).UTC()
		latest[id] = s
		return err
	})
}

func compute(decided []run.Run, settled map[packageID]settlement, now time.Time) run.Ledger {
	ledger := run.Ledger{Outcomes: []run.Entry{}, Standings: []run.Standing{}}
	for _, r := range decided {
		for _, p := range r.Packages {
			if r.Decision.FateOf(p.Number) != run.FateRatified {
				continue
			}
			s, ok := settled[packageID{r.ID, p.Number}]
			ledger.Outcomes = append(ledger.Outcomes, run.Entry{
				Run: r.ID, Package: p.Number, Project: r.Project, Title: p.Title, Change: p.Change, Domain: p.Domain,
				Result: cmp.Or(s.result, run.Waiting), Settled: s.time, By: s.by,
			})
			if ok && p.Vote != nil {
				ledger.Standings = credit(ledger.Standings, p, s.result, math.Exp2(-float64(now.Sub(s.time))/float64(halfLife)))
			}
		}
	}
	slices.SortFunc(ledger.Standings, func(a, b run.Standing) int {
		return cmp.Or(cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Member, b.Member))
	})
	return ledger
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
