package detect

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"dissonance/telemetry/internal/check/shell"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

// reworks finds lines that were written, and then rewritten again and again within days.
func reworks() Detector {
	return Detector{Kind: "rework", MinCases: 3, Cost: costOfCommit, Reads: Commits | Patches, Work: history.Commits, Cases: rewritesByFile, Find: findRework, Off: needsDiffs}
}

// rewritesByFile files a small commit under each source file in which it is mostly undoing recent lines, whatever its subject says.
func rewritesByFile(h *history.History, w history.Window) (cases []Case) {
	const small = 10
	for _, k := range h.Log.In(w) {
		if k.Size > small || k.ByBot() || released(k) != "" || errandOf(h, k).kind != "" {
			continue
		}
		for _, change := range k.Patch.Changes {
			var undone []*history.Commit
			lines := 0
			for _, r := range h.Rewrites(k) {
				if r.Path == change.Path && history.ChangeKey(r.Of.Title()) != history.ChangeKey(k.Title()) {
					undone, lines = append(undone, r.Of), lines+len(r.Lines)
				}
			}
			// One line that every change moves on, such as a version, is no rework.
			if (lines > 1 || lines == 1 && h.Place(k) == change.Path) && 4*lines >= change.Minus && !change.Deleted && h.Role(change.Path) == history.Source {
				cases = append(cases, repairCase(change.Path, k, k.Title(), undone...))
			}
		}
	}
	return cases
}

func findRework(s *Survey) (findings []Finding) {
	var files []*trend
	for file, cases := range s.Now {
		if len(cases) < s.Min || len(cases) <= s.Earlier(file) { // a file that is always being rewritten is still being built
			continue
		}
		t := &trend{name: file, now: commitsOf(cases)}
		again, mends := 0, 0
		for _, c := range cases {
			if slices.ContainsFunc(c.Repairs, func(k *history.Commit) bool { return slices.Contains(t.now, k) }) {
				again++
			}
			if repairs(s.History, c.Commit) || c.Commit.Kind == history.Revert {
				mends++
			}
		}
		// Work that is being built up is rewritten too, but not by repairs, and not over one thing.
		if changesAmong(t.now) >= s.Min && again >= s.Min-1 && mends >= s.Min-1 && 2*mends >= len(cases) && slices.ContainsFunc(reworkTheme(t), t.saysMore) {
			t.surprise = float64(again + mends)
			files = append(files, t)
		}
	}
	told := map[string]bool{}
	for _, t := range count.First(distinct(files), maxPerKind) {
		f, theme := s.finding(t.name, "commits that rewrite recent lines of "+t.name), strings.Join(reworkTheme(t), " ")
		if told[theme] {
			continue
		}
		told[theme] = true
		f.Summary = fmt.Sprintf("%s in %s rewrote lines of %s that were days old at most, over %q%s.",
			count.Of(f.Count, "commit"), count.Span(count.Last(t.now).Time.Sub(t.now[0].Time)), t.name, theme, s.before(f.Earlier))
		f.Question = fmt.Sprintf("Does this commit change or fix something that has to do with %q?", theme)
		f.Examples, f.Cures = subjectExamples(t.now), settleIt(s, t, theme)
		findings = append(findings, f)
	}
	return findings
}

// reworkTheme is the words that half of the commits share. One word in two subjects is chance.
func reworkTheme(t *trend) []string {
	half := (len(t.now) + 1) / 2
	if words := themeOf(t.now, max(2, half)); len(words) > 1 {
		return words
	}
	return themeOf(t.now, max(3, half))
}

// saysMore reports whether a word tells more than the path that the trend is named after.
func (t *trend) saysMore(word string) bool {
	return !strings.Contains(strings.ToLower(t.name), stemOf(strings.ToLower(word)))
}

// settleIt sends whoever next changes the lines to the earlier tries, and to the test that should hold what each of those was for.
func settleIt(s *Survey, t *trend, theme string) []Cure {
	const shown = 6
	words := []string{"git", "show"}
	for _, k := range t.now[max(0, len(t.now)-shown):] {
		words = append(words, k.Label())
	}
	tries, whole := shell.Join(append(words, "--", t.name)...)
	if !whole || !showable(t.name) || !s.exists(t.name) {
		return nil
	}
	what, then := fmt.Sprintf("%q", theme), "Commit only once you have seen there that every case they dealt with still works."
	if names := sharedNames(s, t.now, reworkTheme(t)); len(names) > 0 {
		what += " (" + spans(names, "and") + ")"
	}
	if test := s.testOf(t.name); test != "" {
		then = "Every case that they dealt with gets a test in `" + test + "` first."
	}
	return []Cure{{
		Name: "settle-it", Action: AddRule, Title: fmt.Sprintf("Settle %q in `%s` before changing it again", theme, path.Base(t.name)), Keep: 0.25,
		Text: fmt.Sprintf("The code for %s in `%s` was rewritten %d times within days. Before you change it again, read those tries with `%s`, and reproduce the fault in the running program. %s",
			what, t.name, len(t.now), tries, then),
		Weakness: Weakness{
			"faulty instrument", "The last of these commits may have settled it. The count then falls by itself, and the rule stays behind.",
			"See whether `" + t.name + "` has been changed since, and whether the fault is still there.",
		},
	}}
}
