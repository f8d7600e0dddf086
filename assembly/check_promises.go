package assembly

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/weekly"
	"dissonance/assembly/internal/store"
	"dissonance/assembly/run"
	"dissonance/selector"
)

// A dossier is a stored run under examination. Each of its checks says how a promise was broken, or nothing.
type dossier struct{ store.Dossier }

func (d dossier) breaches() (found []Breach) {
	for _, check := range []struct{ name, detail string }{
		{"text", d.checkText()},
		{"evidence", d.checkEvidence()},
		{"tier", d.checkTier()},
		{"objection", d.checkObjections()},
		{"seat", d.checkSeatOnlyAdvised()},
		{"tally", d.checkTallies()},
		{"failure", d.checkFailures()},
		{"decision", d.checkDecision()},
	} {
		if check.detail != "" {
			found = append(found, Breach{check.name, d.ID, check.detail})
		}
	}
	return found
}

// recommended reports whether the run reached pending.
func (d dossier) recommended() bool {
	return slices.Contains([]run.Status{run.Pending, run.Ratified, run.Rejected, run.Superseded}, d.Status)
}

// assembled reports whether the run is an assembly that made its recommendation.
func (d dossier) assembled() bool { return d.Protocol == run.Assembly && d.recommended() }

// position is a step's place in the journal, or -1.
func (d dossier) position(name string) int {
	return slices.IndexFunc(d.Steps, func(s store.Step) bool { return s.Name == name })
}

// journalled decodes what a step left. It is the zero value if that is missing or unreadable.
func journalled[T any](d dossier, name string) (value T) {
	i := d.position(name)
	if i < 0 {
		return value
	}
	if err := json.Unmarshal(d.Steps[i].Value, &value); err != nil {
		return *new(T)
	}
	return value
}

func (d dossier) checkText() string {
	if d.TextHash != d.Hash {
		return fmt.Sprintf("its text has the hash %.12s, not the %.12s that it was stored with", d.TextHash, d.Hash)
	}
	return ""
}

func (d dossier) checkEvidence() string {
	worked := len(d.Calls)+len(d.Steps) > 0 || d.recommended() || d.Status == run.Quiet
	switch {
	case d.Protocol != run.Assembly && d.Review == nil || !worked:
		return ""
	case d.position(protocol.StepEvidence) != 0:
		return "its journal does not begin with the evidence"
	case d.Protocol != run.Assembly:
		return ""
	}
	named, actual := store.EvidenceHashes(d.Steps[0].Value)
	frozen := journalled[weekly.Frozen](d, protocol.StepEvidence).Evidence
	switch {
	case named != actual:
		return "the frozen retrospective does not have the hash that it was stored with"
	case d.Evidence == nil && (len(d.Calls) > 0 || d.recommended()):
		return "it went on with no evidence on record"
	case d.Evidence != nil && !reflect.DeepEqual(*d.Evidence, frozen):
		return "the evidence that it shows is not the evidence that was frozen"
	}
	return ""
}

func (d dossier) checkTier() string {
	seat := d.Seat
	switch {
	case !d.assembled() && seat.Model == "":
		return ""
	case !seat.Tier.AtLeast(selector.RulesOnly):
		return "it shows no tier"
	case (seat.Tier == selector.RulesOnly) != (seat.Model == ""):
		return fmt.Sprintf("it shows the tier %s with the model %q in the seat", seat.Tier, seat.Model)
	case d.assembled() && seat.Tier == selector.Independent && (len(seat.Lineages) == 0 || sharesLineage(seat.Lineages, d.Members.Lineages)):
		return "its seat is shown as independent, and is not of a known lineage apart from the members'"
	}
	return ""
}

func (d dossier) checkObjections() string {
	if d.Protocol != run.Assembly {
		return ""
	}
	made := journalled[struct{ Objections []run.Objection }](d, weekly.StepDissent).Objections
	if voted := slices.IndexFunc(d.Calls, func(c run.Call) bool { return c.Step == weekly.StepVote }); voted >= 0 {
		if len(made) == 0 || slices.ContainsFunc(d.Calls[voted:], func(c run.Call) bool { return c.Step == weekly.StepDissent }) {
			return "the members voted before the seat had objected"
		}
	}
	for _, p := range d.Packages {
		shown := d.ObjectionsTo(p.Number)
		switch {
		case len(shown) == 0:
			return fmt.Sprintf("package %d has no objection", p.Number)
		case (d.Seat.Model != "" || p.Vote != nil) && !slices.ContainsFunc(made, func(o run.Objection) bool {
			o.Status = cmp.Or(o.Status, run.Untested) // as an earlier version's is shown
			return reflect.DeepEqual(o, shown[0])
		}):
			return fmt.Sprintf("package %d does not show the seat's objection word for word", p.Number)
		}
	}
	return ""
}

// checkSeatOnlyAdvised goes by the model. In the in-lineage tier the members may share it, in other contexts.
func (d dossier) checkSeatOnlyAdvised() string {
	if !d.assembled() || d.Seat.Tier == selector.InLineage {
		return ""
	}
	for _, call := range d.Calls {
		if call.Error == "" && call.Model == d.Seat.Model && call.Step != weekly.StepDissent {
			return fmt.Sprintf("%s held the seat, and also spoke in the %s step", call.Model, call.Step)
		}
	}
	return ""
}

// A poll is one vote on one package.
type poll struct {
	step   string
	number int
	*run.Tally
}

func (d dossier) polls() (polls []poll) {
	for _, p := range d.Packages {
		polls = append(polls, poll{weekly.StepControl, p.Number, p.Control}, poll{weekly.StepVote, p.Number, p.Vote})
	}
	return slices.DeleteFunc(polls, func(p poll) bool { return p.Tally == nil })
}

func (d dossier) checkTallies() string {
	for _, p := range d.polls() {
		again, kept := run.Count(p.Votes, p.Absent), journalled[[]run.Tally](d, p.step)
		switch {
		case again.Adopt != p.Adopt || again.Defer != p.Defer || again.Drop != p.Drop:
			return fmt.Sprintf("the weights in the %s on package %d do not add up from its votes", p.step, p.number)
		case d.Protocol != run.Assembly: // a council adopts its best option, whatever the weights against it
		case again.Outcome != p.Outcome || !again.Quorate():
			return fmt.Sprintf("the votes in the %s on package %d do not come to %s", p.step, p.number, p.Outcome)
		case p.number < 1 || p.number > len(kept) || !reflect.DeepEqual(kept[p.number-1], *p.Tally):
			return fmt.Sprintf("the %s on package %d is not the one in the journal", p.step, p.number)
		}
	}
	for _, p := range d.Packages {
		dropped := p.Unvoted != "" && p.Disposition == run.Drop && p.Vote == nil
		if d.Protocol == run.Assembly && d.Members.Model != "" && !dropped && (p.Vote == nil || p.Vote.Outcome != p.Disposition) {
			return fmt.Sprintf("package %d is shown as %s, which no vote came to", p.Number, p.Disposition)
		}
	}
	return ""
}

func (d dossier) checkFailures() string {
	if len(d.Packages) > 0 && !d.recommended() {
		return fmt.Sprintf("it is %s, and yet shows packages", d.Status)
	} else if !d.assembled() {
		return ""
	}
	replied := func(key string) bool {
		return slices.ContainsFunc(d.Calls, func(c run.Call) bool { return c.Error == "" && strings.HasPrefix(c.Key+"/", key+"/") })
	}
	for _, o := range d.Objections {
		if o.Source == run.FromSeat && !replied(fmt.Sprintf("%s/%s/%d", weekly.StepDissent, d.Seat.Model, o.Package)) {
			return fmt.Sprintf("no valid reply is behind the objection to package %d", o.Package)
		}
	}
	for _, p := range d.polls() {
		if p.Carried {
			p.step = weekly.StepControl
		}
		for _, vote := range p.Votes {
			if !replied(fmt.Sprintf("%s/%d/%s", p.step, p.number, vote.Member)) {
				return fmt.Sprintf("no valid reply is behind what %s is shown to have cast in the %s on package %d", vote.Member, p.step, p.number)
			}
		}
	}
	return ""
}

func (d dossier) checkDecision() string {
	decision := d.Decision
	switch {
	case decision == nil && (d.Status == run.Ratified || d.Status == run.Rejected):
		return fmt.Sprintf("it is %s, and no decision is on record", d.Status)
	case decision == nil:
		return ""
	case decision.Verdict != d.Status:
		return fmt.Sprintf("it is %s, and its decision says %s", d.Status, decision.Verdict)
	case decision.Hash != d.DecidedHash || !d.Had(decision.Hash):
		return "its decision names the hash of another text"
	case !d.decidesEachPackageOnce():
		return "its decision does not take or decline each package once"
	case d.Status == run.Ratified && d.Degraded() && !decision.AcceptDegraded:
		return "it was ratified with no independent seat, and without accepting that"
	case slices.ContainsFunc(d.FollowedUp, func(number int) bool { return decision.FateOf(number) != run.FateRatified }):
		return "a package that was not ratified is on record as applied or settled"
	}
	return ""
}

func (d dossier) decidesEachPackageOnce() bool {
	decided := slices.Sorted(slices.Values(slices.Concat(d.Decision.Packages, d.Decision.Declined)))
	return slices.EqualFunc(decided, d.Packages, func(number int, p run.Package) bool { return number == p.Number })
}

func sharesLineage(a, b []string) bool {
	return slices.ContainsFunc(a, func(lineage string) bool { return slices.Contains(b, lineage) })
}
