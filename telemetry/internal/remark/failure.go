package remark

import (
	_ "embed"
	"strings"
	"sync"
)

var (
	//go:embed data/failures.tsv
	failuresTable string
	//go:embed data/outputs.tsv
	outputsTable string
	//go:embed data/claims.tsv
	claimsTable string

	failures = sync.OnceValue(func() wordings { return readWordings(failuresTable) })
	outputs  = sync.OnceValue(func() wordings { return readWordings(outputsTable) })
	claims   = sync.OnceValue(func() wordings { return readWordings(claimsTable) })
)

// A failure or a claim has the name of a task's purpose, or one of these.
const (
	// CI is all of a project's checks.
	CI = "ci"
	// EndToEnd is tests that the usual task leaves out, and that are too slow to run before each commit.
	EndToEnd = "e2e"
)

// Failures gives the checks that a person says are failing, or else those whose failing output they pasted.
func (m Message) Failures() []Remark {
	if said := failures().in(m.opening(240)); len(said) > 0 {
		return said
	}
	var lines Message
	for line := range strings.Lines(m.Text) {
		lines.add(line, 0)
	}
	return outputs().in(lines.sentences)
}

// Claims gives the checks that an agent's reply says have passed. A reply that also owns up to a failure claims nothing.
func (m Message) Claims() []Remark {
	if found := claims().in(m.sentences); !Has(found, "doubt") {
		return found
	}
	return nil
}
