package telemetry

import (
	"strings"
	"testing"
)

func TestOnlyPeoplesHeadlineGroupsEveryNumber(t *testing.T) {
	r := Retrospective{
		Events: 11460, LineageKnown: 11303, Lineages: []LineageShare{{"anthropic", 1}},
		Operations: Operations{Measured: true, Total: 5969}, Previous: &Counts{Operations: 4256},
	}
	for want, lines := range map[string][]string{
		"5,969 operations (window before 4,256) · 0 errors (0). One lineage: Anthropic (known for 11,303 of 11,460 events)": r.Sheet().Headline,
		"5,969 operations (window before 4256) · 0 errors (0). One lineage: Anthropic (known for 11303 of 11,460 events)":   r.Headline(),
	} {
		if got := strings.Join(lines, ". "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAShareIsNeverRoundedToNoneOrAll(t *testing.T) {
	if got := percent(0.99999) + " " + percent(0.00001) + " " + percent(1); got != "99.9% 0.1% 100.0%" {
		t.Errorf("the shares are %s", got)
	}
}
