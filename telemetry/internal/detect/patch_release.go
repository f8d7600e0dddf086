package detect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

// patchReleases finds runs of releases, each of which only repairs the one before.
func patchReleases() Detector { return errands(patchReleaseKind, 3, costOfCommit, findPatchReleases) }

var version = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bv?(\d+\.\d+\.\d+(?:-?(?:alpha|beta|rc|pre|dev|next|a|b|\.beta|\.rc)\.?\d+)?)`)
})

// released gives the version that a commit releases. It is empty for any other commit.
func released(k *history.Commit) string {
	if k.Kind != history.Committed || strings.Count(k.Words.Gist, ".") < 2 || k.Words.Is("docs", "fix", "feat") {
		return ""
	}
	m := version().FindStringSubmatch(k.Words.Gist)
	if m == nil {
		return ""
	}
	bare, own := m[0] == k.Words.Gist, !k.Words.Says("dependency") && k.Words.Says("own-version")
	if bare || own && (k.Words.Says("release") || k.Words.Is("release")) {
		return m[1]
	}
	return ""
}

// patchRelease takes a release for a case if it came within a day of the last, with a few fixes between and nothing new.
func patchRelease(h *history.History, k *history.Commit) (Case, bool) {
	const few = 5
	if v := released(k); v == "" || strings.HasSuffix(v, ".0") {
		return Case{}, false
	}
	last := h.Log.Before(k, history.Day, func(other *history.Commit) bool { return released(other) != "" })
	if last == nil || released(last) == released(k) {
		return Case{}, false
	}
	between := shippedBy(h, last, k)
	mends := slices.ContainsFunc(between, func(other *history.Commit) bool { return other.Fix || other.Kind == history.Revert })
	adds := slices.ContainsFunc(between, func(other *history.Commit) bool { return other.Words.Adds() })
	return repairCase("", k, k.Title(), last), mends && !adds && len(between) <= few
}

func shippedBy(h *history.History, last, release *history.Commit) []*history.Commit {
	between := slices.Clone(h.Log.In(history.Window{Since: last.Time, Until: release.Time.Add(1)}))
	return slices.DeleteFunc(between, func(k *history.Commit) bool { return k.Kind == history.Merge || k == last || k == release })
}

func findPatchReleases(s *Survey) []Finding {
	if len(s.Now[""]) < s.Min {
		return nil
	}
	f := s.finding("", "releases that repair one of the day before")
	f.Summary = fmt.Sprintf("%s each came within a day of the last, with nothing but repairs%s.", count.Of(f.Count, "release"), s.before(f.Earlier))
	f.Examples = commitExamples(f.Cases)
	packaging := 0
	for _, c := range f.Cases {
		if slices.ContainsFunc(shippedBy(s.History, c.Repairs[0], c.Commit), func(k *history.Commit) bool { return k.Fix && k.Words.Says("packaging") }) {
			packaging++
		}
	}
	if command := s.toolFor("package"); command != "" && packaging > 1 {
		f.Cures = []Cure{{
			Name: "try-the-package", Action: AddRule, Title: "Build with `" + command + "` and try the result before each release", Keep: 0.5,
			Text: "Before you release, build the package with `" + command + "`, install the result in an empty folder, and run it there. Release only once that works.",
			Weakness: Weakness{
				"weak evidence", fmt.Sprintf("%d of the %d releases repaired how the project is packaged or installed. The rule would not stop any others.", packaging, f.Count),
				"Build the release before each of them in this way, and see whether its fault shows.",
			},
		}}
	}
	return []Finding{f}
}
