package configs

// Ledger holds the kill criterion: the person must endorse a change by the seat in KillEndorsed of the first KillRuns runs.
type Ledger struct {
	KillEndorsed int `toml:"kill_endorsed" json:"kill_endorsed"`
	KillRuns     int `toml:"kill_runs" json:"kill_runs"`
	// KillCountsAmendments counts a changed text too, and not only a changed vote.
	KillCountsAmendments bool `toml:"kill_counts_amendments" json:"kill_counts_amendments"`
}

func (l Ledger) validate() error {
	switch {
	case l.KillRuns < 1:
		return &keyError{"ledger.kill_runs", "must be at least 1"}
	case l.KillEndorsed < 1 || l.KillEndorsed > l.KillRuns:
		return &keyError{"ledger.kill_endorsed", "must be from 1 to ledger.kill_runs"}
	}
	return nil
}
