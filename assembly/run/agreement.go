package run

import (
	"cmp"
	"fmt"
	"slices"

	"dissonance/telemetry"
)

// An Agreement holds one model's answers in the seat against a person's marks.
type Agreement struct {
	Model string `json:"model"`
	// Of the cases that were marked Wrong it had Doubted so many, and of those marked Right it had Kept so many.
	Wrong   int `json:"wrong"`
	Doubted int `json:"doubted"`
	Right   int `json:"right"`
	Kept    int `json:"kept"`
}

// Agreements adds marks up by model. It leaves out the cases that the seat was not asked about, and answers that counted for nothing.
func Agreements(marks []telemetry.Mark) []Agreement {
	all := []Agreement{}
	for _, m := range marks {
		if !m.Counted {
			continue
		}
		i := slices.IndexFunc(all, func(a Agreement) bool { return a.Model == m.Seat })
		if i < 0 {
			i, all = len(all), append(all, Agreement{Model: m.Seat})
		}
		if a := &all[i]; m.Called == telemetry.Wrong {
			a.Wrong, a.Doubted = a.Wrong+1, a.Doubted+one(m.Doubted)
		} else {
			a.Right, a.Kept = a.Right+1, a.Kept+one(!m.Doubted)
		}
	}
	slices.SortFunc(all, func(a, b Agreement) int { return cmp.Compare(a.Model, b.Model) })
	return all
}

// OfWrong words how many of the wrong cases it doubted.
func (a Agreement) OfWrong() string { return outOf(a.Doubted, a.Wrong) }

// OfRight words how many of the right cases it kept.
func (a Agreement) OfRight() string { return outOf(a.Kept, a.Right) }

func outOf(part, whole int) string {
	if whole == 0 {
		return "none marked"
	}
	return fmt.Sprintf("%d of %d", part, whole)
}
