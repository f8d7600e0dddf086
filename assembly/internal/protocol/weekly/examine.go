package weekly

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"dissonance/assembly/internal/playbook"
	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/run"
	"dissonance/telemetry"
)

const (
	// MostCases bounds what the seat is asked about one package. It reads fewStops beside cases, and mostStops where there are none.
	MostCases, fewStops, mostStops = 16, 3, 10
	// longestExcerpt is the most characters of a case that the seat reads.
	longestExcerpt = 300
	// fewestDecoys is how many it takes to see whether the seat can tell them from cases, and leastSeparation how well it must.
	fewestDecoys    = 3
	leastSeparation = 0.7
)

// An excerpt is what the templates in examine.tmpl can name.
type excerpt struct{ Question, Excerpt string }

func (e excerpt) render(prompt string) (string, string, error) {
	e.Excerpt = telemetry.Excerpt(e.Excerpt, longestExcerpt)
	return prompts.Render("examiner", prompt, e)
}

// Believe asks a model whether one excerpt shows one thing, and returns its belief that it does, from 0 to 1.
func Believe(ctx context.Context, clerk *protocol.Clerk, player protocol.Player, key, about, question, quote string) (float64, error) {
	return believeOf(ctx, clerk, player, key, about, "case", excerpt{question, quote})
}

func believeOf(ctx context.Context, clerk *protocol.Clerk, seat protocol.Player, key, about, prompt string, e excerpt) (belief float64, err error) {
	q := protocol.YesNo{Key: key, Role: "seat", About: about}
	if q.System, q.Prompt, err = e.render(prompt); err != nil {
		return 0, err
	}
	return protocol.AskYesNo(ctx, clerk, seat, q)
}

// examine asks the seat about each of a package's cases alone, with decoys among them, and marks those that it doubts.
// The seat only doubts: a case is struck if its doubts are worth anything, which code tells from the decoys.
func (a *assembly) examine(ctx context.Context, seat protocol.Player, p *playbook.Proposal) error {
	p.Cases, p.Examinations = slices.Clone(p.Cases), nil
	exhibits := shownTo(seat, p.Exhibits)
	if len(exhibits) < len(p.Exhibits) {
		a.Note("The seat is off this machine, and was not shown what people typed. members.send_text allows that.")
	}
	for _, exhibit := range exhibits {
		cases := sample(a.Clerk, "cases/"+exhibit.Finding, excerptsOf(p.Cases, exhibit), MostCases/len(exhibits))
		if len(cases) == 0 { // a person has confirmed them all
			continue
		}
		beliefs, err := a.beliefsIn(ctx, seat, *p, exhibit, cases)
		if err != nil {
			return err
		}
		finding := judgeAnswers(beliefs[:len(cases)], beliefs[len(cases):], seat.AtChance)
		for i := range p.Cases {
			if c := &p.Cases[i]; c.Finding == exhibit.Finding && !c.Confirmed && slices.Contains(cases, c.Shown()) {
				belief := beliefs[slices.Index(cases, c.Shown())]
				c.Belief, c.Doubted = &belief, finding.strikes(belief)
			}
		}
		p.Examinations = append(p.Examinations, run.Examination{
			Finding: exhibit.Finding, Question: exhibit.Question, Decoys: beliefs[len(cases):], Void: finding.void,
		})
	}
	return nil
}

func shownTo(seat protocol.Player, exhibits []playbook.Exhibit) []playbook.Exhibit {
	return slices.DeleteFunc(slices.Clone(exhibits), func(x playbook.Exhibit) bool { return seat.Withheld && x.Private })
}

// excerptsOf gives the different excerpts among a finding's cases, less those that a person has confirmed.
func excerptsOf(cases []telemetry.Case, exhibit playbook.Exhibit) (excerpts []string) {
	for _, c := range cases {
		if c.Finding == exhibit.Finding && !c.Confirmed && !slices.Contains(excerpts, c.Shown()) {
			excerpts = append(excerpts, c.Shown())
		}
	}
	return excerpts
}

// sample gives all of a list, or as many as there is time for, in an order that follows the run's seed.
func sample[T any](clerk *protocol.Clerk, purpose string, list []T, most int) (some []T) {
	for _, i := range clerk.Shuffled(purpose, len(list))[:min(most, len(list))] {
		some = append(some, list[i])
	}
	return some
}

// beliefsIn returns the seat's belief in each case, and then in each decoy. It is asked in a shuffled order.
func (a *assembly) beliefsIn(ctx context.Context, seat protocol.Player, p playbook.Proposal, exhibit playbook.Exhibit, cases []string) ([]float64, error) {
	all := slices.Concat(cases, exhibit.Decoys)
	order, beliefs := a.Shuffled("decoys/"+exhibit.Finding, len(all)), make([]float64, len(all))
	_, err := protocol.Each(ctx, seat, len(all), func(ctx context.Context, n int) (_ struct{}, err error) {
		key := fmt.Sprintf("%s/%s/%d/case/%s/%s", StepDissent, seat.Model, p.Number, exhibit.Finding, telemetry.Digest(all[order[n]])[:8])
		about := fmt.Sprintf("excerpt %d of %d, package %d", n+1, len(all), p.Number)
		beliefs[order[n]], err = Believe(ctx, a.Clerk, seat, key, about, exhibit.Question, all[order[n]])
		return struct{}{}, err
	})
	return beliefs, err
}

// A judgement is what code makes of the seat's answers on one finding.
type judgement struct {
	// void says why they count for nothing, if they do.
	void string
	// decoy is the seat's median belief in the decoys.
	decoy float64
}

// strikes asks for more than a no: small models say that of half of the true cases, and still rank them above decoys.
func (j judgement) strikes(belief float64) bool {
	return j.void == "" && belief < 0.5 && belief <= j.decoy
}

// Strikes says which cases the seat's beliefs in them, and in the decoys beside them, would strike.
func Strikes(cases, decoys []float64) (struck []bool, counted bool) {
	j := judgeAnswers(cases, decoys, false)
	for _, belief := range cases {
		struck = append(struck, j.strikes(belief))
	}
	return struck, j.void == ""
}

func judgeAnswers(cases, decoys []float64, atChance bool) judgement {
	switch {
	case atChance:
		return judgement{void: "it failed its audition"}
	case len(decoys) < fewestDecoys:
		return judgement{void: "there were too few decoys to test it"}
	case Separation(cases, decoys) < leastSeparation:
		return judgement{void: "it could not tell them from decoys"}
	}
	sorted := slices.Sorted(slices.Values(decoys))
	return judgement{decoy: (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2}
}

// Separation is the chance that a true case is believed in more than a false one: the area under the curve. A coin has 0.5.
func Separation(right, wrong []float64) float64 {
	wins := 0
	for _, x := range right {
		for _, y := range wrong {
			wins += 1 + cmp.Compare(x, y)
		}
	}
	return float64(wins) / float64(2*max(1, len(right)*len(wrong)))
}

// A questionedStop is the stop that the seat would most readily have let through.
type questionedStop struct {
	telemetry.Stop
	belief float64
}

// searchStops has the seat look through the replay's stops. It is not told which of them trouble followed.
// Where code could not test its doubt of a stop, and it has read the cases, the stops would add nothing.
func (a *assembly) searchStops(ctx context.Context, seat protocol.Player, p playbook.Proposal) (best *questionedStop, err error) {
	if !p.Traceable() && len(p.Examinations) > 0 || p.Collapsed() {
		return nil, nil
	}
	most := mostStops
	if len(p.Examinations) > 0 {
		most = fewStops
	}
	stops := sample(a.Clerk, fmt.Sprint("stops/", p.Number), stopsShownTo(seat, p), most)
	beliefs, err := protocol.Each(ctx, seat, len(stops), func(ctx context.Context, i int) (float64, error) {
		key, about := fmt.Sprintf("%s/%s/%d/stop/%d", StepDissent, seat.Model, p.Number, i), fmt.Sprintf("stop %d of %d, package %d", i+1, len(stops), p.Number)
		return believeOf(ctx, a.Clerk, seat, key, about, "stop", excerpt{run.Spell(p.Checks), stopText(stops[i])})
	})
	if err != nil || len(stops) == 0 {
		return nil, err
	}
	i := slices.Index(beliefs, slices.Max(beliefs))
	return &questionedStop{stops[i], beliefs[i]}, nil
}

func stopsShownTo(seat protocol.Player, p playbook.Proposal) (stops []telemetry.Stop) {
	if p.Replay == nil {
		return nil
	}
	for _, stop := range p.Replay.Stopped {
		repeats := slices.ContainsFunc(stops, func(other telemetry.Stop) bool { return stopText(other) == stopText(stop) })
		if !repeats && (!seat.Withheld || stop.Conversation == "") {
			stops = append(stops, stop)
		}
	}
	return stops
}

func stopText(stop telemetry.Stop) string {
	return strings.TrimSuffix(telemetry.Excerpt(stop.Quote, longestExcerpt/2)+": "+stop.Why, ": ")
}
