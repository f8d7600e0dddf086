package detect

import (
	"os"
	"strings"
	"testing"
)

// TestSettingsKnowEveryKind holds the kinds that settings accept to the list of detectors, from which it also writes them.
func TestSettingsKnowEveryKind(t *testing.T) {
	const file = "../../../configs/signal-kinds.txt"
	var kinds strings.Builder
	for _, d := range All() {
		kinds.WriteString(d.Kind + "\n")
		if d.Work == nil || (d.Cases == nil) == (d.Level == nil) || d.MinCases < 1 {
			t.Errorf("%s needs its work, its minimum, and one of cases and a level", d.Kind)
		}
	}
	if os.Getenv("DISSONANCE_TEST_RECORD") != "" {
		if err := os.WriteFile(file, []byte(kinds.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if written, _ := os.ReadFile(file); strings.ReplaceAll(string(written), "\r", "") != kinds.String() {
		t.Errorf("%s is out of date; run `go generate ./telemetry/...`", file)
	}
}
