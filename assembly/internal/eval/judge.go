package eval

import (
	"context"
	"fmt"
	"strings"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/rehearsal"
	"dissonance/assembly/run"
)

// judgeTexts has a model of a third lineage compare the subject's words with each rival's, blind and in both orders.
func (b bench) judgeTexts(ctx context.Context, trial *run.Trial, shown []string, subject arm, rivals ...arm) error {
	if b.Judge == nil {
		trial.NotMeasured = append(trial.NotMeasured, "the blind judge, which needs a model of a third lineage")
		return nil
	}
	for _, rival := range rivals {
		judgement, err := b.judgePair(ctx, *b.Judge, shown, subject, rival)
		if err != nil {
			return err
		}
		if judgement.Items > 0 {
			trial.Judgements = append(trial.Judgements, judgement)
		} else {
			trial.NotMeasured = append(trial.NotMeasured, fmt.Sprintf("the judge's view of %s, since %s judged no item that was heard in full", rival.name, b.Judge.Model))
		}
	}
	return nil
}

// judgePair leaves out an item unless both orders were judged, so that a judge who favours one place comes to a half.
func (b bench) judgePair(ctx context.Context, judge protocol.Player, shown []string, subject, rival arm) (run.Judgement, error) {
	judgement := run.Judgement{Judge: judge.Model, Arm: subject.name, Against: rival.name}
	criteria := rehearsal.Criteria()
	wins := make([][]score, len(criteria))
	for i, work := range shown {
		ours, theirs := subject.marks[i], rival.marks[i]
		if ours.failed || theirs.failed {
			continue
		}
		var first, second []bool
		m, err := b.attempt(b.label(fmt.Sprintf("judging %s", rival.name), i), 0, func() (_ mark, err error) {
			if first, err = rehearsal.Prefer(ctx, b.Clerk, judge, work, ours.text, theirs.text); err == nil {
				second, err = rehearsal.Prefer(ctx, b.Clerk, judge, work, theirs.text, ours.text)
			}
			return mark{}, err
		})
		if err != nil {
			return judgement, err
		} else if m.failed {
			continue
		}
		judgement.Items++
		judgement.Words, judgement.WordsAgainst = judgement.Words+len(strings.Fields(ours.text)), judgement.WordsAgainst+len(strings.Fields(theirs.text))
		for c := range criteria {
			wins[c] = append(wins[c], score{when(true, first[c]).hits + when(true, !second[c]).hits, 2})
		}
	}
	for c, name := range criteria {
		judgement.Criteria = append(judgement.Criteria, run.Preference{Criterion: name, Preferred: rate(wins[c])})
	}
	return judgement, nil
}
