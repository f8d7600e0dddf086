package ondemand

import (
	"slices"
	"testing"

	"dissonance/assembly/run"
)

// TestVerdictTable tries every way that the assumptions, the scenario, a flag and the vulnerability can end.
func TestVerdictTable(t *testing.T) {
	challenged := []ruling{holds, loadBearing, fails, conceded}
	all := append(slices.Clone(challenged), unchallenged)
	broken := func(r ruling) bool { return r == fails || r == conceded }
	seen := map[run.Verdict]int{}
	for n := range 5 * 5 * 5 * 4 * 4 * 4 * 3 {
		pick := func(from []ruling) ruling {
			r := from[n%len(from)]
			n /= len(from)
			return r
		}
		assumed := []ruling{pick(all), pick(all), pick(all)}
		scenario, worst, flag := pick(challenged), pick(challenged), pick(challenged)
		points := []point{{Kind: regimeChange, Outcome: scenario}, {Kind: vulnerability, Outcome: worst}}
		for _, outcome := range assumed {
			points = append(points, point{Kind: assumption, Outcome: outcome})
		}
		if n > 0 {
			points = append(points, point{Kind: []pointKind{minorFlag, structuralFlag}[n-1], Outcome: flag})
		}

		want := run.Groundable
		if broken(scenario) || slices.ContainsFunc(assumed, broken) || n == 2 && flag != holds {
			want = run.Redesign
		} else if scenario == holds && !slices.Contains(assumed, loadBearing) {
			want = run.Airworthy
		}
		seen[want]++
		if verdictOf(points) != want {
			t.Fatalf("%+v gave %s, want %s", points, verdictOf(points), want)
		}
	}
	if len(seen) != 3 {
		t.Errorf("the cases reach only %v", seen)
	}
}
