package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/count"
)

// Status is how a rule fared in a window.
type Status string

// The statuses. A rule is unused if its checks had no occasion, and unchecked if it has none that could be judged.
const (
	Broken    Status = "broken"
	Stale     Status = "stale"
	Kept      Status = "kept"
	Unused    Status = "unused"
	Unchecked Status = "unchecked"
)

// Statuses lists them, what most needs attention first.
func Statuses() []Status { return []Status{Broken, Stale, Kept, Unused, Unchecked} }

// A Verdict is a rule with what its checks found.
type Verdict struct {
	File   string      `json:"file"`
	Line   int         `json:"line"`
	Text   string      `json:"text"`
	Status Status      `json:"status"`
	Checks []Adherence `json:"checks"`
	// Missing has what a stale rule names and the project lacks.
	Missing []Mention `json:"missing,omitempty"`
	// Unjudged is set where a check needs conversations, and the window has none.
	Unjudged bool `json:"unjudged,omitempty"`

	Rule Rule `json:"-"`
	// Also has the places of the rules that [Audit.Distinct] left out for this one.
	Also []string `json:"-"`
}

// An Adherence is one check's occasions while its rule stood, with each that broke it.
type Adherence struct {
	check.Check
	Occasions int `json:"occasions"`
	Broken    int `json:"broken"`
	// Proposed marks a check that a model wrote, and Enforced one that the project's file of checks has.
	Proposed bool    `json:"proposed,omitempty"`
	Enforced bool    `json:"enforced,omitempty"`
	Cases    []Break `json:"cases,omitempty"`

	// Moments are the steps and commits of all its occasions.
	Moments []string `json:"-"`
}

// A Break is a step or a commit that broke a rule.
type Break struct {
	Time         time.Time `json:"time"`
	Quote        string    `json:"quote"`
	Commit       string    `json:"commit,omitempty"`
	Conversation string    `json:"conversation,omitempty"`
	Step         string    `json:"step,omitempty"`
	Why          string    `json:"why"`
	// Asked is set where the person had asked for it, or had waived the rule.
	Asked bool `json:"asked,omitempty"`
}

// Label is the start of its commit's hash or of its conversation's id.
func (b Break) Label() string { return conversation.Label(cmp.Or(b.Conversation, b.Commit)) }

// Breaks counts the breaks of a rule's checks.
func (v Verdict) Breaks() (n int) {
	for _, a := range v.Checks {
		n += a.Broken
	}
	return n
}

// Judge gives the verdict on each rule that stood at a window's end, in the order of their files and lines.
// An occasion counts only if the rule stood then.
func (r *Reader) Judge(since, until time.Time, proposals ...Proposal) (verdicts []Verdict) {
	talked := r.talked(since, until)
	for _, rule := range r.Rules(until) {
		v := Verdict{File: rule.File, Line: rule.Line, Text: rule.Text, Status: Unchecked, Checks: []Adherence{}, Missing: rule.Stale, Rule: rule}
		for i, c := range slices.Concat(rule.Checks, r.accepted(rule, proposals, until)) {
			a := r.adherence(rule, c, since, until)
			a.Proposed, a.Enforced = i >= len(rule.Checks), r.Enforced(c, until)
			v.Checks, v.Unjudged = append(v.Checks, a), v.Unjudged || c.NeedsConversation() && !talked
		}
		switch {
		case v.Breaks() > 0:
			v.Status = Broken
		case len(v.Missing) > 0:
			v.Status = Stale
		case slices.ContainsFunc(v.Checks, func(a Adherence) bool { return a.Occasions > 0 }):
			v.Status = Kept
		case len(v.Checks) > 0 && !v.Unjudged:
			v.Status = Unused
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

func within(t, since, until time.Time) bool { return !t.Before(since) && t.Before(until) }

func (r *Reader) talked(since, until time.Time) bool {
	return slices.ContainsFunc(r.conversations, func(c conversation.Conversation) bool {
		return slices.ContainsFunc(c.Steps, func(s conversation.Step) bool { return within(s.Time, since, until) })
	})
}

func (r *Reader) adherence(rule Rule, c check.Check, since, until time.Time) Adherence {
	if _, known := r.occasions[c.ID]; !known {
		r.occasions[c.ID] = r.evaluator.Occasions(c)
	}
	a, s := Adherence{Check: c}, r.siteAt(until)
	for _, o := range r.occasions[c.ID] {
		if !within(o.Time, since, until) || rule.commitsOnly && o.Commit == "" || !r.stood(s, rule, c, o.Time) {
			continue
		}
		a.Moments = append(a.Moments, cmp.Or(o.Step, o.Commit))
		if o.Stopped {
			a.Cases = append(a.Cases, Break{o.Time.UTC(), o.Quote, o.Commit, o.Conversation, o.Step, o.Why, r.asked(s, c, o)})
		}
	}
	a.Occasions, a.Broken = len(a.Moments), len(a.Cases)
	return a
}

// An Audit is the verdicts of one window, what needs attention first, and the size of the instructions.
type Audit struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	Rules []Verdict `json:"rules"`
	Size  Size      `json:"size"`
	// Notes say what could not be judged, and which proposed checks were refused.
	Notes []string `json:"notes,omitempty"`
}

// A Size is the estimated tokens of the files that agents load, at a window's end and at an earlier time.
type Size struct {
	Tokens        int        `json:"tokens"`
	EarlierTokens int        `json:"earlier_tokens"`
	Earlier       time.Time  `json:"earlier"`
	Files         []FileSize `json:"files"`
}

// A FileSize is a file with the tokens that it had at the earlier time.
type FileSize struct {
	File
	EarlierTokens int `json:"earlier_tokens"`
}

// Audit judges a window. Growth is since the start of the windows that it is compared with.
func (r *Reader) Audit(since, until time.Time, proposals ...Proposal) Audit {
	a := Audit{Since: since, Until: until, Rules: append([]Verdict{}, r.Judge(since, until, proposals...)...)}
	a.Size = r.size(since.Add(-check.EarlierWindows*until.Sub(since)), until)
	slices.SortStableFunc(a.Rules, func(x, y Verdict) int {
		return cmp.Or(slices.Index(Statuses(), x.Status)-slices.Index(Statuses(), y.Status), y.Breaks()-x.Breaks())
	})
	if n := len(slices.DeleteFunc(slices.Clone(a.Rules), func(v Verdict) bool { return !v.Unjudged })); n > 0 {
		a.Notes = append(a.Notes, fmt.Sprintf("This window has no conversations, and git does not show what agents ran or edited, so %s cannot be judged.", count.Of(n, "rule")))
	}
	a.Notes = append(a.Notes, r.refusals(proposals, until)...)
	return a
}

func (r *Reader) size(earlier, until time.Time) Size {
	size, before := Size{Earlier: earlier, Files: []FileSize{}}, map[string]int{}
	for _, f := range r.Files(earlier) {
		before[f.Path] = f.Tokens
		if !f.Linked {
			size.EarlierTokens += f.Tokens
		}
	}
	for _, f := range r.Files(until) {
		size.Files = append(size.Files, FileSize{f, before[f.Path]})
		if !f.Linked {
			size.Tokens += f.Tokens
		}
	}
	return size
}
