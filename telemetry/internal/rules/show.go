package rules

import (
	"fmt"
	"slices"
	"strings"

	"dissonance/telemetry/internal/count"
)

// Having lists the rules of one status.
func (a Audit) Having(status Status) []Verdict {
	return slices.DeleteFunc(slices.Clone(a.Rules), func(v Verdict) bool { return v.Status != status })
}

// Distinct is Having without the rules whose checks are all those of an earlier one.
func (a Audit) Distinct(status Status) (list []Verdict) {
	for _, v := range a.Having(status) {
		first := slices.IndexFunc(list, func(earlier Verdict) bool {
			return len(v.Checks) > 0 && slices.EqualFunc(v.Checks, earlier.Checks, func(a, b Adherence) bool { return a.ID == b.ID })
		})
		if first < 0 {
			list = append(list, v)
		} else {
			list[first].Also = append(list[first].Also, v.Place())
		}
	}
	return list
}

// Headline counts the rules by status.
func (a Audit) Headline() string {
	if len(a.Size.Files) == 0 {
		return "No instructions were found. Write rules in AGENTS.md, CLAUDE.md or GEMINI.md, or under .claude/rules or .cursor/rules."
	}
	var parts []string
	for _, status := range Statuses() {
		if n := len(a.Having(status)); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, status))
		}
	}
	return strings.TrimSuffix(count.Of(len(a.Rules), "rule")+": "+strings.Join(parts, ", "), ": ") + "."
}

// WithoutQuotations is the audit less all that it quotes from conversations.
func (a Audit) WithoutQuotations() Audit {
	a.Rules = slices.Clone(a.Rules)
	for i := range a.Rules {
		a.Rules[i].Checks = slices.Clone(a.Rules[i].Checks)
		for j := range a.Rules[i].Checks {
			t := &a.Rules[i].Checks[j]
			t.Cases = slices.Clone(t.Cases)
			for k, b := range t.Cases {
				if b.Conversation != "" {
					t.Cases[k].Quote, t.Cases[k].Why = "", ""
				}
			}
		}
	}
	return a
}

func (s Size) String() string {
	loaded := slices.DeleteFunc(slices.Clone(s.Files), func(f FileSize) bool { return f.Linked })
	return fmt.Sprintf("About %s in %s, %s since %s.", count.Of(s.Tokens, "token"), count.Of(len(loaded), "file"), growth(s.EarlierTokens, s.Tokens), s.Earlier.Format("2006-01-02"))
}

// Growth says how the file's size has changed.
func (f FileSize) Growth() string { return growth(f.EarlierTokens, f.Tokens) }

func growth(before, now int) string {
	switch {
	case before == now:
		return "unchanged"
	case before == 0:
		return "new"
	case now < before:
		return "down " + count.Percent(float64(before-now)/float64(before))
	}
	return "up " + count.Percent(float64(now-before)/float64(before))
}

// Reach says where a file's rules hold, if not everywhere.
func (f File) Reach() string {
	var parts []string
	if f.Linked {
		parts = append(parts, "linked, not loaded")
	}
	if f.Folder != "" {
		parts = append(parts, "for "+f.Folder+"/")
	}
	if len(f.Globs) > 0 {
		parts = append(parts, "for "+strings.Join(f.Globs, " "))
	}
	return strings.Join(parts, "; ")
}

// Place is its file and line.
func (v Verdict) Place() string { return v.Rule.Place() }

// Figure gives the counts of the check that was broken most, or else had most occasions.
func (v Verdict) Figure() string {
	if v.Status != Broken && v.Status != Kept {
		return ""
	}
	return slices.MaxFunc(v.Checks, func(a, b Adherence) int { return (a.Broken-b.Broken)<<20 + a.Occasions - b.Occasions }).Figure()
}

// Figure is its breaks among its occasions.
func (a Adherence) Figure() string { return fmt.Sprintf("%d of %d", a.Broken, a.Occasions) }

// Remarks are what else is known of a check.
func (a Adherence) Remarks() (remarks []string) {
	if a.Proposed {
		remarks = append(remarks, "proposed by a model")
	}
	if a.Enforced {
		remarks = append(remarks, "in .dissonance.toml")
	}
	if n := len(slices.DeleteFunc(slices.Clone(a.Cases), func(b Break) bool { return !b.Asked })); n > 0 {
		remarks = append(remarks, fmt.Sprintf("people asked for %d", n))
	}
	return remarks
}

// Lack says that the project does not have it, and what it has in its place.
func (m Mention) Lack() string {
	lack := "there is no `" + m.Name + "`"
	if m.Near != "" {
		lack += "; there is `" + m.Near + "`"
	}
	return lack
}

// Files names some globs in a few words: by their language, where they are all of one.
func Files(globs []string) string {
	if len(globs) == 0 {
		return "files"
	}
	for _, l := range languages() {
		if !slices.ContainsFunc(globs, func(glob string) bool { return !slices.Contains(l.extensions, strings.TrimPrefix(glob, "**/*.")) }) {
			return l.title
		}
	}
	if len(globs) > 2 {
		return "code"
	}
	return "`" + strings.Join(globs, "` or `") + "`"
}
