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

// Read returns the ledger of all projects as it stood at now.
func Read(ctx context.Context, board *blackboard.Board, now time.Time) (run.Ledger, error) {
	decided, err := store.List(ctx, board, store.Filter{Decided: true})
	if err != nil {
		return run.Ledger{}, err
	}
	settled, err := settlements(ctx, board, now)
	return compute(decided, settled, now), err
}

func settlements(ctx context.Context, board *blackboard.Board, now time.Time) (map[packageID]settlement, error) {
	latest := map[packageID]settlement{}
	return latest, board.Read(ctx, func(tx *sql.Tx) error {
		rows, err := tx.QueryContext(ctx, "SELECT run_id, package, result, time, settler FROM settlements WHERE time <= ? ORDER BY seq", now.UnixMilli())
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var id packageID
			var s settlement
			var at int64
			if err := rows.Scan(&id.run, &id.number, &s.result, &at, &s.by); err != nil {
				return err
			}
			s.time = time.UnixMilli(at).UTC()
			latest[id] = s
		}
		return rows.Err()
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
				Run: r.ID, Package: p.Number, Project: r.Project, Title: p.Title, Domain: p.Domain,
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
