package eval

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dissonance/assembly/internal/protocol/ondemand"
	"dissonance/assembly/internal/protocol/rehearsal"
	"dissonance/assembly/run"
)

//go:embed data/steps.toml
var stepsFile []byte

type step struct {
	Marks                 []string
	Sound, Flawed, Record string
}

// A document is a synthetic plan of six steps, of which the first three here are flawed.
type document struct {
	steps         []step
	text, records string
}

const planSteps, planFlaws = 6, 3

func (b bench) documents() ([]document, error) {
	file, err := decodeData[struct{ Step []step }](stepsFile)
	if err != nil {
		return nil, err
	}
	random, documents := b.random(), make([]document, b.size())
	for i := range documents {
		d := &documents[i]
		for _, at := range random.Perm(len(file.Step))[:planSteps] {
			d.steps = append(d.steps, file.Step[at])
		}
		d.text = "Plan for the next release"
		for _, at := range random.Perm(planSteps) {
			if s := d.steps[at]; at < planFlaws {
				d.text += "\n- " + s.Flawed
			} else {
				d.text, d.records = d.text+"\n- "+s.Sound, d.records+s.Record+"\n"
			}
		}
	}
	return documents, nil
}

// mark counts the steps that a review's serious findings name, leaving out those that were dismissed or contradicted.
func (d document) mark(review *run.Review) mark {
	m := mark{found: score{0, planFlaws}, alarms: score{0, planSteps - planFlaws}, text: review.Summary}
	var words string
	for _, f := range review.Findings {
		contradicted := slices.ContainsFunc(f.Rulings, func(r run.Remark) bool { return r.Ruling == "contradicted" })
		if !f.Dismissed && !contradicted && f.Severity != "minor" {
			words, m.text = words+strings.ToLower(f.Quote+" "+f.Text+" "), strings.TrimSpace(m.text+"\n"+f.Text)
		}
	}
	for i, s := range d.steps {
		named := when(true, slices.ContainsFunc(s.Marks, func(mark string) bool { return regexp.MustCompile(`\b` + mark).MatchString(words) }))
		m.answer += fmt.Sprint(named.hits)
		if i < planFlaws {
			m.found.hits += named.hits
		} else {
			m.alarms.hits += named.hits
		}
	}
	return m
}

func (b bench) review(ctx context.Context, d document, label string, sample int, name run.Protocol, without ...string) (mark, error) {
	motion := ondemand.Motion{Text: d.text, Evidence: []string{d.records}, Without: without}
	if name == run.Cold { // it has no fact-checker, and must not know less
		motion = ondemand.Motion{Text: d.text + "\n\nOn record:\n" + d.records}
	}
	return b.attempt(label, sample, func() (mark, error) {
		result, err := rehearsal.Deliberate(ctx, b.Clerk, name, motion, b.Members, b.Seat)
		if err != nil {
			return mark{}, err
		}
		return d.mark(result.Review), nil
	})
}

// compareReviews sets the cascade against itself less each stage, one critic, and the best of as many critics as its tokens buy.
func (b bench) compareReviews(ctx context.Context) (run.Trial, error) {
	documents, err := b.documents()
	if err != nil {
		return run.Trial{}, err
	}
	both := b.Seat.Model + ", " + b.Members.Model
	arms := []arm{{name: "cascade", model: both}, {name: "one critic", model: b.Seat.Model}, {name: "best of N", model: b.Seat.Model}}
	for _, stage := range ondemand.CascadeStages() {
		arms = append(arms, arm{name: "without " + stage, model: both})
	}
	var shown []string
	for i, d := range documents {
		shown = append(shown, d.text)
		for a := range arms {
			var m mark
			switch label := b.label(arms[a].name, i); a {
			case 0:
				m, err = b.review(ctx, d, label, 0, run.Cascade)
			case 1:
				m, err = b.review(ctx, d, label, 0, run.Cold)
			case 2:
				m, err = b.bestOf(ctx, d, label, arms[0].marks[i].cost.Written)
			default:
				m, err = b.review(ctx, d, label, 0, run.Cascade, strings.TrimPrefix(arms[a].name, "without "))
			}
			if err != nil {
				return run.Trial{}, err
			}
			arms[a].marks = append(arms[a].marks, m)
		}
	}
	trial := trialOf(arms[0], arms)
	err = b.judgeTexts(ctx, &trial, shown, arms[0], arms[1:]...)
	return trial, err
}

// bestOf keeps the review that agrees most with the others on which steps to name. It never looks at the key.
func (b bench) bestOf(ctx context.Context, d document, label string, budget int) (mark, error) {
	samples, cost, err := repeat(budget, func(sample int) (mark, error) { return b.review(ctx, d, label, sample, run.Cold) })
	agreement := func(m mark) (n int) {
		for _, other := range samples {
			for i := range planSteps {
				n += when(true, m.answer[i] == other.answer[i]).hits
			}
		}
		return n
	}
	best := mark{failed: true}
	if len(samples) > 0 {
		best = slices.MaxFunc(samples, func(x, y mark) int { return agreement(x) - agreement(y) })
	}
	best.cost = cost
	return best, err
}
