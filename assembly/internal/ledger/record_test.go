package ledger

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/selector"
)

// assemblies makes runs of one package from words, oldest first: what the seat did, a colon, and what the person did.
func assemblies(story string) (runs []run.Run) {
	for i, word := range strings.Fields(story) {
		did, decided, _ := strings.Cut(word, ":")
		p := run.Package{Number: 1, Disposition: run.Adopt, Control: &run.Tally{Outcome: run.Adopt}}
		r := run.Run{ID: fmt.Sprint(i), Protocol: run.Assembly, Status: run.Pending}
		r.Evidence, r.Seat.Tier, r.SeatEffect.Measured = &run.Evidence{}, selector.Independent, did != "novote"
		switch did {
		case "saved":
			p.Control.Outcome = run.Drop
		case "stopped":
			p.Disposition = run.Drop
		case "amended":
			p.Before = "as proposed"
		}
		p.Vote = &run.Tally{Outcome: p.Disposition}
		r.Packages = []run.Package{p}
		switch decided {
		case "ratify":
			r.Status, r.Decision = run.Ratified, &run.Decision{Verdict: run.Ratified, Packages: []int{1}}
		case "reject":
			r.Status, r.Decision = run.Rejected, &run.Decision{Verdict: run.Rejected}
		}
		runs = append([]run.Run{r}, runs...)
	}
	return runs
}

func TestKillCriterion(t *testing.T) {
	for _, c := range []struct {
		story      string
		amendments bool
		want       string
	}{
		{"", false, "pending 0 of 0"},
		{"saved:ratify stopped:reject", false, "met 2 of 2"},
		{"saved:reject stopped:ratify", false, "missed 0 of 2"},
		{"amended:ratify amended:ratify", false, "missed 0 of 2"},
		{"amended:ratify amended:ratify", true, "met 2 of 2"},
		{"same:ratify saved:ratify saved:", false, "pending 1 of 3"},
		{"same:ratify saved:ratify same:ratify saved:ratify", false, "missed 1 of 3"},
		{"novote:ratify novote:ratify novote:ratify saved:ratify", false, "pending 1 of 1"},
	} {
		kill := SeatRecord(assemblies(c.story), nil, configs.Ledger{KillEndorsed: 2, KillRuns: 3, KillCountsAmendments: c.amendments}, time.Now()).Kill
		if got := fmt.Sprintf("%s %d of %d", kill.Status, kill.Endorsed, kill.Runs); got != c.want {
			t.Errorf("%q: got %s, want %s", c.story, got, c.want)
		}
	}
}

func TestTheRecordTellsVotesFromTexts(t *testing.T) {
	outcomes := []run.Entry{{Run: "0", Package: 1, Result: run.Win}, {Run: "2", Package: 1, Result: run.Loss}, {Run: "3", Package: 1, Result: run.Win}}
	record := SeatRecord(assemblies("saved:ratify saved:reject amended:ratify same:ratify novote:"), outcomes, configs.Default().Ledger, time.Now())
	want := run.TierRecord{
		Tier: selector.Independent, Runs: 5, Voted: 4,
		Turned: run.Influence{Runs: 2, Endorsed: 1, Wins: 1}, Amended: run.Influence{Runs: 1, Endorsed: 1, Losses: 1},
	}
	if len(record.Tiers) != 1 || record.Tiers[0] != want {
		t.Errorf("got %+v, want %+v", record.Tiers, want)
	}
}
