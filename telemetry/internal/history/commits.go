package history

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry/internal/project"
)

var (
	revertSubject = regexp.MustCompile(`(?i)^(?:(?:[\w-]+(?:\([^)]*\))?!?: *)?revert(?:s|ed|ing)?(?:$|[^\w-])|reapply ")`)
	fixSubject    = regexp.MustCompile(`(?i)^(?:\[[^\]]*\] *|[^\w\s]+ *)?(?:(?:bug|hot)?fix(?:e[sd]|ing)?\b|bug[:(]|[\w/.-]+: fix(?:e[sd])?\b)`)
	pullNumber    = regexp.MustCompile(`#\d+\b`)
	pullSuffix    = regexp.MustCompile(`(?: *\(#\d+\))+$`)
	mergedPull    = regexp.MustCompile(`(?i)^merge (?:pull request|pr) (#\d+)`)
)

// IsRevert reports whether a commit with this subject line is a revert.
func IsRevert(subject string) bool { return revertSubject.MatchString(subject) }

// A Commit is a commit, revert or merge with its links to the others.
type Commit struct {
	Event
	// Patch is empty where the commit was not read from git.
	Patch project.Patch
	// Words are those of its subject.
	Words Words
	// Fix is set where its subject says that it is one.
	Fix      bool
	Target   *Commit // what a revert undoes, if that was found
	UndoneBy *Commit // the first revert of it
}

// A Log is the commits of a history in order of time.
type Log struct {
	All, Reverts []*Commit
	byChange     map[string][]*Commit // by subject, less its pull request numbers
	byPull       map[string][]*Commit
	byRef        map[string][]*Commit // by id, and by the start of the hash
}

func newCommit(e Event) *Commit {
	words := Read(e.Title())
	return &Commit{Event: e, Words: words, Fix: e.Kind == Committed && words.Fixes()}
}

func (l *Log) link() {
	l.Reverts, l.byChange, l.byPull, l.byRef = nil, map[string][]*Commit{}, map[string][]*Commit{}, map[string][]*Commit{}
	slices.SortStableFunc(l.All, func(a, b *Commit) int { return a.Time.Compare(b.Time) })
	for _, c := range l.All {
		index := func(by map[string][]*Commit, key string) {
			if key != "" {
				by[key] = append(by[key], c)
			}
		}
		index(l.byChange, ChangeKey(c.Title()))
		index(l.byRef, c.ID)
		index(l.byRef, hashStart(c.Commit))
		for _, pull := range c.pulls() {
			index(l.byPull, pull)
		}
		if c.Kind == Revert {
			l.Reverts = append(l.Reverts, c)
		}
	}
	for _, revert := range l.Reverts {
		revert.Target = l.findTarget(revert)
		if revert.Target != nil && revert.Target.UndoneBy == nil {
			revert.Target.UndoneBy = revert
		}
	}
}

// In returns the commits, reverts and merges of a window. The caller must not change the list.
func (l *Log) In(w Window) []*Commit {
	at := func(t time.Time) int {
		i, _ := slices.BinarySearchFunc(l.All, t, func(c *Commit, t time.Time) int { return c.Time.Compare(t) })
		return i
	}
	return l.All[at(w.Since):at(w.Until)]
}

func hashStart(hash string) string { return strings.ToLower(hash[:min(7, len(hash))]) }

// WithoutPulls is a subject line less the pull request numbers at its end.
func WithoutPulls(subject string) string {
	if !strings.HasSuffix(subject, ")") {
		return subject
	}
	return pullSuffix.ReplaceAllString(subject, "")
}

// ChangeKey is the same for each landing of one change.
func ChangeKey(subject string) string { return strings.ToLower(WithoutPulls(subject)) }

// pulls are the pull requests that landed the commit.
func (c *Commit) pulls() []string {
	if m := mergedPull.FindStringSubmatch(c.Title()); m != nil {
		return m[1:]
	}
	return pullNumber.FindAllString(c.Title()[len(WithoutPulls(c.Title())):], -1)
}

// Cosmetic reports whether the commit mends form rather than behaviour.
func (c *Commit) Cosmetic() bool {
	return c.Words.Is("style", "doc", "docs", "chore") || c.Words.Says("lint", "format", "cosmetic")
}

// Name is what the team calls the commit: its pull request, or else its hash.
func (c *Commit) Name() string {
	if pulls := c.pulls(); len(pulls) > 0 {
		return pulls[0]
	}
	return c.Label()
}

// quoted is the subject that a revert's own subject quotes, or nothing.
func (c *Commit) quoted() string {
	_, rest, _ := strings.Cut(c.Title(), `"`)
	if end := strings.LastIndexByte(rest, '"'); end >= 0 {
		return rest[:end]
	}
	return rest
}

// findTarget goes by the hash that the revert names, else its quoted subject, else its pull request number.
func (l *Log) findTarget(revert *Commit) *Commit {
	latest := func(candidates []*Commit, fits func(*Commit) bool) *Commit {
		for _, c := range slices.Backward(candidates) {
			if c != revert && fits(c) {
				return c
			}
		}
		return nil
	}
	named := func(c *Commit) bool { return c.ID == revert.Ref || sameCommit(c.Commit, revert.Ref) }
	if c := latest(slices.Concat(l.byRef[hashStart(revert.Ref)], l.byRef[revert.Ref]), named); c != nil {
		return c
	}
	earlier := func(c *Commit) bool { return !c.Time.After(revert.Time) }
	quote := ChangeKey(revert.quoted())
	if strings.HasPrefix(strings.ToLower(revert.Title()), "reapply") {
		quote = `revert "` + strings.ToLower(revert.quoted()) + `"`
	} else if quote == "" {
		quote = ChangeKey(revertSubject.ReplaceAllString(revert.Title(), ""))
	}
	if c := latest(l.byChange[strings.TrimSpace(quote)], earlier); c != nil {
		return c
	}
	if start, cut := strings.CutSuffix(quote, "…"); cut && len(start) > 20 { // GitHub shortens long subjects
		return latest(l.All, func(c *Commit) bool { return earlier(c) && strings.HasPrefix(strings.ToLower(c.Title()), start) })
	}
	for _, pull := range pullNumber.FindAllString(WithoutPulls(revert.Title())+" "+revertedPull.FindString(revert.Detail), -1) {
		// The commit itself says more than the merge that brought it in.
		if c := latest(l.byPull[pull], func(c *Commit) bool { return earlier(c) && c.Kind != Merge }); c != nil {
			return c
		}
		if c := latest(l.byPull[pull], earlier); c != nil {
			return c
		}
	}
	return nil
}

var revertedPull = regexp.MustCompile(`(?i)\breverts (?:pr |pull request |[\w./-]+)?#\d+`)

// Restores reports whether the revert undoes a revert.
func (c *Commit) Restores() bool {
	if c.Target != nil && c.Target.Kind != Merge {
		return c.Target.Kind == Revert
	}
	return IsRevert(c.quoted()) || strings.HasPrefix(strings.ToLower(c.Title()), "reapply")
}

// Origin follows a chain of reverts back to the change that began it, and says whether c leaves that change in.
func (c *Commit) Origin() (change *Commit, in bool) {
	const longest = 1000 // recorded events can name each other in a circle
	in = true
	for i := 0; c.Target != nil && i < longest; i++ {
		c, in = c.Target, !in
	}
	return c, in
}

// Relanding is the first commit after the revert with the subject of the one that it undid.
func (l *Log) Relanding(revert *Commit) *Commit {
	for _, c := range l.byChange[ChangeKey(revert.Target.Title())] {
		if c.Kind == Committed && c != revert.Target && !c.Time.Before(revert.Time) {
			return c
		}
	}
	return nil
}
