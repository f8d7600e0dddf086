package run

import (
	"time"

	"dissonance/selector"
	"dissonance/telemetry"
)

// Ledger is how ratified packages turned out, what that makes each member's vote worth, and what the seat has been worth.
type Ledger struct {
	Outcomes  []Entry    `json:"outcomes"`
	Standings []Standing `json:"believability"`
	Seat      SeatRecord `json:"seat_record"`
	// Warnings say what could not be imported or measured.
	Warnings []string `json:"warnings,omitempty"`
}

// An Entry is one ratified package. Its result is Waiting until it is settled.
type Entry struct {
	Run     string  `json:"run"`
	Package int     `json:"package"`
	Project string  `json:"project"`
	Title   string  `json:"title"`
	Domain  string  `json:"domain"`
	Result  Outcome `json:"result"`
	// Why gives the reason for the result in a sentence.
	Why string `json:"why"`
	// Settled is when a person settled it, whom By names, or else the end of the period that was measured.
	Settled time.Time `json:"settled,omitzero"`
	By      string    `json:"settled_by,omitempty"`
	// Change is the text that was ratified.
	Change string `json:"change"`
	Metric Metric `json:"metric,omitzero"`
	// Proposed is the end of the window that the run looked at, or the time of the decision where there was none.
	Proposed time.Time `json:"proposed"`
	// Applied is when the change was put in place, and is zero until then.
	// AppliedBy is who said so, or the file in which its text was found.
	Applied   time.Time `json:"applied,omitzero"`
	AppliedBy string    `json:"applied_by,omitempty"`
	// Due is when its review period ends.
	Due     time.Time `json:"due,omitzero"`
	Reading *Reading  `json:"reading,omitempty"`
	// Adherence is how often its checks were broken, before and in the review period.
	Adherence *telemetry.Adherence `json:"adherence,omitempty"`
	// Undone is when a person took the change out again.
	Undone time.Time `json:"undone,omitzero"`
	// Work is what it does to the project, and is nil where it does nothing there.
	Work *Work `json:"work,omitempty"`
}

// A Reading is a metric measured again. Its rates are cases per window.
type Reading struct {
	// Before is nil where the history does not reach before the peak.
	Before *float64 `json:"before"`
	Peak   float64  `json:"peak"`
	After  float64  `json:"after"`
	// Untreated is where the peak would have gone had it moved as the untreated signals did. It is nil where there are none.
	Untreated *float64         `json:"untreated"`
	Series    telemetry.Series `json:"series"`
}

// A Standing is one member's record in one domain. Wins and Outcomes have decayed with age.
type Standing struct {
	Member        string  `json:"member"`
	Domain        string  `json:"domain"`
	Wins          float64 `json:"wins"`
	Outcomes      float64 `json:"outcomes"`
	Believability float64 `json:"believability"`
}

// Believability is the weight of a member's vote in a domain: one half, until it has a record there.
func (l Ledger) Believability(member, domain string) float64 {
	for _, standing := range l.Standings {
		if standing.Member == member && standing.Domain == domain {
			return standing.Believability
		}
	}
	return 0.5
}

// SeatRecord is what the seat did in the assemblies that reached a recommendation.
type SeatRecord struct {
	Tiers []TierRecord  `json:"tiers"`
	Kill  KillCriterion `json:"kill_criterion"`
	// Agreement is how often each model agreed with the person's marks.
	Agreement []Agreement `json:"agreement"`
}

// A TierRecord is the seat's record in one tier.
type TierRecord struct {
	Tier selector.Tier `json:"tier"`
	Runs int           `json:"runs"`
	// Voted are the runs with a control vote. In the others the seat's effect cannot be measured.
	Voted int `json:"voted"`
	// Turned is about packages whose vote went otherwise than the control vote, and Amended about those of which only the text changed.
	Turned  Influence `json:"changed_vote"`
	Amended Influence `json:"changed_text"`
}

// Influence counts one sort of change that the seat brought about.
type Influence struct {
	// Runs had such a change, and in Endorsed of them the person's decision went with it.
	Runs     int `json:"runs"`
	Endorsed int `json:"endorsed"`
	// The rest count the changed packages that were ratified, by result.
	Wins    int `json:"win"`
	Mixed   int `json:"mixed"`
	Losses  int `json:"loss"`
	Waiting int `json:"waiting"`
}

// KillCriterion is the test that the seat must pass to be worth its time: Needed endorsed changes in the first Within runs with a control vote.
type KillCriterion struct {
	Status KillStatus `json:"status"`
	Needed int        `json:"needed"`
	Within int        `json:"within"`
	// Amendments is set where a changed text counts, as a changed vote always does.
	Amendments bool `json:"counts_amendments"`
	Runs       int  `json:"runs"`
	Endorsed   int  `json:"endorsed"`
}

// KillStatus is where the kill criterion stands.
type KillStatus string

// The kill criterion is met once the seat has shown its worth, and missed once it no longer can.
const (
	KillPending KillStatus = "pending"
	KillMet     KillStatus = "met"
	KillMissed  KillStatus = "missed"
)
