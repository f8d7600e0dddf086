package detect

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
)

const (
	bulkSize    = 25 // a commit with more files is about none of them
	minRise     = 2.0
	minSurprise = 3.0 // in standard deviations of a count
)

// hotSpots finds files and folders whose fixes rose sharply.
func hotSpots() Detector {
	return Detector{Kind: "hot-spot", MinCases: 5, Cost: costOfCommit / 2.0, Reads: Commits, Work: history.Commits, Cases: fixesByPlace, Find: findHotSpots, Off: needsBaseline}
}

// fixesByPlace files a fix under each file that it touches, and under its folder, whose name ends in a slash.
func fixesByPlace(h *history.History, w history.Window) (cases []Case) {
	for _, k := range h.Log.In(w) {
		if !k.Fix || k.Size > bulkSize {
			continue
		}
		touched := map[string]bool{}
		for _, file := range k.Files {
			if !h.Routine(file) {
				touched[file], touched[path.Dir(file)+"/"] = true, true
			}
		}
		delete(touched, "./")
		for _, place := range count.Keys(touched) {
			cases = append(cases, commitCase(place, k))
		}
	}
	return cases
}

func findHotSpots(s *Survey) (findings []Finding) {
	usual := s.baseline()
	if usual.commits < minBaseline {
		return nil
	}
	var rising []*trend
	worked := workedOnBefore(s)
	for name, cases := range s.Now {
		t := &trend{name: name, now: commitsOf(cases)}
		n, expected := float64(len(cases)), usual.expected(s.Earlier(name))
		if n >= minRise*expected && n-expected >= minSurprise*math.Sqrt(expected+1) && troubled(s, t, worked[name]) && !ridesAlong(s, t) {
			// The log-likelihood ratio of a Poisson count, which weighs both the size of a rise and its steepness.
			level := usual.level(s.Earlier(name)) + 0.5
			t.surprise = n*math.Log(n/level) - (n - level)
			rising = append(rising, t)
		}
	}
	// A file is more specific than its folder, so the folder stands only where none of its own files or folders does.
	rising = slices.DeleteFunc(slices.Clone(rising), func(folder *trend) bool {
		return strings.HasSuffix(folder.name, "/") && slices.ContainsFunc(rising, func(t *trend) bool {
			return t != folder && (path.Dir(t.name)+"/" == folder.name || path.Dir(path.Dir(t.name))+"/" == folder.name && strings.HasSuffix(t.name, "/"))
		})
	})
	for i, t := range distinct(rising) {
		findings = append(findings, describeHotSpot(s, t, i == 0))
	}
	return findings
}

// troubled reports whether enough of a place's fixes are different and more than cosmetic.
// A day's burst of fixes to code that is new is one piece of work being finished, not a hot spot.
func troubled(s *Survey, t *trend, established bool) bool {
	changes := map[string]bool{}
	for _, k := range t.now {
		if !k.Cosmetic() {
			changes[history.ChangeKey(k.Title())] = true
		}
	}
	return len(changes) >= s.Min && (established || count.Last(t.now).Time.Sub(t.now[0].Time) >= history.Day)
}

// ridesAlong reports whether a place is only touched by fixes that are about others, as a registry or a version stamp is.
func ridesAlong(s *Survey, t *trend) bool {
	about := 0
	for _, k := range t.now {
		if place := s.Place(k); place == "" || place == t.name || path.Dir(place)+"/" == t.name {
			about++
		}
	}
	return 5*about < 2*len(t.now)
}

// testEachFix ties a file to its own test, where it has one and most of its fixes left the tests alone.
func testEachFix(s *Survey, t *trend, tested int) []Cure {
	test := s.testOf(t.name)
	if test == "" || 2*tested >= len(t.now) || !showable(t.name) || !s.exists(t.name) {
		return nil
	}
	rule := fmt.Sprintf("A change to `%s` comes with a case in `%s` that fails without it.", t.name, test)
	return []Cure{{
		Name: "with-its-test", Action: AddRule, Title: fmt.Sprintf("A change to `%s` comes with a case in `%s`", path.Base(t.name), path.Base(test)), Text: rule, Keep: 0.5,
		Checks: []check.Check{{Kind: check.ChangeTogether, Paths: literals([]string{t.name}), With: literals([]string{test}), Rule: rule}},
		Weakness: Weakness{
			"faulty instrument", "Fixes are counted from commit subjects. New work on " + t.name + " raises that count too, and such a peak falls by itself.",
			fmt.Sprintf("Read the %d fixes and count those that repair an earlier one.", len(t.now)),
		},
	}}
}

// workedOnBefore is the files, and their folders, that any commit before the window touched.
func workedOnBefore(s *Survey) map[string]bool {
	worked := map[string]bool{}
	for _, k := range s.Log.All {
		for _, file := range k.Files {
			if k.Time.Before(s.Window.Since) && !worked[file] {
				worked[file], worked[path.Dir(file)+"/"] = true, true
			}
		}
	}
	return worked
}

func describeHotSpot(s *Survey, t *trend, steepest bool) Finding {
	f := s.finding(t.name, "fixes to "+t.name)
	f.Summary = fmt.Sprintf("%s had %s%s", t.name, count.Of(f.Count, "fix"), s.before(f.Earlier))
	if steepest {
		f.Summary += ", the steepest rise in the project"
	}
	f.Summary += "."
	// The narrowest and latest fixes say most about the place itself.
	telling := slices.DeleteFunc(slices.Clone(t.now), (*history.Commit).Cosmetic)
	slices.Reverse(telling)
	slices.SortStableFunc(telling, func(a, b *history.Commit) int { return max(a.Size, 2) - max(b.Size, 2) })
	f.Examples = subjectExamples(telling)
	f.Resolved = s.quietSince(f.Latest, "commit")
	wide, tested := 0, 0
	for _, k := range t.now {
		if k.Size > 5 {
			wide++
		}
		if len(s.FilesOf(k, history.Test, history.Snapshot)) > 0 {
			tested++
		}
	}
	f.Cures = testEachFix(s, t, tested)
	if 3*tested >= f.Count {
		f.Against = append(f.Against, Example{Ref: t.name, Text: fmt.Sprintf("%d of the %d fixes already changed a test", tested, f.Count)})
	}
	if 4*wide >= f.Count {
		f.Against = append(f.Against, Example{Ref: t.name, Text: fmt.Sprintf("%d of the %d fixes touched more than 5 files, so their cause may lie elsewhere", wide, f.Count)})
	}
	return f
}
