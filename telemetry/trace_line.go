package telemetry

import (
	"slices"
	"time"

	"dissonance/telemetry/internal/project"
)

// A Line is a project's main line over the span of a probe.
type Line struct {
	// Hashes are those of its commits in the span, sorted.
	Hashes []string
	// Start is the day of its first commit, and Reaches says that it goes on to the end of the review period.
	Start   time.Time
	Reaches bool
	// Unstored are its commits that the blackboard lacks.
	Unstored []Event
	// Patches and States are there if the probe reads them. Lacking says that many of the review period's diffs could not be read.
	Patches map[string]project.Patch
	States  project.States
	Lacking bool
}

// Has reports whether a commit of the span is on the line.
func (l *Line) Has(hash string) bool {
	_, found := slices.BinarySearch(l.Hashes, hash)
	return found
}
