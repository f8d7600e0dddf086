package detect

import (
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/project"
)

// staleVersion is the subject of the commits that copy the project's version into a file that its release left out.
const staleVersion = "version"

// lateVersion gives the commit that had set, in other files, the version that k only copies.
func lateVersion(h *history.History, k *history.Commit) *history.Commit {
	const small = 6
	if k.Size > small || !k.Words.Says("own-version") || k.Words.Says("dependency") {
		return nil
	}
	set := versionSet(k)
	if set == "" || !everyChange(k, func(c project.Change) bool { return c.Plus <= small && sets(c, set) }) {
		return nil
	}
	return h.Log.Before(k, history.Lately, func(other *history.Commit) bool {
		return !other.Shares(k.Files) && slices.ContainsFunc(other.Patch.Changes, func(c project.Change) bool { return h.Role(c.Path) == history.Manifest && sets(c, set) })
	})
}

// versionSet is the first version in a commit's first lines.
func versionSet(k *history.Commit) string {
	for _, c := range count.First(k.Patch.Changes, 1) {
		return strings.TrimPrefix(version().FindString(strings.Join(count.First(c.Added, 3), "\n")), "v")
	}
	return ""
}

func sets(c project.Change, version string) bool {
	return !c.Created && slices.ContainsFunc(c.Added, func(line string) bool { return strings.Contains(line, version) })
}

func describeVersions(s *Survey) Finding {
	f := s.finding(staleVersion, "commits that only copy the version")
	f.Summary = fmt.Sprintf("%s only copied the version into files that its release had left out%s.", count.Of(f.Count, "commit"), s.before(f.Earlier))
	f.Examples = commitExamples(f.Cases)
	holders := map[string]int{}
	for _, c := range f.Cases {
		for _, change := range slices.Concat(c.Commit.Patch.Changes, c.Repairs[0].Patch.Changes) {
			if sets(change, versionSet(c.Commit)) && s.Role(change.Path) != history.Status && showable(change.Path) && s.exists(change.Path) {
				holders[change.Path]++
			}
		}
	}
	if files := count.Commonest(holders, 6); len(files) > 1 {
		f.Cures = []Cure{{
			Name: "one-version", Action: AddRule, Title: "Change the version in " + spans(files[:2], "and") + " in one commit", Keep: 0.25,
			Text:     fmt.Sprintf("The version is written in %s. Change all of them in the one commit, and before you tag it, search for the old one with `git grep -n -F`.", spans(files, "and")),
			Weakness: Weakness{"symptom not cause", "The version is still kept by hand in several files.", "See whether the others could be written from " + spans(files[:1], "") + " by a script."},
		}}
	}
	return f
}
