package ledger

import (
	"slices"
	"time"

	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/selector"
)

// SeatRecord sums up the assemblies, given newest first, that had reached a recommendation by now.
func SeatRecord(recommended []run.Run, outcomes []run.Entry, settings configs.Ledger, now time.Time) run.SeatRecord {
	record := run.SeatRecord{Tiers: []run.TierRecord{}}
	kill := run.KillCriterion{Needed: settings.KillEndorsed, Within: settings.KillRuns, Amendments: settings.KillCountsAmendments}
	tiers, undecided := map[selector.Tier]run.TierRecord{}, 0
	for _, r := range slices.Backward(recommended) {
		if r.Protocol != run.Assembly || r.Evidence == nil || dated(r).After(now) {
			continue
		}
		tier := tiers[r.Seat.Tier]
		tier.Tier, tier.Runs = r.Seat.Tier, tier.Runs+1
		if r.SeatEffect.Measured {
			tier.Voted++
			votes, texts := changedBySeat(r)
			byVote, byText := weigh(&tier.Turned, r, votes, outcomes), weigh(&tier.Amended, r, texts, outcomes)
			if kill.Runs < kill.Within {
				kill.Runs++
				if byVote || byText && kill.Amendments {
					kill.Endorsed++
				} else if r.Status == run.Pending && (len(votes) > 0 || len(texts) > 0 && kill.Amendments) {
					undecided++
				}
			}
		}
		tiers[r.Seat.Tier] = tier
	}
	for _, name := range []selector.Tier{selector.Independent, selector.Unverified, selector.InLineage, selector.RulesOnly} {
		if tier, ok := tiers[name]; ok {
			record.Tiers = append(record.Tiers, tier)
		}
	}
	kill.Status = killStatus(kill, undecided)
	record.Kill = kill
	return record
}

func killStatus(kill run.KillCriterion, undecided int) run.KillStatus {
	switch {
	case kill.Endorsed >= kill.Needed:
		return run.KillMet
	case kill.Endorsed+undecided+kill.Within-kill.Runs < kill.Needed:
		return run.KillMissed
	}
	return run.KillPending
}

// changedBySeat returns the packages whose vote differs from the control vote, and those of which only the text does.
func changedBySeat(r run.Run) (votes, texts []run.Package) {
	for _, p := range r.Packages {
		switch {
		case p.Swayed():
			votes = append(votes, p)
		case p.Changed():
			texts = append(texts, p)
		}
	}
	return votes, texts
}

// weigh adds a run's changed packages to the count, and reports whether the person went with any of the changes.
func weigh(influence *run.Influence, r run.Run, changed []run.Package, outcomes []run.Entry) (endorsed bool) {
	for _, p := range changed {
		if !endorses(r, p) {
			continue
		}
		endorsed = true
		if i := slices.IndexFunc(outcomes, func(e run.Entry) bool { return e.Run == r.ID && e.Package == p.Number }); i >= 0 {
			*map[run.Outcome]*int{run.Win: &influence.Wins, run.Mixed: &influence.Mixed, run.Loss: &influence.Losses, run.Waiting: &influence.Waiting}[outcomes[i].Result]++
		}
	}
	influence.Runs += min(1, len(changed))
	if endorsed {
		influence.Endorsed++
	}
	return endorsed
}

// endorses reports whether the person did as the seat's change had it, where the control vote would have had them do otherwise.
// Rejecting a whole run endorses nothing, unless the run recommended nothing.
func endorses(r run.Run, p run.Package) bool {
	if r.Decision == nil {
		return false
	}
	fate := r.Decision.FateOf(p.Number)
	if !p.Swayed() || p.Disposition == run.Adopt {
		return fate == run.FateRatified
	}
	return p.Control.Outcome == run.Adopt && (fate == run.FateDeclined || fate == run.FateRejected && len(r.Adopted()) == 0)
}
