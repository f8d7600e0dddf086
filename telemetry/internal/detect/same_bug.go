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

// sameBugs finds one fault that was fixed in one place after another.
func sameBugs() Detector {
	return Detector{Kind: "same-bug", MinCases: 3, Cost: 1.5 * costOfCommit, Reads: Commits | Patches, Work: history.Commits, Cases: fixesByTheme, Find: findSameBugs, Off: needsBaseline}
}

// fixesByTheme files a fix under each stem of its subject, and under each two of them.
func fixesByTheme(h *history.History, w history.Window) (cases []Case) {
	const mostTerms = 10
	for _, k := range h.Log.In(w) {
		if !repairs(h, k) || len(h.FilesOf(k, history.Source, history.CI)) == 0 {
			continue
		}
		c, stems := commitCase("", k), count.First(themeWords(k.Words), mostTerms)
		slices.Sort(stems)
		for i, stem := range stems {
			c.Subject = stem
			cases = append(cases, c)
			for _, other := range stems[i+1:] {
				c.Subject = stem + " " + other
				cases = append(cases, c)
			}
		}
	}
	return cases
}

func findSameBugs(s *Survey) (findings []Finding) {
	usual := s.baseline()
	if usual.commits < minBaseline {
		return nil
	}
	var themes []*trend
	for theme, cases := range s.Now {
		if len(cases) < s.Min || float64(len(cases)) < 4*usual.expected(s.Earlier(theme)) {
			continue
		}
		t := &trend{name: theme, now: commitsOf(cases)}
		places := s.existing(placesOf(s, t.now))
		if n := min(len(places), changesAmong(t.now)); n >= s.Min && 3*len(places) >= 2*len(cases) && alike(s, t) {
			t.surprise = float64(n) + float64(strings.Count(theme, " "))*1.5 - usual.expected(s.Earlier(theme))
			themes = append(themes, t)
		}
	}
	for _, t := range count.First(distinct(themes), maxPerKind) {
		f, places, theme := s.finding(t.name, ""), placesOf(s, t.now), strings.Join(themeOf(t.now, len(t.now)), " ")
		f.Unit = fmt.Sprintf("fixes about %q", theme)
		f.Summary = fmt.Sprintf("%s about %q were made one place at a time, in %s%s.", count.Of(f.Count, "fix"), theme, count.Of(len(places), "file"), s.before(f.Earlier))
		f.Question = fmt.Sprintf("Does this commit fix a bug that has to do with %q?", theme)
		f.Examples, f.Cures = subjectExamples(t.now), mendEveryPlace(s, `"`+theme+`"`, t.now, sharedNames(s, t.now, strings.Fields(theme)))
		findings = append(findings, f)
	}
	return findings
}

// alike reports whether fixes have one fault in common, and not only a part of the project. Their words must be theirs more than
// other fixes', and something must bear that out: files that do one job side by side, code that they all added, or subjects that are nearly the same.
func alike(s *Survey, t *trend) bool {
	stems, n := strings.Fields(t.name), len(t.now)
	first, second := len(s.Now[stems[0]]), len(s.Now[count.Last(stems)])
	if min(first, second) > 2*n || max(first, second) > 4*n {
		return false
	}
	if len(stems) == 1 {
		return n > s.Min && family(s, t.now) != "" && len(sharedNames(s, t.now, stems)) > 0
	}
	return family(s, t.now) != "" || echo(s, t.now) || len(sharedNames(s, t.now, stems)) > 0
}

// echo reports whether two fixes to different places have different subjects that share most of their words.
func echo(s *Survey, fixes []*history.Commit) bool {
	for i, a := range fixes {
		for _, b := range fixes[:i] {
			ours, theirs := themeWords(a.Words), themeWords(b.Words)
			fewer := min(len(ours), len(theirs))
			shared := len(slices.DeleteFunc(ours, func(stem string) bool { return !slices.Contains(theirs, stem) }))
			if shared >= 3 && 3*shared >= 2*fewer && s.Place(a) != s.Place(b) && changesAmong([]*history.Commit{a, b}) == 2 {
				return true
			}
		}
	}
	return false
}

func changesAmong(commits []*history.Commit) int {
	changes := map[string]bool{}
	for _, k := range commits {
		changes[history.ChangeKey(k.Title())] = true
	}
	return len(changes)
}

// placesOf gives the files that commits are mostly about, each once.
func placesOf(s *Survey, commits []*history.Commit) (places []string) {
	for _, k := range commits {
		if place := s.Place(k); place != "" && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}

// family gives a glob for files that do one job side by side, as drivers do, where several of the fixes each name the one that they are for.
// Such files have one name in neighbouring folders, or one folder.
func family(s *Survey, fixes []*history.Commit) string {
	members := map[string]int{}
	seen := map[string]bool{}
	for _, k := range fixes {
		place := s.Place(k)
		if place == "" || seen[place] {
			continue
		}
		seen[place] = true
		folder, name := path.Dir(place), path.Base(place)
		if k.Words.Names(path.Base(folder)) {
			members[path.Join(path.Dir(folder), "*", name)]++
		}
		if k.Words.Names(strings.TrimSuffix(name, path.Ext(name))) {
			members[path.Join(folder, "*"+path.Ext(name))]++
		}
	}
	if most := count.Commonest(members, 1); len(most) == 1 && members[most[0]] > 1 {
		return most[0]
	}
	return ""
}

func fitting(files []string, glob string) (fit []string) {
	for _, file := range files {
		if fits, _ := path.Match(glob, file); fits {
			fit = append(fit, file)
		}
	}
	return fit
}

// mendEveryPlace names the places where a fault was fixed, and how to find the others: by a name from the code, or among the files of their family.
func mendEveryPlace(s *Survey, theme string, fixes []*history.Commit, names []string) []Cure {
	const smallFamily = 25
	places := slices.DeleteFunc(s.existing(placesOf(s, fixes)), func(file string) bool { return !showable(file) })
	if len(places) < 2 {
		return nil
	}
	where := []string{"in each of those"}
	if len(names) > 0 {
		if search, ok := shell.Join("git", "grep", "-n", "-F", "-e", names[0]); ok {
			where = append(where, "wherever `"+search+"` points")
		}
	}
	if glob := family(s, fixes); glob != "" {
		rest := slices.DeleteFunc(fitting(s.States.At(s.Window.Until).Paths, glob), func(file string) bool { return s.Routine(file) || slices.Contains(places, file) })
		if len(rest) > 0 && len(rest) <= smallFamily {
			where = append(where, fmt.Sprintf("in the %s of `%s`", count.Of(len(rest), "other file"), glob))
		}
	}
	rule := fmt.Sprintf("Faults about %s were fixed one place at a time, in %s. When you fix one, look for it %s. Mend them all in one commit, in shared code where you can.",
		theme, spans(count.First(places, 5), "and"), count.Series(where))
	return []Cure{{
		Name: "every-place", Action: AddRule, Title: "Fix a fault about " + theme + " in every place at once", Text: rule, Keep: 0.25,
		Weakness: Weakness{
			"unverified assumption", "The fixes share their words, which need not mean that they share a cause, and the last of them may have ended it.",
			"Read the fixes to " + spans(places[:2], "and") + " side by side, and look for their fault in one more place.",
		},
	}}
}
