package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"dissonance/telemetry/internal/check"
	"dissonance/telemetry/internal/conversation"
	"dissonance/telemetry/internal/count"
	"dissonance/telemetry/internal/history"
	"dissonance/telemetry/internal/redact"
	"dissonance/telemetry/internal/rules"
)

// What a break costs where no trouble followed it, and where the person had asked for it.
const (
	costOfBreak   = 0.25
	costOfRequest = 0.1
)

// brokenRules finds written rules whose checks fail on the conversations or the commits.
func brokenRules() Detector {
	return Detector{
		Kind: "broken-rule", MinCases: 3, Cost: costOfBreak, Reads: Commits | Conversations | Patches | States, Work: history.Events,
		Cases: ruleBreaks, Find: findBrokenRules,
	}
}

// A heldCheck is one check of a written rule, with how it fared.
type heldCheck struct {
	rules.Adherence
	rule rules.Rule
	// failing has the failures of a command that the rule asks for, if it never passed.
	failing []rules.Break
}

// heldChecks files the checks of a window's rules by subject, each once. Rules of one moment or one block share theirs.
func heldChecks(h *history.History, w history.Window) map[string][]heldCheck {
	known := history.Once(h, func() map[history.Window]map[string][]heldCheck { return map[history.Window]map[string][]heldCheck{} })
	if known[w] != nil {
		return known[w]
	}
	filed, blocks, seen := map[string][]heldCheck{}, map[string]string{}, map[string]bool{}
	for _, v := range h.Rules().Judge(w.Since, w.Until) {
		for _, a := range v.Checks {
			block := fmt.Sprint(v.File, v.Rule.Block, a.Kind == check.RunBefore, a.Before)
			blocks[block] = cmp.Or(blocks[block], subjectOf(a.Check))
			if !seen[a.ID] {
				filed[blocks[block]] = append(filed[blocks[block]], heldCheck{a, v.Rule, h.Rules().Failing(a.Check, w.Since, w.Until)})
			}
			seen[a.ID] = true
		}
	}
	known[w] = filed
	return filed
}

// subjectOf names what a check is about, in words that do not change when its rule moves or is reworded.
func subjectOf(c check.Check) string {
	const longest = 48
	switch c.Kind {
	case check.RunBefore:
		return "before " + cmp.Or(c.Before, check.BeforeCommit)
	case check.NeverRun:
		return redact.Clip(c.Commands[0], longest)
	case check.NeverWrite:
		return check.Check{Kind: c.Kind, Pattern: c.Pattern}.Fingerprint()
	case check.MaxFiles:
		return string(c.Kind)
	}
	return redact.Clip(strings.TrimPrefix(c.Paths[0], "/"), longest)
}

func ruleBreaks(h *history.History, w history.Window) (cases []Case) {
	filed := heldChecks(h, w)
	for _, subject := range count.Keys(filed) {
		seen := map[string]bool{}
		for _, held := range filed[subject] {
			for _, b := range slices.Concat(held.Cases, held.failing) {
				if moment := cmp.Or(b.Step, b.Commit); !seen[moment] {
					seen[moment], cases = true, append(cases, breakCase(h, subject, b))
				}
			}
		}
	}
	slices.SortStableFunc(cases, func(a, b Case) int { return a.Time.Compare(b.Time) })
	return cases
}

func breakCase(h *history.History, subject string, b rules.Break) Case {
	if at := slices.IndexFunc(h.Log.All, func(k *history.Commit) bool { return b.Step == "" && k.Commit == b.Commit }); at >= 0 {
		c := commitCase(subject, h.Log.All[at])
		c.Quote = b.Quote
		return c
	}
	c := stepCase(subject, conversationOf(h, b.Conversation), conversation.Step{ID: b.Step, Time: b.Time}, b.Quote)
	c.Context = b.Why
	return c
}

// breakExamples says what was wrong with a step, which its command alone seldom shows.
func breakExamples(cases []Case) []Example {
	told := slices.Clone(cases)
	for i, c := range told {
		told[i].Quote = cmp.Or(c.Context, c.Quote)
	}
	return quotations(told)
}

func conversationOf(h *history.History, id string) conversation.Conversation {
	if at := slices.IndexFunc(h.Conversations, func(c conversation.Conversation) bool { return c.ID == id }); at >= 0 {
		return h.Conversations[at]
	}
	return conversation.Conversation{ID: id}
}

func findBrokenRules(s *Survey) (findings []Finding) {
	for _, subject := range count.Keys(s.Now) {
		if occurrences(s.Now[subject]) < s.Min {
			continue
		}
		held := s.brokenChecks(subject)
		f := s.finding(subject, "breaks of the rule")
		f.Examples, f.Cost = breakExamples(f.Cases), harm(s, f.Cases, held)
		if at := slices.IndexFunc(held, func(c heldCheck) bool { return c.overruled(s.Min) || len(c.failing) >= s.Min }); at >= 0 {
			f.Summary, f.Cures = loosen(s, held[at])
		} else {
			held = leading(s, held)
			f.Summary, f.Cures = breaksSummary(held), enforce(held)
		}
		findings = append(findings, f)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.Cost, a.Cost) })
	return findings
}

// brokenChecks gives those of a subject's checks that were broken, with only the breaks that stand.
func (s *Survey) brokenChecks(subject string) (broken []heldCheck) {
	wrong := func(b rules.Break) bool { return !s.stands(Case{Subject: subject, Step: cmp.Or(b.Step, b.Commit)}) }
	for _, c := range heldChecks(s.History, s.Window)[subject] {
		c.Cases, c.failing = slices.DeleteFunc(slices.Clone(c.Cases), wrong), slices.DeleteFunc(slices.Clone(c.failing), wrong)
		c.Broken = len(c.Cases)
		if c.Broken+len(c.failing) > 0 {
			broken = append(broken, c)
		}
	}
	return broken
}

// harm adds up what the breaks cost, by the worst of each conversation or commit.
func harm(s *Survey, cases []Case, held []heldCheck) (cost float64) {
	var reports []Case
	if held[0].Kind == check.RunBefore {
		reports = failureReports(s.History, s.Window)
	}
	worst := map[string]float64{}
	for _, c := range cases {
		unasked := slices.ContainsFunc(held, func(h heldCheck) bool {
			return slices.ContainsFunc(slices.Concat(h.Cases, h.failing), func(b rules.Break) bool { return b.Step == c.Step && !b.Asked })
		})
		each := costOfBreak
		switch {
		case !unasked:
			each = costOfRequest
		case c.Commit != nil && c.Commit.UndoneBy != nil && c.Commit.UndoneBy.Time.Before(s.Window.Until):
			each = costOfRevert
		case c.Commit == nil && interrupted(conversationOf(s.History, c.Conversation), c, reports):
			each = costOfInterruption
		}
		worst[cmp.Or(c.Conversation, c.ID())] = max(worst[cmp.Or(c.Conversation, c.ID())], each)
	}
	for _, key := range count.Keys(worst) {
		cost += worst[key]
	}
	return cost
}

// interrupted reports whether a person rejected the step, or soon made one of the reports.
func interrupted(talk conversation.Conversation, c Case, reports []Case) bool {
	const soon = 2 * time.Hour
	return slices.ContainsFunc(talk.Steps, func(step conversation.Step) bool { return step.ID == c.Step && step.Outcome == conversation.Rejected }) ||
		slices.ContainsFunc(reports, func(report Case) bool {
			return report.Conversation == c.Conversation && report.Time.After(c.Time) && report.Time.Sub(c.Time) < soon
		})
}

// askedIn counts the conversations in which the person asked for a break.
func (c heldCheck) askedIn() int {
	asked := map[string]bool{}
	for _, b := range c.Cases {
		if b.Asked {
			asked[b.Conversation] = true
		}
	}
	return len(asked)
}

// overruled reports whether people asked for the break often enough, and in a third or more of the conversations that have one.
func (c heldCheck) overruled(least int) bool {
	all := map[string]bool{}
	for _, b := range c.Cases {
		all[b.Conversation] = true
	}
	return c.askedIn() >= least && 3*c.askedIn() >= len(all)
}

// leading puts the block that was broken most first, and leaves out the commands of other blocks that its own take in.
func leading(s *Survey, held []heldCheck) []heldCheck {
	breaks := map[string]int{}
	for _, c := range held {
		breaks[c.block()] += c.Broken
	}
	slices.SortStableFunc(held, func(a, b heldCheck) int {
		return cmp.Or(breaks[b.block()]-breaks[a.block()], cmp.Compare(a.block(), b.block()), b.Broken-a.Broken)
	})
	var kept []heldCheck
	for _, c := range held {
		if c.Broken > 0 && !slices.ContainsFunc(kept, func(other heldCheck) bool {
			return other.block() != c.block() && rules.Includes(s.TasksAt(s.Window.Until), other.Check, c.Check)
		}) {
			kept = append(kept, c)
		}
	}
	return kept
}

func (c heldCheck) block() string { return fmt.Sprintf("%s:%d", c.rule.File, c.rule.Block) }

// place is the block's where several of its rules are meant, and else the rule's own.
func place(held []heldCheck) string {
	if slices.ContainsFunc(held, func(c heldCheck) bool { return c.block() == held[0].block() && c.rule.Line != held[0].rule.Line }) {
		return held[0].block()
	}
	return held[0].rule.Place()
}

func breaksSummary(held []heldCheck) string {
	if len(held) == 0 {
		return "A command that the instructions ask for failed each time that it was run."
	}
	moments, broken, parts := map[string]bool{}, map[string]bool{}, []string{}
	for _, c := range held {
		for _, moment := range c.Moments {
			moments[moment] = true
		}
		for _, b := range c.Cases {
			broken[cmp.Or(b.Step, b.Commit)] = true
		}
		if c.Kind == check.RunBefore {
			parts = append(parts, fmt.Sprintf("`%s` before %d", c.Commands[0], c.Broken))
		}
	}
	if first := held[0]; first.Kind == check.RunBefore {
		return fmt.Sprintf("Of %s that changed %s, agents skipped %s.", count.Of(len(moments), cmp.Or(first.Before, check.BeforeCommit)), changed(held), count.Series(parts))
	}
	occasion := "commit"
	if held[0].NeedsConversation() {
		occasion = "occasion"
	}
	return fmt.Sprintf("%s was broken in %d of %s: “%s”", place(held), len(broken), count.Of(len(moments), occasion), redact.Clip(held[0].rule.Text, longestExample))
}

func changed(held []heldCheck) string {
	if slices.ContainsFunc(held, func(c heldCheck) bool { return !slices.Equal(c.Paths, held[0].Paths) }) {
		return "code"
	}
	return rules.Files(held[0].Paths)
}

// enforce offers the checks that the project does not have yet.
func enforce(held []heldCheck) []Cure {
	held = slices.DeleteFunc(slices.Clone(held), func(c heldCheck) bool { return c.Enforced })
	if len(held) == 0 {
		return nil
	}
	cure := Cure{
		Name: "enforce", Action: Enforce, Keep: 0.25, Title: "Enforce the rule at " + place(held) + ": " + redact.Clip(held[0].rule.Text, 70),
		Weakness: Weakness{
			"side effect", "The check holds " + place(held) + " to its letter, so it also stops the cases that its authors would let through.",
			"Read the replay's stops that no trouble followed.",
		},
	}
	var sentences, commands []string
	for _, c := range held {
		cure.Checks, sentences = append(cure.Checks, c.Check), append(sentences, c.String())
		if c.Kind == check.RunBefore {
			commands = append(commands, "`"+c.Commands[0]+"`")
		}
	}
	cure.Text = "Hold agents to " + place(held) + ". " + strings.Join(sentences, " ")
	if before := cmp.Or(held[0].Before, check.BeforeCommit); len(commands) > 0 {
		cure.Title = fmt.Sprintf("Enforce the checks that %s requires before a %s", place(held), before)
		cure.Text = fmt.Sprintf("Hold agents to %s: %s must have passed since the last edit to %s, before `git %s`.", place(held), count.Series(commands), changed(held), before)
		cure.Weakness.Text = "This asks for " + count.Series(commands) + " before every " + before + ", small ones too, and most of those were fine."
	}
	return []Cure{cure}
}

// loosen offers to narrow or remove a rule that people overrule, and to remove one whose command never works.
func loosen(s *Survey, c heldCheck) (summary string, cures []Cure) {
	at, lines := c.rule.Place(), s.Rules().Lines(c.rule.File, s.Window.Until)
	remove := Cure{
		Name: "remove", Action: EditRule, Title: "Remove the rule at " + at, Text: "Remove " + at + ": " + c.rule.Text, Edits: editsOf(c.rule.File, c.rule.Removal(lines)),
		Weakness: Weakness{"side effect", "Without " + at + ", agents no longer hold back where nobody has said anything.", "Read the occasions on which the rule was kept."},
	}
	if !c.overruled(s.Min) {
		remove.Weakness = Weakness{"symptom not cause", "`" + c.Commands[0] + "` may fail because the code is broken, and not the rule.", "Run it on a clean checkout."}
		return fmt.Sprintf("%s asks for `%s`, which failed in %s and never passed.", at, c.Commands[0], count.Of(len(c.failing), "conversation")), []Cure{remove}
	}
	narrow := Cure{
		Name: "narrow", Action: EditRule, Title: "Narrow the rule at " + at + ", which people overrule", Edits: editsOf(c.rule.File, c.rule.Narrowing(lines)),
		Weakness: Weakness{"unverified assumption", "Those who overruled " + at + " may not speak for those who wrote it.", "Ask its authors whether a request should set it aside."},
	}
	narrow.Text = "Have " + at + " read: " + strings.TrimSpace(narrow.Edits[0].New)
	return fmt.Sprintf("People overruled %s in %s: “%s”", at, count.Of(c.askedIn(), "conversation"), redact.Clip(c.rule.Text, longestExample)), []Cure{narrow, remove}
}

func editsOf(file string, changes []rules.Change) (edits []Edit) {
	for _, c := range changes {
		edits = append(edits, Edit{File: file, Line: c.Line, Old: c.Old, New: c.New})
	}
	return edits
}
