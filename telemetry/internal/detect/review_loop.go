package detect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

// sitting is how soon after an answer to a review another pass by its author still belongs to that review.
const sitting = 3 * time.Hour

// reviewLoops finds work that went through round after round of review. Most rounds are the fair price of a review, so each costs little.
func reviewLoops() Detector { return errands(reviewLoopKind, 5, costOfCommit/4.0, findReviewLoops) }

func answersReview(w history.Words) bool {
	return !w.Adds() && (w.Is("review") || w.Says("review") || w.Says("answer") && w.Says("remarks"))
}

// reviewRound takes a commit for a case if its message says that it answers a review, if it squashes several that do, or if it goes on from one.
func reviewRound(h *history.History, k *history.Commit) (Case, bool) {
	if k.Kind != history.Committed {
		return Case{}, false
	}
	if quote := reviewNamed(k); quote != "" {
		return repairCase("", k, quote, repaired(h, k)...), true
	}
	if k.Words.Adds() || history.WithoutPulls(k.Title()) != k.Title() {
		return Case{}, false
	}
	last := h.Log.Before(k, sitting, func(other *history.Commit) bool {
		return other.Author == k.Author && other.Time.Before(k.Time) && continues(h, k, other) && errandOf(h, other).kind == reviewLoopKind && reviewNamed(other) != ""
	})
	c := repairCase("", k, k.Title(), repaired(h, k)...)
	c.Context = "soon after an answer to a review, in the same files"
	return c, last != nil
}

// continues reports whether a commit polishes the files of another, or within the hour mends them again.
func continues(h *history.History, k, other *history.Commit) bool {
	mends := k.Time.Sub(other.Time) < time.Hour && !k.Words.Is("refactor", "chore", "docs", "test")
	return (mends || k.Words.Says("polish")) && other.Shares(h.FilesOf(k, history.Source))
}

// reviewNamed gives the line of a commit's message that says that it answers a review.
func reviewNamed(k *history.Commit) string {
	const rounds, opening = 3, 3
	if answersReview(k.Words) {
		return k.Title()
	}
	if parts := partsThat(k, answersReview); len(parts) >= rounds {
		return parts[0].Line
	}
	if k.Words.Adds() || released(k) != "" || history.WithoutPulls(k.Title()) != k.Title() { // a pull request's description may speak of its review, and be no answer to one
		return ""
	}
	for _, line := range count.First(strings.SplitN(k.Patch.Body, "\n", opening+1), opening) {
		if history.Read(line).Says("review") {
			return line
		}
	}
	return ""
}

func findReviewLoops(s *Survey) []Finding {
	cases := s.Now[""]
	named := slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return reviewNamed(c.Commit) == "" })
	if !s.noticeable(cases, 12) || len(named) < s.Min-1 {
		return nil
	}
	f := s.finding("", "commits that answer a review")
	f.Summary = fmt.Sprintf("%d of %s answered a review, or went on from such an answer%s.", f.Count, count.Of(s.Total(s.Window, history.Commits), "commit"), s.before(f.Earlier))
	f.Question = "Does this commit answer a code review, or follow up on such an answer?"
	f.Examples, f.Cures = commitExamples(named), reviewItFirst(s, cases)
	return []Finding{f}
}

// reviewItFirst lists what the reviews asked for again and again. It has nothing to say if the answers do not tell.
func reviewItFirst(s *Survey, cases []Case) []Cure {
	const prefix = "ask:"
	asks, asked := history.Cues(prefix), map[string]int{}
	for _, c := range cases {
		words := history.Read(answerOf(c.Commit))
		for _, ask := range asks {
			if words.Says(ask) {
				asked[strings.TrimPrefix(ask, prefix)]++
			}
		}
	}
	often := slices.DeleteFunc(count.Commonest(asked, 4), func(ask string) bool { return asked[ask] < max(3, len(cases)/8) })
	if len(often) == 0 {
		return nil
	}
	rule := "Before you ask for a review, read your whole diff for what reviews here keep finding: " + strings.Join(often, "; ") + "."
	if files := s.existing(commonFiles(s.History, commitsOf(cases), 3, history.Source)); len(files) > 0 {
		rule += " Look hardest at " + spans(files, "and") + "."
	}
	rule += " When a review finds one, mend every case of its kind on the branch, and answer the whole review in one commit."
	return []Cure{{
		Name: "review-first", Action: AddRule, Title: "Look for " + often[0] + " before asking for a review", Text: rule, Keep: 0.5,
		Weakness: Weakness{
			"faulty instrument", "Answers that are folded into one commit are counted once, so the figure can fall while reviews find as much as before.",
			fmt.Sprintf("Count the comments on the next pull requests about %s. %s dealt with that.", often[0], count.Of(asked[often[0]], "commit")),
		},
	}}
}

// answerOf is what a commit's message says of its answers to reviews: all of it, or in a squashed commit the parts that are answers.
func answerOf(k *history.Commit) string {
	if len(k.Parts()) == 0 {
		return k.Title() + "\n" + k.Patch.Body
	}
	parts := strings.Split(k.Patch.Body, "\n* ")
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool {
		subject, _, _ := strings.Cut(part, "\n")
		return !answersReview(history.Read(subject))
	}), "\n")
}
