package detect

import (
	"slices"
	"strings"

	"dissonance/telemetry/internal/history"
)

// An errand is a commit that only follows up other work. Each commit is one errand at most, so no two kinds of finding count it.
type errand struct {
	kind string
	Case
}

// The kinds of finding whose cases are errands.
const (
	patchReleaseKind = "patch-releases"
	catchUpKind      = "catch-up"
	flakyKind        = "flaky-test"
	ciChainKind      = "ci-chain"
	reviewLoopKind   = "review-loop"
)

// errandOf gives no kind for ordinary work, and for all that bots do.
func errandOf(h *history.History, k *history.Commit) errand {
	known := history.Once(h, func() map[*history.Commit]errand { return map[*history.Commit]errand{} })
	found, ok := known[k]
	if !ok && k.Kind != history.Merge && !k.ByBot() {
		known[k] = errand{} // commits of one instant may ask about each other
		found = readErrand(h, k)
		known[k] = found
	}
	return found
}

func readErrand(h *history.History, k *history.Commit) errand {
	for _, reader := range []struct {
		kind string
		read func(*history.History, *history.Commit) (Case, bool)
	}{{catchUpKind, catchUp}, {patchReleaseKind, patchRelease}, {flakyKind, flakyPatch}, {ciChainKind, ciPush}, {reviewLoopKind, reviewRound}} {
		if c, ok := reader.read(h, k); ok {
			return errand{reader.kind, c}
		}
	}
	return errand{}
}

// errands makes a detector of one kind of errand.
func errands(kind string, minCases int, cost float64, find func(*Survey) []Finding) Detector {
	cases := func(h *history.History, w history.Window) (cases []Case) {
		for _, k := range h.Log.In(w) {
			if e := errandOf(h, k); e.kind == kind {
				cases = append(cases, e.Case)
			}
		}
		return cases
	}
	return Detector{Kind: kind, MinCases: minCases, Cost: cost, Reads: Commits | Patches, Work: history.Commits, Cases: cases, Find: find, Off: needsFiles}
}

// repairs reports whether a commit is an ordinary fix of behaviour, whether or not it calls itself one.
func repairs(h *history.History, k *history.Commit) bool {
	says := k.Fix || k.Words.Says("repair") && !k.Words.Is("docs", "test", "refactor", "chore", "ci", "build", "perf")
	return says && k.Kind == history.Committed && k.Size <= bulkSize && !k.ByBot() && !k.Cosmetic() && errandOf(h, k).kind == ""
}

// repaired gives the commits whose lines a commit rewrote, or else the last that changed one of its files.
func repaired(h *history.History, k *history.Commit) (commits []*history.Commit) {
	for _, r := range h.Rewrites(k) {
		if !slices.Contains(commits, r.Of) {
			commits = append(commits, r.Of)
		}
	}
	if len(commits) > 0 {
		return commits
	}
	files := h.FilesOf(k, history.Source, history.Test)
	if last := h.Log.Before(k, history.Lately, func(other *history.Commit) bool { return other.Shares(files) }); last != nil {
		return []*history.Commit{last}
	}
	return nil
}

// repairCase is the case of a commit that mends others, quoting a line of its message or its diff.
func repairCase(subject string, k *history.Commit, quote string, repairs ...*history.Commit) Case {
	c := commitCase(subject, k)
	c.Quote, c.Repairs = strings.TrimSpace(quote), repairs
	return c
}

// partsThat gives those of the commits squashed into k that fit. The first is the work itself.
func partsThat(k *history.Commit, fit func(history.Words) bool) []history.Words {
	parts := k.Parts()
	return slices.DeleteFunc(parts[min(1, len(parts)):], func(w history.Words) bool { return !fit(w) })
}

// noticeable reports whether cases are enough for a finding, and, unless settings gave the minimum, more than a busy team has by chance.
func (s *Survey) noticeable(cases []Case, oneIn int) bool {
	return len(cases) >= s.Min && (s.Tuned || oneIn*len(cases) >= s.Total(s.Window, history.Commits))
}

// commitExamples quotes the first cases whose quotations differ.
func commitExamples(cases []Case) (examples []Example) {
	seen := map[string]bool{}
	for _, c := range cases {
		if key := history.ChangeKey(c.Quote); !seen[key] && len(examples) < maxExamples {
			seen[key] = true
			examples = append(examples, c.example(c.Quote))
		}
	}
	return examples
}
