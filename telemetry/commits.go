package telemetry

import (
	"regexp"
	"slices"
	"strings"
)

var (
	revertSubject = regexp.MustCompile(`(?i)^(?:(?:[\w-]+(?:\([^)]*\))?!?: *)?revert(?:s|ed|ing)?(?:$|[^\w-])|reapply ")`)
	fixSubject    = regexp.MustCompile(`(?i)^(?:\[[^\]]*\] *|[^\w\s]+ *)?(?:(?:bug|hot)?fix(?:e[sd]|ing)?\b|bug[:(]|[\w/.-]+: fix(?:e[sd])?\b)`)
	cosmeticFix   = regexp.MustCompile(`(?i)^(?:style|docs?|chore)\b|\b(?:lint\w*|errcheck|gofmt|prettier|clippy|flake8|[EFW]\d{3}|typos?|spelling|whitespace|docstrings?|comments?|line length|formatting|unused (?:\w+ )?(?:imports?|variables?)|f-strings?|indentation)\b|: format\b`)
	pullNumber    = regexp.MustCompile(`#\d+\b`)
	pullSuffix    = regexp.MustCompile(`(?: *\(#\d+\))+$`)
	mergedPull    = regexp.MustCompile(`(?i)^merge (?:pull request|pr) (#\d+)`)
)

// IsRevert reports whether a commit with this subject line is a revert.
func IsRevert(subject string) bool { return revertSubject.MatchString(subject) }

// A commit is a commit, revert or merge with its links to the others.
type commit struct {
	Event
	fix      bool
	target   *commit // what a revert undoes, if that was found
	undoneBy *commit // the first revert of it
}

// A commitLog is the commits of a census in order of time.
type commitLog struct {
	all, reverts []*commit
	byChange     map[string][]*commit // by subject, less its pull request numbers
	byPull       map[string][]*commit
	byRef        map[string][]*commit // by id, and by the start of the hash
}

func newCommit(e Event) *commit {
	return &commit{Event: e, fix: e.Kind == Commit && fixSubject.MatchString(e.title())}
}

func newCommitLog(commits []*commit) *commitLog {
	log := &commitLog{all: commits, byChange: map[string][]*commit{}, byPull: map[string][]*commit{}, byRef: map[string][]*commit{}}
	slices.SortStableFunc(commits, func(a, b *commit) int { return a.Time.Compare(b.Time) })
	for _, c := range commits {
		index := func(by map[string][]*commit, key string) {
			if key != "" {
				by[key] = append(by[key], c)
			}
		}
		index(log.byChange, changeKey(c.title()))
		index(log.byRef, c.ID)
		index(log.byRef, hashStart(c.Commit))
		for _, pull := range c.pulls() {
			index(log.byPull, pull)
		}
		if c.Kind == Revert {
			log.reverts = append(log.reverts, c)
		}
	}
	for _, revert := range log.reverts {
		if revert.target = log.findTarget(revert); revert.target != nil && revert.target.undoneBy == nil {
			revert.target.undoneBy = revert
		}
	}
	return log
}

func hashStart(hash string) string { return strings.ToLower(hash[:min(7, len(hash))]) }

func withoutPulls(subject string) string {
	if !strings.HasSuffix(subject, ")") {
		return subject
	}
	return pullSuffix.ReplaceAllString(subject, "")
}

func changeKey(subject string) string { return strings.ToLower(withoutPulls(subject)) }

// pulls are the pull requests that landed the commit.
func (c *commit) pulls() []string {
	if m := mergedPull.FindStringSubmatch(c.title()); m != nil {
		return m[1:]
	}
	return pullNumber.FindAllString(c.title()[len(withoutPulls(c.title())):], -1)
}

// cosmetic reports whether the commit mends form rather than behaviour.
func (c *commit) cosmetic() bool { return cosmeticFix.MatchString(c.title()) }

// name is what the team calls the commit: its pull request, or else its hash.
func (c *commit) name() string {
	if pulls := c.pulls(); len(pulls) > 0 {
		return pulls[0]
	}
	return c.Label()
}

// quoted is the subject that a revert's own subject quotes, or nothing.
func (c *commit) quoted() string {
	_, rest, _ := strings.Cut(c.title(), `"`)
	if end := strings.LastIndexByte(rest, '"'); end >= 0 {
		return rest[:end]
	}
	return rest
}

// findTarget goes by the hash that the revert names, else its quoted subject, else its pull request number.
func (l *commitLog) findTarget(revert *commit) *commit {
	latest := func(candidates []*commit, fits func(*commit) bool) *commit {
		for _, c := range slices.Backward(candidates) {
			if c != revert && fits(c) {
				return c
			}
		}
		return nil
	}
	named := func(c *commit) bool { return c.ID == revert.Ref || sameCommit(c.Commit, revert.Ref) }
	if c := latest(slices.Concat(l.byRef[hashStart(revert.Ref)], l.byRef[revert.Ref]), named); c != nil {
		return c
	}
	earlier := func(c *commit) bool { return !c.Time.After(revert.Time) }
	quote := changeKey(revert.quoted())
	if strings.HasPrefix(strings.ToLower(revert.title()), "reapply") {
		quote = `revert "` + strings.ToLower(revert.quoted()) + `"`
	} else if quote == "" {
		quote = changeKey(revertSubject.ReplaceAllString(revert.title(), ""))
	}
	if c := latest(l.byChange[strings.TrimSpace(quote)], earlier); c != nil {
		return c
	}
	if start, cut := strings.CutSuffix(quote, "…"); cut && len(start) > 20 { // GitHub shortens long subjects
		return latest(l.all, func(c *commit) bool { return earlier(c) && strings.HasPrefix(strings.ToLower(c.title()), start) })
	}
	for _, pull := range pullNumber.FindAllString(withoutPulls(revert.title())+" "+revertedPull.FindString(revert.Detail), -1) {
		// The commit itself says more than the merge that brought it in.
		if c := latest(l.byPull[pull], func(c *commit) bool { return earlier(c) && c.Kind != Merge }); c != nil {
			return c
		}
		if c := latest(l.byPull[pull], earlier); c != nil {
			return c
		}
	}
	return nil
}

var revertedPull = regexp.MustCompile(`(?i)\breverts (?:pr |pull request |[\w./-]+)?#\d+`)

// restores reports whether the revert undoes a revert.
func (c *commit) restores() bool {
	if c.target != nil && c.target.Kind != Merge {
		return c.target.Kind == Revert
	}
	return IsRevert(c.quoted()) || strings.HasPrefix(strings.ToLower(c.title()), "reapply")
}

// origin follows a chain of reverts back to the change that began it, and says whether c leaves that change in.
func (c *commit) origin() (change *commit, in bool) {
	const longest = 1000 // recorded events can name each other in a circle
	in = true
	for i := 0; c.target != nil && i < longest; i++ {
		c, in = c.target, !in
	}
	return c, in
}

// relanding is the first commit after the revert with the subject of the one that it undid.
func (l *commitLog) relanding(revert *commit) *commit {
	for _, c := range l.byChange[changeKey(revert.target.title())] {
		if c.Kind == Commit && c != revert.target && !c.Time.Before(revert.Time) {
			return c
		}
	}
	return nil
}

func eventsOf(commits []*commit) []Event {
	events := make([]Event, len(commits))
	for i, c := range commits {
		events[i] = c.Event
	}
	return events
}
