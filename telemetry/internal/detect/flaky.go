package detect

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/layout"
	"dissonance/telemetry/internal/project"
	"dissonance/telemetry/internal/table"
)

// flakyTests finds tests that fail by chance, and are patched one by one.
func flakyTests() Detector { return errands(flakyKind, 3, 2*costOfCommit, findFlakyTests) }

func flakyPatch(h *history.History, k *history.Commit) (Case, bool) {
	if len(h.FilesOf(k, history.Test)) == 0 || k.Kind != history.Committed || k.Words.Is("feat") {
		return Case{}, false
	}
	onlyTests := len(h.FilesOf(k, history.Source)) == 0
	switch {
	case k.Words.Says("flaky"), k.Words.Says("timing") && !k.Words.Adds() && aboutTests(h, k):
		return commitCase("", k), true
	case onlyTests && k.Size <= 3 && !k.Words.Adds() && mostlyAlters(k):
		c := repairCase("", k, longerWait(h, k))
		c.Context = "changes how long a test waits"
		return c, c.Quote != ""
	}
	if parts := partsThat(k, func(w history.Words) bool { return w.Says("flaky") }); len(parts) > 0 {
		return repairCase("", k, parts[0].Line), true
	}
	return Case{}, false
}

// aboutTests reports whether a commit alters nothing but tests, or is a fix that says that it is about them.
func aboutTests(h *history.History, k *history.Commit) bool {
	return k.Size <= bulkSize && (len(h.FilesOf(k, history.Source)) == 0 && mostlyAlters(k) || (k.Fix || k.Words.Is("test")) && k.Words.Says("testing"))
}

// longerWait gives a line of a test in which a commit only changed the length of a sleep or a timeout.
func longerWait(h *history.History, k *history.Commit) string {
	bare := func(line string) string {
		return strings.Map(func(r rune) rune {
			if strings.ContainsRune("0123456789._ \t", r) {
				return -1
			}
			return r
		}, line)
	}
	for _, c := range testChanges(h, k) {
		for _, line := range c.Added {
			lower := strings.ToLower(line)
			if (strings.Contains(lower, "sleep") || strings.Contains(lower, "timeout")) &&
				slices.ContainsFunc(c.Removed, func(old string) bool {
					return bare(old) == bare(line) && strings.TrimSpace(old) != strings.TrimSpace(line)
				}) {
				return line
			}
		}
	}
	return ""
}

func testChanges(h *history.History, k *history.Commit) []project.Change {
	return slices.DeleteFunc(slices.Clone(k.Patch.Changes), func(c project.Change) bool { return h.Role(c.Path) != history.Test })
}

func findFlakyTests(s *Survey) []Finding {
	if !s.noticeable(s.Now[""], 100) {
		return nil
	}
	f := s.finding("", "commits that patch a flaky test")
	f.Summary = fmt.Sprintf("%s patched tests that fail by chance or depend on timing%s.", count.Of(f.Count, "commit"), s.before(f.Earlier))
	f.Question = "Does this commit try to mend a flaky or timing-dependent test?"
	f.Examples, f.Cures = commitExamples(f.Cases), noNewPauses(s, commitsOf(f.Cases))
	return []Finding{f}
}

//go:embed data/pauses.tsv
var pausesTable string

// A pause is one language's way to wait for a fixed time.
type pause struct {
	endings    []string
	name, text string
	pattern    *regexp.Regexp
}

var pauses = sync.OnceValue(func() (all []pause) {
	for _, row := range table.Rows(pausesTable) {
		all = append(all, pause{strings.Fields(row[0]), row[1], row[2], regexp.MustCompile(row[3])})
	}
	return all
})

func (p pause) in(c project.Change) bool {
	fits := func(line string) bool { return strings.Contains(line, p.text) && p.pattern.MatchString(line) }
	return slices.Contains(p.endings, strings.TrimPrefix(path.Ext(c.Path), ".")) && (slices.ContainsFunc(c.Added, fits) || slices.ContainsFunc(c.Removed, fits))
}

// noNewPauses forbids the way of pausing that was lately most often written in the tests that were patched. It has nothing to say if none was.
func noNewPauses(s *Survey, patches []*history.Commit) []Cure {
	var worst pause
	var files []string
	changes := changesTo(s, commonFiles(s.History, patches, bulkSize, history.Test))
	for _, p := range pauses() {
		var with []string
		for _, c := range changes {
			if p.in(c) {
				with = append(with, c.Path)
			}
		}
		if len(with) > len(files) {
			worst, files = p, with
		}
	}
	if len(files) == 0 {
		return nil
	}
	var globs []string
	for _, file := range files {
		globs = append(globs, cmp.Or(layout.TestGlob(file), check.Literal(file)))
	}
	globs = slices.Compact(slices.Sorted(slices.Values(globs)))
	instead, poll := "poll for the condition itself, with a deadline", ownPoll(s, path.Ext(files[0]))
	if poll != "" {
		instead = "wait for the condition itself, with `" + poll + "` as other tests here do"
	}
	rule := fmt.Sprintf("In %s, do not wait with `%s`, and do not cure a flaky test with a longer pause or timeout: %s. A pause that must stay, as in a polling loop, says \"on purpose\" in a comment on its line.",
		spans(globs, "and"), worst.name, instead)
	return []Cure{{
		Name: "no-pauses", Action: AddRule, Title: "No new `" + worst.name + "` in tests: wait for the condition", Text: rule, Keep: 0.5,
		Checks: []check.Check{{Kind: check.NeverWrite, Paths: globs, Pattern: worst.pattern.String(), Unless: `(?i)on purpose`, Instead: poll, Rule: rule}},
		Weakness: Weakness{
			"side effect", "A test of a timeout, and the pause inside a polling loop, must really wait, and the check stops those too.",
			"Read the replay's stops, and count those that could have waited for a condition.",
		},
	}}
}

// changesTo gives the changes to some files in the window and those before it.
func changesTo(s *Survey, files []string) (changes []project.Change) {
	for _, k := range s.lately() {
		for _, c := range k.Patch.Changes {
			if slices.Contains(files, c.Path) {
				changes = append(changes, c)
			}
		}
	}
	return changes
}

var pollCall = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b((?:(?:require|assert|vi)\.)?(?:[Ee]ventually|[Ww]ait_?[Ff]or\w*|[Ww]ait_?[Uu]ntil\w*|[Pp]oll_?[Uu]ntil\w*|assert_eventually)|expect\.poll)\(`)
})

// ownPoll is the call with which the project's tests most often wait for a condition, in two files at least.
func ownPoll(s *Survey, ending string) string {
	files := map[string]int{}
	seen := map[[2]string]bool{}
	for _, k := range s.lately() {
		for _, c := range k.Patch.Changes {
			if path.Ext(c.Path) != ending || s.Role(c.Path) != history.Test {
				continue
			}
			for _, line := range c.Added {
				if !strings.Contains(line, "ait") && !strings.Contains(line, "ventually") && !strings.Contains(line, "oll") {
					continue
				}
				if m := pollCall().FindStringSubmatch(line); m != nil && !strings.Contains(strings.ToLower(m[1]), "timeout") && !strings.Contains(line, "asyncio."+m[1]) && !seen[[2]string{m[1], c.Path}] {
					seen[[2]string{m[1], c.Path}] = true
					files[m[1]]++
				}
			}
		}
	}
	if most := count.Commonest(files, 1); len(most) == 1 && files[most[0]] > 1 {
		return most[0]
	}
	return ""
}
