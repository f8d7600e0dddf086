package protocol

import (
	"errors"
	"fmt"

	"dissonance/assembly/run"
)

// A Confidence is how sure a voter says that it is.
type Confidence string

// Surest is the highest confidence.
const Surest Confidence = "high"

// Confidences offers a reply the three levels.
func Confidences() Choice { return OneOf[Confidence]("low", "medium", "high") }

// Value is the weight that it gives a vote.
func (c Confidence) Value() float64 {
	return map[Confidence]float64{"low": 0.3, "medium": 0.6, "high": 0.9}[c]
}

// A Ballot is one member's vote, or why there is none.
type Ballot struct {
	Vote    run.Vote
	Absence *run.Absence
}

// ErrNoQuorum means that too few ballots were valid.
var ErrNoQuorum = errors.New("no quorum")

// CountBallots counts the ballots, and fails unless more than half of them are valid.
func CountBallots(ballots []Ballot, on string) (run.Tally, error) {
	var votes []run.Vote
	var absent []run.Absence
	for _, b := range ballots {
		if b.Absence != nil {
			absent = append(absent, *b.Absence)
		} else {
			votes = append(votes, b.Vote)
		}
	}
	t := run.Count(votes, absent)
	if !t.Quorate() {
		return t, fmt.Errorf("%w: only %d of %d members cast a valid vote on %s (%s: %s)", ErrNoQuorum, len(votes), len(ballots), on, absent[0].Name, absent[0].Reason)
	}
	return t, nil
}
