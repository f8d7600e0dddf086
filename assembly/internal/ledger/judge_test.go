package ledger

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"dissonance/assembly/run"
	"dissonance/telemetry"
)

// weekly lays counts out as weeks, each with 100 other events, and judges them against a target of half the peak.
type weekly struct {
	before []int
	peak   int
	after  []int
	adjust func(*run.Metric, *telemetry.Series)
}

func (w weekly) judge() finding {
	at := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	spells := func(counts ...int) (list []telemetry.Spell) {
		for _, n := range counts {
			list = append(list, telemetry.Spell{Window: telemetry.Window{Since: at, Until: at.AddDate(0, 0, 7)}, Cases: n, Work: 100})
			at = at.AddDate(0, 0, 7)
		}
		return list
	}
	series := telemetry.Series{Before: spells(w.before...), Peak: spells(w.peak)[0], After: spells(w.after...)}
	metric := run.Metric{Baseline: w.peak, Target: (w.peak + 1) / 2}
	if w.adjust != nil {
		w.adjust(&metric, &series)
	}
	return judge(metric, series)
}

func TestJudge(t *testing.T) {
	type adjust = func(*run.Metric, *telemetry.Series)
	flat, calm := []int{20, 20, 20, 20}, []int{3, 2, 4, 3}
	peers := func(peak, after int) adjust {
		return func(_ *run.Metric, s *telemetry.Series) {
			s.Peers = telemetry.Peers{Signals: 4, Peak: peak, After: after}
		}
	}
	work := func(n int) adjust { return func(_ *run.Metric, s *telemetry.Series) { s.After[0].Work = n } }
	rises := func(m *run.Metric, _ *telemetry.Series) { m.Rises, m.Target = true, m.Baseline+2 }
	for name, c := range map[string]struct {
		weekly
		want string
	}{
		"halved":                      {weekly{flat, 20, []int{10}, nil}, "win: It fell clearly below"},
		"halved after a peak":         {weekly{flat, 45, []int{10}, nil}, "win:"},
		"halved with no history":      {weekly{nil, 20, []int{10}, nil}, "no weeks before"},
		"halved after setting in":     {weekly{[]int{0, 0, 20, 20}, 20, []int{10}, nil}, "win:"},
		"halved while others stayed":  {weekly{flat, 20, []int{10}, peers(80, 78)}, "win:"},
		"just over the target":        {weekly{flat, 20, []int{12}, nil}, "within chance"},
		"halved as others were":       {weekly{flat, 20, []int{10}, peers(80, 40)}, "mixed: It fell, but untreated"},
		"gone as others went":         {weekly{flat, 20, []int{0}, peers(80, 0)}, "mixed: It fell, but untreated"},
		"halved with the work":        {weekly{flat, 20, []int{10}, work(50)}, "mixed: It fell, but so did"},
		"short of the target":         {weekly{flat, 20, []int{14, 14, 14, 14}, nil}, "mixed: It fell, but not to"},
		"unchanged":                   {weekly{flat, 20, []int{19}, nil}, "mixed: There was no clear"},
		"a peak that passed":          {weekly{calm, 26, []int{3}, nil}, "mixed: It came down"},
		"a new thing that passed":     {weekly{[]int{0, 0, 0, 0}, 20, []int{0}, nil}, "mixed: It came down"},
		"falling already":             {weekly{[]int{45, 45, 45, 45}, 20, []int{19}, nil}, "mixed: There was no clear"},
		"within its usual swings":     {weekly{[]int{2, 60, 1, 17}, 20, []int{12}, nil}, "mixed:"},
		"rare before":                 {weekly{[]int{3, 3, 3, 3}, 4, []int{0}, nil}, "mixed: It fell, but it was so rare"},
		"rare but for its peak":       {weekly{[]int{2, 0}, 3, []int{0, 0, 0, 0}, nil}, "mixed: It fell, but it was so rare"},
		"a peak that stayed":          {weekly{calm, 26, []int{26}, nil}, "mixed:"},
		"stayed where others fell":    {weekly{calm, 26, []int{26}, peers(80, 16)}, "loss:"},
		"doubled":                     {weekly{flat, 20, []int{40}, nil}, "loss:"},
		"doubled with the work":       {weekly{flat, 20, []int{40}, work(200)}, "mixed:"},
		"doubled as others did":       {weekly{flat, 20, []int{40}, peers(80, 160)}, "mixed:"},
		"two cases":                   {weekly{[]int{0}, 2, []int{0}, nil}, "waiting: There are too few"},
		"few cases and no history":    {weekly{nil, 8, []int{0, 0, 0, 0}, nil}, "waiting: There are too few"},
		"a holiday":                   {weekly{flat, 20, []int{0}, work(5)}, "waiting: Not measured"},
		"a source that stopped":       {weekly{flat, 20, []int{0}, func(_ *run.Metric, s *telemetry.Series) { s.Gap = "x" }}, "waiting: Not measured"},
		"should rise, and did":        {weekly{[]int{0, 0}, 0, []int{3, 3}, rises}, "win:"},
		"should rise, and did not":    {weekly{[]int{0, 0}, 0, []int{0}, rises}, "mixed:"},
		"should rise, and it dropped": {weekly{flat, 20, []int{4}, rises}, "loss:"},
		"gone before it was applied": {weekly{flat, 20, []int{8}, func(_ *run.Metric, s *telemetry.Series) {
			s.Eve = &telemetry.Spell{Window: s.Peak.Window, Cases: 8, Work: 100}
		}}, "mixed:"},
	} {
		if got := c.judge(); !strings.Contains(string(got.Result)+": "+got.Why, c.want) {
			t.Errorf("%s: got %s: %s, want %q", name, got.Result, got.Why, c.want)
		}
	}
}

func poisson(random *rand.Rand, mean float64) (n int) {
	for at := random.ExpFloat64(); at < mean; at += random.ExpFloat64() {
		n++
	}
	return n
}

// TestVerdictRates logs the table in docs/measured.md.
func TestVerdictRates(t *testing.T) {
	const draws = 4000
	random := rand.New(rand.NewPCG(1, 2))
	weeks := func(n int, mean float64) (counts []int) {
		for range n {
			counts = append(counts, poisson(random, mean))
		}
		return counts
	}
	for _, shape := range []struct {
		history int
		peak    float64
	}{{4, 20}, {4, 45}, {1, 20}, {0, 20}} {
		for _, review := range []int{1, 4} {
			share := func(mean float64, result run.Outcome) float64 {
				n := 0
				for range draws {
					if (weekly{weeks(shape.history, 20), poisson(random, shape.peak), weeks(review, mean), nil}).judge().Result == result {
						n++
					}
				}
				return 100 * float64(n) / draws
			}
			power, chance, blamed := share(10, run.Win), share(20, run.Win), share(20, run.Loss)
			t.Logf("%d weeks before, peak %v, %d after: halved wins %.0f%%, unchanged wins %.0f%% and loses %.0f%%", shape.history, shape.peak, review, power, chance, blamed)
			if power < 80 || chance > 20 || blamed > 7 {
				t.Error("that is out of bounds")
			}
		}
	}
}
