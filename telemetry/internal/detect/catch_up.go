package detect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"dissonance/telemetry/internal/check/tasks"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/project"
)

// failedChecks is the subject of the commits that mend what the project's checks would have shown. The others are filed under the role of their files.
const failedChecks = "checks"

// catchUps finds commits that only do what the commit before them should have: format, pass the checks, or refresh a file that follows the code.
func catchUps() Detector { return errands(catchUpKind, 3, costOfCommit, findCatchUps) }

func catchUp(h *history.History, k *history.Commit) (Case, bool) {
	if k.Kind != history.Committed {
		return Case{}, false
	}
	if cause := lateVersion(h, k); cause != nil {
		return repairCase(staleVersion, k, k.Title(), cause), true
	}
	if role, cause := leftStale(h, k); cause != nil {
		return repairCase(string(role), k, k.Title(), cause), true
	}
	if parts := partsThat(k, func(w history.Words) bool { return mends(w) != "" }); len(parts) > 1 {
		return repairCase(failedChecks, k, parts[0].Line, k), true
	}
	if purpose := mendedBy(h, k); purpose != "" {
		causes := repaired(h, k)
		if purpose == tasks.Tests {
			causes = brokeTests(h, k)
		}
		c := repairCase(failedChecks, k, k.Title(), causes...)
		if mends(k.Words) == "" { // only the diff shows it
			c.Context = map[tasks.Purpose]string{tasks.Format: "changes only formatting", tasks.Lint: "only silences a linter", tasks.Tests: "alters only tests"}[purpose]
		}
		return c, len(causes) > 0
	}
	return Case{}, false
}

// leftStale gives the change that a commit of nothing but lock, generated, translation, snapshot or status files catches up with.
func leftStale(h *history.History, k *history.Commit) (history.Role, *history.Commit) {
	byAuthor := func(roles ...history.Role) *history.Commit {
		return h.Log.Before(k, history.Day, func(other *history.Commit) bool {
			return other.Author == k.Author && len(h.FilesOf(other, roles...)) > 0
		})
	}
	if h.Only(k, history.Lock) && !k.Words.Says("upgrade") {
		_, manifest := lockedBy(k.Files[0])
		return history.Lock, h.Log.Before(k, history.Lately, func(other *history.Commit) bool {
			return !other.Shares(k.Files) && slices.ContainsFunc(other.Files, func(file string) bool { return path.Base(file) == manifest })
		})
	}
	for _, role := range []history.Role{history.Translation, history.Generated, history.Snapshot} {
		if h.Only(k, role) && !k.Words.Is("feat") && slices.ContainsFunc(k.Patch.Changes, func(c project.Change) bool { return !c.Created }) {
			return role, byAuthor(history.Source)
		}
	}
	if k.Words.Says("regenerated") && !k.Words.Says("upgrade", "tooling") && len(h.FilesOf(k, history.Source, history.Test)) <= 1 && !k.Words.Is("feat", "refactor") {
		return history.Generated, byAuthor(history.Source, history.Docs)
	}
	if h.Only(k, history.Status, history.Docs) && len(h.FilesOf(k, history.Status)) > 0 && reportsStatus(h, k) {
		return history.Status, byAuthor(history.Source, history.Test, history.CI, history.Manifest)
	}
	return "", nil
}

// reportsStatus reports whether a commit of documents is about its status files: they are half of it, or it only brings things up to date.
// A changelog that is written up for a release is not late.
func reportsStatus(h *history.History, k *history.Commit) bool {
	files := h.FilesOf(k, history.Status)
	around := h.Log.In(history.Window{Since: k.Time.Add(-history.Day), Until: k.Time.Add(history.Day)})
	if isChangelog(files[0]) && slices.ContainsFunc(around, func(other *history.Commit) bool { return released(other) != "" }) {
		return false
	}
	return 2*len(files) >= len(k.Files) || k.Words.Says("update")
}

func isChangelog(file string) bool { return history.Read(file).Says("changelog") }

// mends gives the check that a subject says was failing.
func mends(w history.Words) tasks.Purpose {
	if w.Is("feat", "docs", "ci") || w.Says("tooling") || w.Adds() && !w.Says("silencing") {
		return ""
	}
	for _, purpose := range []tasks.Purpose{tasks.Format, tasks.Types, tasks.Lint, tasks.Build} {
		if w.Says(string(purpose)) && (w.Fixes() || w.Says("appease") || w.Is("style") || len(strings.Fields(w.Gist)) < 4) {
			return purpose
		}
	}
	return ""
}

// mendedBy gives the check that a commit makes pass, by its subject or else by its diff.
func mendedBy(h *history.History, k *history.Commit) tasks.Purpose {
	if len(h.FilesOf(k, history.Source, history.Test)) == 0 || k.Size > bulkSize {
		return ""
	}
	switch purpose := mends(k.Words); {
	case purpose != "":
		return purpose
	case !k.Fix && !k.Words.Is("docs") && onlyLayout(k):
		return tasks.Format
	case onlySilences(k):
		return tasks.Lint
	case h.Only(k, history.Test, history.Snapshot) && mendsTests(k.Words) && mostlyAlters(k) && longerWait(h, k) == "":
		return tasks.Tests
	}
	return ""
}

func mendsTests(w history.Words) bool {
	return (w.Fixes() || w.Says("update")) && w.Says("testing") && !w.Adds() && !w.Says("flaky", "timing", "platform")
}

// brokeTests gives the change to the source that a mended test's author had just made.
func brokeTests(h *history.History, k *history.Commit) []*history.Commit {
	cause := h.Log.Before(k, history.Day/4, func(other *history.Commit) bool {
		return other.Author == k.Author && len(h.FilesOf(other, history.Source)) > 0
	})
	if cause == nil {
		return nil
	}
	return []*history.Commit{cause}
}

func linesOf(k *history.Commit) (plus, minus int) {
	for _, c := range k.Patch.Changes {
		plus, minus = plus+c.Plus, minus+c.Minus
	}
	return plus, minus
}

// mostlyAlters reports whether a commit changes a few lines that were there, rather than adding more.
func mostlyAlters(k *history.Commit) bool {
	const few = 100
	plus, minus := linesOf(k)
	return minus > 0 && plus <= min(few, 3*minus)
}

// onlyLayout reports whether a diff changes nothing but spaces, quotes and the punctuation that formatters move.
func onlyLayout(k *history.Commit) bool {
	bare := func(lines []string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) || strings.ContainsRune(`,;()'"`, r) {
				return -1
			}
			return r
		}, strings.Join(lines, ""))
	}
	return everyChange(k, func(c project.Change) bool { return bare(c.Added) == bare(c.Removed) })
}

// onlySilences reports whether each line that a diff adds tells a linter or a type checker to look away.
func onlySilences(k *history.Commit) bool {
	speaks := func(line string) bool { return !history.Read(line).Says("silencing") }
	return everyChange(k, func(c project.Change) bool { return c.Plus > 0 && !slices.ContainsFunc(c.Added, speaks) })
}

// everyChange reports whether a commit's whole diff is known, and each file's fits.
func everyChange(k *history.Commit, fits func(project.Change) bool) bool {
	return len(k.Patch.Changes) > 0 && !slices.ContainsFunc(k.Patch.Changes, func(c project.Change) bool {
		return c.Plus+c.Minus == 0 || len(c.Added) != c.Plus || len(c.Removed) != c.Minus || !fits(c)
	})
}

func findCatchUps(s *Survey) (findings []Finding) {
	for _, subject := range count.Keys(s.Now) {
		switch cases := s.Now[subject]; {
		case !s.noticeable(cases, 50):
		case subject == failedChecks:
			findings = append(findings, describeFailedChecks(s))
		case subject == staleVersion:
			findings = append(findings, describeVersions(s))
		case subject != string(history.Status):
			findings = append(findings, describeStale(s, history.Role(subject)))
		case s.noticeable(cases, 12) && len(cases) > s.Min+1: // a few such commits are ordinary
			findings = append(findings, describeStatus(s))
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return b.Count - a.Count })
	return findings
}

func describeFailedChecks(s *Survey) Finding {
	f := s.finding(failedChecks, "commits that only mend a failing check")
	mended := map[string]int{}
	for _, c := range f.Cases {
		mended[string(cmp.Or(mends(history.Read(c.Quote)), mendedBy(s.History, c.Commit)))]++
	}
	var parts []string
	var purposes []tasks.Purpose
	for _, purpose := range count.Commonest(mended, len(mended)) {
		parts = append(parts, fmt.Sprintf("%s in %d", purpose, mended[purpose]))
		if mended[purpose] > 1 || purpose != string(tasks.Tests) && purpose != string(tasks.Build) { // the slow ones are not worth it for one case
			purposes = append(purposes, tasks.Purpose(purpose))
		}
	}
	f.Summary = fmt.Sprintf("%s mended what a check would have shown before the commit%s: %s.", count.Of(f.Count, "commit"), s.before(f.Earlier), count.Series(parts))
	f.Question = "Does this commit fix formatting, lint, type errors, a broken build or failing tests?"
	f.Examples, f.Cures = commitExamples(f.Cases), checksFirst(s, purposes, kindsOfFile(s.History, commitsOf(f.Cases), history.Source, history.Test))
	return f
}

func describeStale(s *Survey, role history.Role) Finding {
	f := s.finding(string(role), "commits that only refresh "+string(role)+" files")
	files := refreshed(f.Cases)
	f.Summary = fmt.Sprintf("%s did nothing but refresh %s files that an earlier change had left stale%s.", count.Of(f.Count, "commit"), role, s.before(f.Earlier))
	f.Examples = commitExamples(f.Cases)
	files = s.existing(files)
	if len(files) > 0 {
		f.Cures = refreshFirst(s, role, files, f.Cases)
	}
	return f
}

// refreshed gives the files that the cases changed most, the commonest first.
func refreshed(cases []Case) []string {
	changed := map[string]int{}
	for _, c := range cases {
		for _, file := range c.Commit.Files {
			changed[file]++
		}
	}
	files := slices.DeleteFunc(count.Commonest(changed, 12), func(file string) bool { return !showable(file) })
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return 3*changed[file] < changed[files[0]] })
}

func describeStatus(s *Survey) Finding {
	f := s.finding(string(history.Status), "commits that only update status files")
	files := commonFiles(s.History, commitsOf(f.Cases), 3, history.Status)
	f.Summary = fmt.Sprintf("%d of %s only brought hand-kept status files up to date%s.", f.Count, count.Of(s.Total(s.Window, history.Commits), "commit"), s.before(f.Earlier))
	f.Examples, f.Cost = commitExamples(f.Cases), float64(f.Count)*costOfCommit/2
	files = s.existing(files)
	if len(files) > 0 {
		f.Cures = []Cure{statusWithTheWork(s, files, f.Cases)}
	}
	return f
}
