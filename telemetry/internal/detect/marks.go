package detect

import (
	"cmp"

	"dissonance/telemetry/internal/history"
)

// key names a case as a person's mark does.
func (d Detector) key(c Case) history.CaseKey {
	var commit string
	if c.Commit != nil {
		commit = c.Commit.Commit
	}
	return history.CaseKey{Kind: d.Kind, Subject: c.Subject, ID: cmp.Or(commit, c.Step, c.ID())}
}

// stands reports whether a case counts. A detector that goes past Now to what its cases were made from must ask.
func (s *Survey) stands(c Case) bool { return !s.Marks.Wrong(s.detector.key(c)) }
