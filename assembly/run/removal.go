package run

import (
	"fmt"
	"slices"
	"time"
)

// A Removal records that text was taken out of a run. Removals are appended, and never edited.
type Removal struct {
	Time  time.Time `json:"time"`
	Cause Cause     `json:"cause"`
	// OldHash and NewHash are the run's before and after. They are the same where only its journal changed.
	OldHash string `json:"old_hash"`
	NewHash string `json:"new_hash"`
}

// Cause is why text was removed.
type Cause string

// Text is removed where a person said to forget it, or where newer rules find a secret in it.
const (
	Forgotten Cause = "forgotten"
	Redacted  Cause = "redacted"
)

// Marker is what stands where the text was.
func (c Cause) Marker() string { return "[" + string(c) + "]" }

// Had reports whether the run has a hash, or had it before an unbroken line of removals that leads to today's.
func (r Run) Had(hash string) bool {
	had := r.Hash
	for _, removal := range slices.Backward(r.Removals) {
		if had == hash || removal.NewHash != had {
			break
		}
		had = removal.OldHash
	}
	return had == hash
}

// String tells the reader of a run what happened to it.
func (r Removal) String() string {
	why := "a person said to forget it"
	if r.Cause == Redacted {
		why = "newer rules found a secret in it"
	}
	text := fmt.Sprintf("Text was removed on %s, as %s; %s stands in its place.", r.Time.Format(time.DateOnly), why, r.Cause.Marker())
	if r.OldHash == r.NewHash {
		return text + " Only the journal changed."
	}
	return text + fmt.Sprintf(" The run's hash went from %.12s to %.12s.", r.OldHash, r.NewHash)
}
