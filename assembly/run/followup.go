package run

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"dissonance/telemetry"
)

// NotProof goes with every measured outcome.
const NotProof = "This is before and after, not proof of cause."

// News is what happened lately to a project's earlier decisions, the settled ones first.
type News []Entry

// Lead is the part of the news that opens a report.
func (n News) Lead() News { return n[:min(len(n), 3)] }

// Measured reports whether any of the entries has a reading.
func (n News) Measured() bool {
	return slices.ContainsFunc(n, func(e Entry) bool { return e.Reading != nil })
}

// Report gives the lead in a few lines, or nothing if there is no news.
func (n News) Report() (d Document) {
	if len(n) == 0 {
		return nil
	}
	waiting := len(slices.DeleteFunc(slices.Clone(n), func(e Entry) bool { return e.Result != Waiting }))
	text := fmt.Sprintf("%d settled, %d waiting", len(n)-waiting, waiting)
	if len(n) > len(n.Lead()) {
		text += " (the ledger has them all)"
	}
	text += "."
	if n.Lead().Measured() {
		text += " " + NotProof
	}
	d.line("Earlier decisions", text)
	for _, e := range n.Lead() {
		d.add(Item, e.Result.Tone(), strings.ToUpper(string(e.Result)), strings.TrimSuffix(e.Title, ".")+". "+e.Why)
		if e.Reading != nil {
			d.add(Item, Quietly, e.Reading.Sparkline(), e.Figures())
		}
		if e.Adherence != nil {
			d.add(Item, Quietly, "", e.Kept())
		}
	}
	return d
}

// Tone is the colour of an outcome.
func (o Outcome) Tone() Tone { return map[Outcome]Tone{Win: Good, Mixed: Caution, Loss: Bad}[o] }

// Figures words the reading, or is empty where there is none.
func (e Entry) Figures() string {
	r := e.Reading
	if r == nil {
		return ""
	}
	text := fmt.Sprintf("%s at the peak, %s after (target %d", tenths(r.Peak), tenths(r.After), e.Metric.Target)
	if r.Before != nil {
		text = tenths(*r.Before) + " before, " + text
	}
	if r.Untreated != nil {
		text += fmt.Sprintf("; %s if it had gone as %s did", tenths(*r.Untreated), count(r.Series.Peers.Signals, "untreated signal"))
	}
	name := e.Metric.Name
	if e.Metric.Kind == telemetry.SingleLineage {
		name = strings.Replace(name, "events", "reviews", 1)
	}
	return fmt.Sprintf("%s, %s: %s).", name, e.Metric.per(), text)
}

// Kept words the adherence, or is empty where there is none.
func (e Entry) Kept() string {
	if e.Adherence == nil {
		return ""
	}
	words := func(s telemetry.Share) string {
		if s.Occasions == 0 {
			return "had no occasion"
		}
		return fmt.Sprintf("was broken on %d of %s (%.0f%%)", s.Broken, count(s.Occasions, "occasion"), 100*s.Rate())
	}
	return fmt.Sprintf("Before, the rule %s. After, it %s.", words(e.Adherence.Before), words(e.Adherence.After))
}

func tenths(rate float64) string { return strconv.FormatFloat(math.Round(rate*10)/10, 'f', -1, 64) }

// Rate is a spell's cases per window.
func (r Reading) Rate(s telemetry.Spell) float64 {
	length := func(w telemetry.Window) time.Duration { return w.Until.Sub(w.Since) }
	return float64(s.Cases) * float64(length(r.Series.Peak.Window)) / float64(length(s.Window))
}

// spells are those before the change and those after it, in order of time.
func (r Reading) spells() (before, after []telemetry.Spell) {
	before = append(slices.Clone(r.Series.Before), r.Series.Peak)
	if r.Series.Eve != nil {
		before = append(before, *r.Series.Eve)
	}
	return before, r.Series.After
}

// Top is the highest rate of any spell, and at least 1.
func (r Reading) Top() float64 {
	top := 1.0
	for _, s := range slices.Concat(r.spells()) {
		top = max(top, r.Rate(s))
	}
	return top
}

// Sparkline draws a column for each spell, with a bar where the change went in.
func (r Reading) Sparkline() string {
	heights, top := []rune("·▁▂▃▄▅▆▇█"), r.Top()
	draw := func(spells []telemetry.Spell) (line string) {
		for _, s := range spells {
			line += string(heights[int(math.Ceil(r.Rate(s)/top*8))])
		}
		return line
	}
	before, after := r.spells()
	return draw(before) + "│" + draw(after)
}

// Tone is the colour of the criterion's status.
func (s KillStatus) Tone() Tone { return map[KillStatus]Tone{KillMet: Good, KillMissed: Bad}[s] }

// String gives the criterion and how far the seat has come.
func (k KillCriterion) String() string {
	change := "a vote"
	if k.Amendments {
		change = "a vote or a text"
	}
	text := fmt.Sprintf("The seat must change %s, with your endorsement, in %d of the first %s with a control vote. So far: %d of %d.",
		change, k.Needed, count(k.Within, "run"), k.Endorsed, k.Runs)
	if k.Status == KillMissed {
		text += " It has not earned its time: try another model in it, or do without."
	}
	return text
}

// Results lists how the ratified packages turned out: "2 win, 1 waiting".
func (i Influence) Results() string {
	var parts []string
	for at, n := range []int{i.Wins, i.Mixed, i.Losses, i.Waiting} {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, []Outcome{Win, Mixed, Loss, Waiting}[at]))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}
