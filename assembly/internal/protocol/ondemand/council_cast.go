package ondemand

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"dissonance/configs"
	"dissonance/telemetry"
)

//go:embed council.toml
var councilFile []byte

type councillor struct {
	Name     string   `toml:"name"`
	Duty     string   `toml:"duty"`
	Covers   []string `toml:"covers"`
	Counters []string `toml:"counters"`
	// Against is the measurement that the seat was cast for.
	Against string `toml:"-"`
}

// A trait is something measured, about a person or a team.
type trait struct{ name, measure string }

func defaultCouncil() ([]councillor, error) {
	var file struct {
		Seat []councillor `toml:"seat"`
	}
	err := toml.Unmarshal(councilFile, &file)
	return file.Seat, err
}

// castCouncil casts three seats of five against the widest gaps and two against the top
// strengths, or two and one of three. Default seats fill what the traits leave open.
func castCouncil(m Motion) ([]councillor, error) {
	size := cmp.Or(m.Seats, 5)
	if size != 3 && size != 5 {
		return nil, configs.Invalidf("a council has 3 or 5 seats, not %d", size)
	}
	bench, err := defaultCouncil()
	gaps, strengths := traitsOfProfile(m.Profile, size-size/2)
	if m.FromSignals {
		gaps, strengths = traitsOfWeek(m.Week)
	}
	var cast []councillor
	take := func(t trait, strength bool) {
		seat := councillor{Name: strings.ToUpper(t.name), Duty: fmt.Sprintf("The asker is weak at %q. Supply it.", t.name)}
		if strength {
			seat = councillor{Name: "COUNTER-" + seat.Name, Duty: fmt.Sprintf("The asker is strong at %q. Say where that leads them wrong.", t.name)}
		}
		if i := slices.IndexFunc(bench, func(c councillor) bool { return c.suits(t, strength) }); i >= 0 {
			seat = bench[i]
			bench = slices.Delete(bench, i, i+1)
		}
		seat.Against = t.measure
		cast = append(cast, seat)
	}
	for _, gap := range gaps[:min(len(gaps), size-size/2)] {
		take(gap, false)
	}
	for _, strength := range strengths[:min(len(strengths), size/2)] {
		take(strength, true)
	}
	bench = slices.DeleteFunc(bench, func(b councillor) bool {
		return slices.ContainsFunc(cast, func(c councillor) bool { return c.Name == b.Name })
	})
	return append(cast, bench...)[:size], err
}

func (c councillor) suits(t trait, strength bool) bool {
	stems := c.Covers
	if strength {
		stems = c.Counters
	}
	return slices.ContainsFunc(wordsOf(t.name), func(word string) bool {
		return slices.ContainsFunc(stems, func(stem string) bool { return strings.HasPrefix(word, stem) })
	})
}

// traitsOfProfile returns the n lowest scores, lowest first, and the others, highest first.
func traitsOfProfile(profile map[string]float64, n int) (gaps, strengths []trait) {
	names := slices.SortedFunc(maps.Keys(profile), func(a, b string) int { return cmp.Or(cmp.Compare(profile[a], profile[b]), cmp.Compare(a, b)) })
	for i, name := range names {
		if t := (trait{name, fmt.Sprintf("%s, scored %g of 100", name, profile[name])}); i < n {
			gaps = append(gaps, t)
		} else {
			strengths = slices.Insert(strengths, 0, t)
		}
	}
	return gaps, strengths
}

// traitsOfWeek takes the kinds of signal as gaps, by rank, and the week's best rates of success as strengths.
func traitsOfWeek(week telemetry.Retrospective) (gaps, strengths []trait) {
	for _, signal := range week.Signals {
		if !slices.ContainsFunc(gaps, func(t trait) bool { return t.name == string(signal.Kind) }) {
			gaps = append(gaps, trait{string(signal.Kind), signal.Summary})
		}
	}
	rates := map[string]float64{}
	for name, of := range map[string][2]int{
		"lasting commits":     {week.Commits.Total - week.Reverts.Total, week.Commits.Total},
		"reliable tool calls": {week.Operations.Total - week.Operations.Errors, week.Operations.Total},
		"converging reviews":  {week.Repeated.Converged, week.Repeated.Total},
	} {
		if of[1] > 0 && 2*of[0] > of[1] {
			rates[name] = float64(100 * of[0] / of[1])
		}
	}
	_, strengths = traitsOfProfile(rates, 0)
	return gaps, strengths
}
