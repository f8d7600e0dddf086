package telemetry

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	bulkSize       = 25 // a commit with more files is about none of them
	minBaseline    = 20 // earlier commits that it takes to speak of a rise
	maxFolderFiles = 6  // fixes spread over more of a folder's files are about the project, not the folder
	minRise        = 2.0
	minSurprise    = 3.0 // in standard deviations of a count
	maxSharedCases = 0.5 // of its cases that a signal may share with a stronger one of its kind
)

//go:embed data/routine-files.txt
var routineFilesTable string

var routineFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?i)" + strings.Join(slices.Concat(tableRows(routineFilesTable)...), "|"))
})

// A trend is the commits of the window that share a file, folder or term, and how many did before.
type trend struct {
	name     string
	now      []*commit
	earlier  int
	surprise float64
}

func (t *trend) add(back int, k *commit) {
	if back > 0 {
		t.earlier++
	} else if len(t.now) == 0 || last(t.now) != k {
		t.now = append(t.now, k)
	}
}

// baseline is the number of commits in the earlier windows.
func (c *Census) baseline() (commits int) {
	for _, p := range c.periods[1:] {
		commits += p.Commits
	}
	return commits
}

// expected is a trend's count if it had kept its earlier level, or its earlier share of a busier window.
func (c *Census) expected(t *trend) float64 {
	level := float64(t.earlier) / float64(c.covered(commitsIn))
	return max(level, float64(t.earlier)*float64(c.periods[0].Commits)/float64(c.baseline()))
}

// distinct orders trends by surprise and drops those that mostly repeat a stronger one's commits.
func distinct(trends []*trend) []*trend {
	slices.SortFunc(trends, func(a, b *trend) int {
		return cmp.Or(cmp.Compare(b.surprise, a.surprise), len(b.name)-len(a.name), cmp.Compare(a.name, b.name))
	})
	taken := map[*commit]bool{}
	return slices.DeleteFunc(trends, func(t *trend) bool {
		shared := 0
		for _, k := range t.now {
			if taken[k] {
				shared++
			}
		}
		if float64(shared) >= maxSharedCases*float64(len(t.now)) {
			return true
		}
		for _, k := range t.now {
			taken[k] = true
		}
		return false
	})
}

func (c *Census) hotSpots(log *commitLog) []Signal {
	if c.baseline() < minBaseline {
		return nil
	}
	var rising []*trend
	worked := c.workedOnBefore(log)
	for name, t := range c.fixesByPlace(log) {
		n, expected := float64(len(t.now)), c.expected(t)
		if n >= minRise*expected && n-expected >= minSurprise*math.Sqrt(expected+1) && c.troubled(t, worked[name]) {
			// The log-likelihood ratio of a Poisson count, which weighs both the size of a rise and its steepness.
			level := float64(t.earlier)/float64(c.covered(commitsIn)) + 0.5
			t.name, t.surprise = name, n*math.Log(n/level)-(n-level)
			rising = append(rising, t)
		}
	}
	// A file is more specific than its folder, so the folder stands only where none of its own files or folders does.
	rising = slices.DeleteFunc(slices.Clone(rising), func(folder *trend) bool {
		return strings.HasSuffix(folder.name, "/") && slices.ContainsFunc(rising, func(t *trend) bool {
			return t != folder && (path.Dir(t.name)+"/" == folder.name || path.Dir(path.Dir(t.name))+"/" == folder.name && strings.HasSuffix(t.name, "/"))
		})
	})
	var signals []Signal
	for i, t := range distinct(rising) {
		signals = append(signals, c.describeHotSpot(t, i == 0))
	}
	return signals
}

// troubled reports whether enough of a place's fixes are different and more than cosmetic.
// A day's burst of fixes to code that is new is one piece of work being finished, not a hot spot.
func (c *Census) troubled(t *trend, established bool) bool {
	changes, files := map[string]bool{}, map[string]bool{}
	for _, k := range t.now {
		if !k.cosmetic() {
			changes[changeKey(k.title())] = true
		}
		for _, file := range k.Files {
			if path.Dir(file)+"/" == t.name && !routineFile().MatchString(file) {
				files[file] = true
			}
		}
	}
	return len(files) <= maxFolderFiles && len(changes) >= c.minCases(HotSpot) && (established || last(t.now).Time.Sub(t.now[0].Time) >= day)
}

// workedOnBefore is the files, and their folders, that any commit before the window touched.
func (c *Census) workedOnBefore(log *commitLog) map[string]bool {
	worked := map[string]bool{}
	for _, k := range log.all {
		for _, file := range k.Files {
			if k.Time.Before(c.window.Since) && !worked[file] {
				worked[file], worked[path.Dir(file)+"/"] = true, true
			}
		}
	}
	return worked
}

// fixesByPlace groups fixes by each file that they touch, and by its folder, whose name ends in a slash.
func (c *Census) fixesByPlace(log *commitLog) map[string]*trend {
	places, routine := map[string]*trend{}, map[string]bool{}
	for _, k := range log.all {
		back := c.back(k.Time)
		if !k.fix || k.Size > bulkSize || back > EarlierWindows {
			continue
		}
		touched := map[string]bool{}
		for _, file := range k.Files {
			if _, known := routine[file]; !known {
				routine[file] = routineFile().MatchString(file)
			}
			if !routine[file] {
				touched[file], touched[path.Dir(file)+"/"] = true, true
			}
		}
		delete(touched, "./")
		for place := range touched {
			entry(places, place).add(back, k)
		}
	}
	return places
}

func (c *Census) describeHotSpot(t *trend, steepest bool) Signal {
	c.note(string(HotSpot)+t.name, eventsOf(t.now)...)
	s := newSignal(HotSpot, t.name, "fixes to "+t.name, eventsOf(t.now))
	s.Earlier = c.perWindow(t.earlier, commitsIn)
	s.Summary = fmt.Sprintf("%s had %s%s", t.name, plural(s.Count, "fix"), c.before(s.Earlier))
	if steepest {
		s.Summary += ", the steepest rise in the project"
	}
	s.Summary += "."
	// The narrowest and latest fixes say most about the place itself.
	telling := slices.DeleteFunc(slices.Clone(t.now), (*commit).cosmetic)
	slices.Reverse(telling)
	slices.SortStableFunc(telling, func(a, b *commit) int { return max(a.Size, 2) - max(b.Size, 2) })
	s.Examples = subjectExamples(telling)
	s.Resolved = c.quietSince(s.Latest, func(n *Counts) int { return n.Commits }, "commit")
	wide, tested := 0, 0
	for _, k := range t.now {
		if k.Size > 5 {
			wide++
		}
		if slices.ContainsFunc(k.Files, func(file string) bool { return strings.Contains(strings.ToLower(file), "test") }) {
			tested++
		}
	}
	if 3*tested >= s.Count {
		s.Against = append(s.Against, Example{Ref: t.name, Text: fmt.Sprintf("%d of the %d fixes already changed a test", tested, s.Count)})
	}
	if 4*wide >= s.Count {
		s.Against = append(s.Against, Example{Ref: t.name, Text: fmt.Sprintf("%d of the %d fixes touched more than 5 files, so their cause may lie elsewhere", wide, s.Count)})
	}
	return s
}

// subjectExamples quotes the first commits whose subjects differ.
func subjectExamples(commits []*commit) []Example {
	var examples []Example
	seen := map[string]bool{}
	for _, k := range commits {
		if key := changeKey(k.title()); !seen[key] && len(examples) < maxExamples {
			seen[key] = true
			examples = append(examples, k.example(k.title()))
		}
	}
	return examples
}
