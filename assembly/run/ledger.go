package run

import "time"

// Ledger is how ratified packages turned out, and what that makes each member's vote worth.
type Ledger struct {
	Outcomes  []Entry    `json:"outcomes"`
	Standings []Standing `json:"believability"`
}

// An Entry is one ratified package. Its result is Waiting until it is settled.
type Entry struct {
	Run     string    `json:"run"`
	Package int       `json:"package"`
	Project string    `json:"project"`
	Title   string    `json:"title"`
	Domain  string    `json:"domain"`
	Result  Outcome   `json:"result"`
	Settled time.Time `json:"settled,omitzero"`
	By      string    `json:"settled_by,omitempty"`
	// Change is the text that was ratified.
	Change string `json:"change"`
	// Applied is when the change was put in place, and is zero until then.
	// AppliedBy is who said so, or the file in which its text was found.
	Applied   time.Time `json:"applied,omitzero"`
	AppliedBy string    `json:"applied_by,omitempty"`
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
