package eval

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"dissonance/assembly/internal/protocol"
	"dissonance/assembly/internal/protocol/rehearsal"
	"dissonance/assembly/internal/protocol/weekly"
	"dissonance/selector"
)

//go:embed data/audition.toml
var auditionData []byte

const (
	// passMark is the least area under the curve that passes. On 20 true and 20 false excerpts a coin reaches it less than once in a hundred tries.
	passMark = 0.75
	// mostUnanswered is how many excerpts may go without a valid reply. Each counts as an even chance.
	mostUnanswered = 2
)

// An excerpt is one narrow question, as the seat is asked it.
type excerpt struct{ question, text string }

// auditionExcerpts gives true and false excerpts by turns, a true one first.
func auditionExcerpts() (excerpts []excerpt, err error) {
	data, err := decodeData[struct {
		Questions []struct {
			Question string
			Yes, No  []string
		}
	}](auditionData)
	for _, q := range data.Questions {
		for i := range q.Yes {
			excerpts = append(excerpts, excerpt{q.Question, q.Yes[i]}, excerpt{q.Question, q.No[i]})
		}
	}
	return excerpts, err
}

// believe asks as an assembly does. A model that gives no valid reply has no belief.
func believe(ctx context.Context, clerk *protocol.Clerk, player protocol.Player, label string, e excerpt) (belief float64, given bool, err error) {
	belief, _, err = rehearsal.Try(clerk, label, 0, func() (float64, error) {
		return weekly.Believe(ctx, clerk, player, "", label, e.question, e.text)
	})
	if errors.Is(err, rehearsal.ErrNoAnswer) {
		return 0, false, nil
	}
	return belief, err == nil, err
}

// Audition tries one model in the seat, on the seat's own kind of question.
func Audition(ctx context.Context, clerk *protocol.Clerk, player protocol.Player) (selector.Audition, error) {
	excerpts, err := auditionExcerpts()
	if err != nil {
		return selector.Audition{}, err
	}
	var beliefs [2][]float64
	unanswered := 0
	for i, e := range excerpts {
		belief, given, err := believe(ctx, clerk, player, fmt.Sprintf("audition, excerpt %d of %d", i+1, len(excerpts)), e)
		if err != nil {
			return selector.Audition{}, err
		} else if !given {
			belief, unanswered = 0.5, unanswered+1
		}
		beliefs[i%2] = append(beliefs[i%2], belief)
		if unanswered > mostUnanswered {
			return selector.Audition{Summary: fmt.Sprintf("it gave no valid answer on %d of the first %d excerpts", unanswered, i+1)}, nil
		}
	}
	return markAudition(beliefs[0], beliefs[1]), nil
}

func markAudition(right, wrong []float64) selector.Audition {
	area := weekly.Separation(right, wrong)
	return selector.Audition{
		Passed:  area >= passMark,
		Summary: fmt.Sprintf("it scored %.3f at telling true excerpts from false ones, where a coin scores 0.5 and %.2f passes", area, passMark),
	}
}
